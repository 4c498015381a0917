"""Moving the symbols of host code into files of their own. Code objects are left alone."""

from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.formats import elf
from rocsmith.formats.tree import lay, make_folders, walk
from rocsmith.packaging.bundle import is_binary
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_NOTE_HEADER_BYTES = 16
_SCRIPT = """
    objcopy --only-keep-debug --compress-debug-sections "$1" "$2"
    chmod 644 "$2"
    objcopy --strip-unneeded --remove-section=.comment --add-gnu-debuglink="$2" "$1" /job/new
    mv /job/new "$1"
"""


def stripped(
    cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, tree: Path
) -> tuple[Path, Path]:
    """Return the tree with its binaries stripped, and a tree of their debug symbols."""
    folder = cache.result("trees", _strip, sandboxes.using(), base, tree)
    return folder / "stripped", folder / "debug"


def _strip(folder: Path, sandboxes: Sandboxes, base: BaseRoot, tree: Path) -> None:
    lay(tree, folder, "/stripped")
    make_folders(folder / "debug")
    sandbox = sandboxes.tools(base.tools).bind(folder, "/job", writable=True)
    for path in list(filter(is_binary, walk(folder / "stripped"))):
        if elf.extent(path, ".symtab") == (0, 0):
            continue
        place = path.relative_to(folder / "stripped")
        debug = f"debug/usr/lib/debug/{_lookup_name(path, place)}.debug"
        make_folders((folder / debug).parent)
        files = (f"/job/stripped/{place}", f"/job/{debug}")
        sandbox.run(["sh", "-euc", _SCRIPT, "sh", *files]).check(f"Stripping {path.name}")


def _lookup_name(binary: Path, place: Path) -> str:
    """Return the name by which gdb looks for a binary's symbols: its build id, or else its path."""
    build_id = elf.content(binary, ".note.gnu.build-id")[_NOTE_HEADER_BYTES:].hex()
    return f".build-id/{build_id[:2]}/{build_id[2:]}" if build_id else str(place)
