"""The repairs that edit staged binaries. Each returns whether it has changed the file."""

import mmap
import shutil
from collections.abc import Collection
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.formats import elf, symbol_versions
from rocsmith.formats.sections import mapping
from rocsmith.formats.tree import Tree
from rocsmith.spec.fields import LIBRARIES


def lower_glibc(path: Path, symbols: Collection[str], older: Tree) -> bool:
    """Rebind symbols whose glibc version is too new to the version that an older root has."""
    changed = False
    for need in symbol_versions.needs_in(path):
        library = older.host(f"/usr/{LIBRARIES}/{need.library}")
        is_declared = need.symbols and need.symbols.keys() <= set(symbols)
        if not (is_declared and need.version.startswith("GLIBC_") and library.is_file()):
            continue
        if need.version in elf.dynamic(library).versions:
            continue
        versions = symbol_versions.default_versions(library)
        if absent := sorted(need.symbols.keys() - versions.keys()):
            raise BuildError(
                f"{path.name} needs {', '.join(absent)}, which the older {need.library} lacks.",
                fix="Build it against an older suite, or give the stack a newer base.",
            )
        symbol_versions.replace_need(_owned(path), need, versions)
        changed = True
    return changed


def replace_path(path: Path, old: str, new: str) -> bool:
    """Replace a path in a binary's read-only data.

    The new path is padded with slashes, because the old one's length may be compiled in.
    """
    start, end = elf.extent(path, ".rodata")
    wanted, filled = (f"{text}\0".encode() for text in (old, new.rjust(len(old), "/")))
    if mapping(path).find(wanted, start, end) < 0:
        return False
    with _owned(path).open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        data[start:end] = data[start:end].replace(wanted, filled)
    return True


def _owned(path: Path) -> Path:
    """Replace a staged file, a hard link into the cache, with a copy that can be edited."""
    return Path(shutil.copy(path, path.with_name(f"{path.name}.own"))).replace(path)
