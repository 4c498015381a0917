"""The data files of Tensile and MIOpen that only other targets read."""

import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from rocsmith.knowledge import known
from rocsmith.libraries import tensile
from rocsmith.slim.code_files import Fate, header_of
from rocsmith.slim.selection import Selection

RULES = known("slim/rules.yaml")
_ENDING = re.compile(r"\.(dat|dat\.zlib|co|hsaco)$")
_SQLITE, _SCHEMA_BYTES = b"SQLite format 3\0", 1 << 16


def of_tensile(
    files: Mapping[str, Path], selection: Selection, is_needed: Callable[[str], bool]
) -> dict[str, Fate]:
    """Return the fates of Tensile's files. A part stays if an index that stays names it."""
    fates, wanted, unwanted = {}, set[str](), set[str]()
    for path in (path for path in files if tensile.is_index(posixpath.basename(path))):
        if not (index := tensile.read_index(files[path])):
            continue
        stays = is_needed(path) or not selection.names_others(path)
        stays = stays or not all(map(selection.drops, index.processors))
        fates[path] = Fate(removed=not stays)
        folder = posixpath.dirname(path)
        (wanted if stays else unwanted).update(posixpath.join(folder, part) for part in index.parts)
    for path in filter(selection.names_others, files):
        if (stem := _ENDING.sub("", path)) in wanted:
            fates[path] = Fate()
        elif stem in unwanted and path.endswith(tensile.LISTS):
            fates[path] = Fate(removed=True)
    return fates


def of_other(path: str, file: Path, selection: Selection) -> Fate:
    """Return the fate of a file that has no device code, and that no Tensile index names."""
    name = posixpath.basename(path)
    for pattern, why in RULES["not_rewritten"].items():
        if re.search(pattern, name):
            return Fate(why_kept=why)
    if is_in_others_folder(path, selection):
        return Fate(removed=True)
    if not selection.names_others(path) or re.search(RULES["shared"], name):
        return Fate()
    if _is_miopens(path, file):
        return Fate(removed=True)
    return Fate(why_kept="is named for another target, but is of no known kind")


def is_in_others_folder(path: str, selection: Selection) -> bool:
    """Whether a path is, or is in, a folder that a library reads only for other targets."""
    folder = re.search(RULES["target_folders"], path)
    return folder is not None and selection.names_others(folder[1])


def _is_miopens(path: str, file: Path) -> bool:
    (folder, name), sqlite = posixpath.split(path), RULES["miopen_sqlite"]
    if re.search(sqlite["name"], name):
        with file.open("rb") as opened:
            head = opened.read(_SCHEMA_BYTES)
        has_tables = re.search(sqlite["tables"].encode(), head)
        return head.startswith(_SQLITE) and bool(has_tables or re.search(sqlite["folder"], folder))
    return any(
        re.search(pattern, name) and re.match(start.encode(), header_of(file))
        for pattern, start in RULES["miopen"].items()
    )
