"""Moving the symbols of host code into files of their own. Code objects are left alone."""

import re
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.formats import elf
from rocsmith.formats.tree import is_regular, lay, make_folders, walk
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_SCRIPT = """
    objcopy --only-keep-debug --compress-debug-sections "$1" "$2"
    chmod 644 "$2"
    objcopy --strip-unneeded --remove-section=.comment --add-gnu-debuglink="$2" "$1" /job/new
    mv /job/new "$1"
"""


def stripped(
    cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, tree: Path
) -> tuple[Path, Path]:
    """Return the tree with its binaries stripped, and a tree of what was taken from them."""
    folder = cache.result("trees", _strip, sandboxes.using(), base, tree)
    return folder / "stripped", folder / "debug"


def _strip(folder: Path, sandboxes: Sandboxes, base: BaseRoot, tree: Path) -> None:
    lay(tree, folder, "/stripped")
    make_folders(folder / "debug")
    sandbox = sandboxes.tools(base.tools).bind(folder, "/job", writable=True)
    for path in list(filter(is_regular, walk(folder / "stripped"))):
        if not (elf.is_host_binary(path) and elf.extent(path, ".symtab")[1]):
            continue
        # gdb looks by the build id, or else by the binary's own path.
        place, build_id = (
            path.relative_to(folder / "stripped"),
            elf.content(path, ".note.gnu.build-id")[16:].hex(),
        )
        name = re.sub(r"^..", r".build-id/\g<0>/", build_id) or place
        make_folders((folder / (debug := f"debug/usr/lib/debug/{name}.debug")).parent)
        words = (f"/job/stripped/{place}", f"/job/{debug}")
        sandbox.run(["sh", "-euc", _SCRIPT, "sh", *words]).check(f"Stripping {path.name}")
