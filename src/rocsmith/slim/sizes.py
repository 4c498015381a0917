"""The sizes of a subject's files before and after slimming, by library."""

import posixpath
import re
import stat
from collections import Counter

from rocsmith.results.sections import KeptFiles, LibrarySize, Slimmed
from rocsmith.slim.data_files import RULES
from rocsmith.slim.plan import Cuts, identity
from rocsmith.slim.selection import TARGET_NAME

_OTHERS = "other files"


def sizes_of(cuts: Cuts) -> Slimmed:
    files = {path: entry for path, entry in cuts.entries.items() if stat.S_ISREG(entry.st_mode)}
    changed = {_owner(path) for path in (*cuts.removed, *cuts.rewritten) if path in files}
    old, new = {}, {}
    for path, entry in files.items():
        row = owner if (owner := _owner(path)) in changed else _OTHERS
        old[identity(entry)] = row, entry.st_size
        if content := cuts.rewritten.get(path):
            new[identity(content.stat())] = row, content.stat().st_size
        elif path not in cuts.removed:
            new[identity(entry)] = row, entry.st_size
    before, after = Counter[str](), Counter[str]()
    for sums, sizes in ((before, old), (after, new)):
        for row, size in sizes.values():
            sums[row] += size
    names = sorted({*before, *after}, key=lambda row: (row == _OTHERS, -before[row], row))
    groups: dict[tuple[str, str], list[str]] = {}
    for path, why in cuts.kept.items():
        groups.setdefault((posixpath.dirname(path), why), []).append(posixpath.basename(path))
    return Slimmed(
        tuple(LibrarySize(name, before[name], after[name]) for name in names),
        tuple(
            KeptFiles(at or ".", tuple(basenames), why) for (at, why), basenames in groups.items()
        ),
    )


def _owner(path: str) -> str:
    """Return the row of the table of sizes that a file counts for, usually a library's name."""
    folder, name = posixpath.split(path)
    if library := re.match(r"(?!Kernels)([^.]+)(\..+)?\.so(\.|$)|(lib.+?)\.so(\.|$)", name):
        return library[1] or library[4]
    for part, owner in RULES["owners"].items():
        if part in f"/{path}":
            return str(owner)
    if not TARGET_NAME.search(path) and not name.endswith((".co", ".hsaco")):
        return name
    return f"{re.sub(r'/?[^/]*gfx[0-9].*', '', folder) or '.'}/"
