"""What slimming changes in a folder. The folder itself is only read."""

import os
import posixpath
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats.tree import LinkLoopError, Tree
from rocsmith.slim import data_files
from rocsmith.slim.code_files import CodeFiles, Fate
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.selection import Selection

_PRIVATE = re.compile(data_files.RULES["private"])


@dataclass(frozen=True)
class Cuts:
    """The changes that slim a folder. Paths are relative to `top`."""

    top: Path
    entries: Mapping[str, os.stat_result]
    """Everything in the folder, parents first."""
    removed: frozenset[str]
    rewritten: Mapping[str, Path]
    """Maps each rewritten path to its new content. Hard links to one file share that."""
    kept: Mapping[str, str]
    """Files that are not understood, each with the reason."""
    unreadable: frozenset[str] = frozenset()
    """Root's private files and folders, which this user cannot copy."""


def cuts_in(top: Path, selection: Selection, compressors: Compressors, scratch: Path) -> Cuts:
    """Work out how to slim a folder. The rewritten files are put into `scratch`."""
    try:
        entries, unreadable = _listed(top)
        links = dict(_links(top, entries))
        files = {path: top / path for path, entry in entries.items() if stat.S_ISREG(entry.st_mode)}
        files = {path: file for path, file in files.items() if path not in unreadable}
        # A link that is named for a chosen target may lead to another target's files. Those stay.
        lent = tuple(
            f"{end}/"
            for link, end in links.items()
            if selection.names_chosen(link) or selection.names_chosen_family(link)
        )
        fates = _fates(files, entries, lent, CodeFiles(selection, compressors, scratch))
    except PermissionError as error:
        raise UsageError(f"Cannot read {error.filename}: permission denied.") from None
    removed = {path for path, fate in fates.items() if fate.removed}
    removed |= {link for link, end in links.items() if end in removed}
    removed |= _emptied(entries, removed, selection)
    removed |= {link for link, end in links.items() if end in removed}
    rewritten = {path: fate.content for path, fate in fates.items() if fate.content}
    kept = {path: fate.why_kept for path, fate in sorted(fates.items()) if fate.why_kept}
    return Cuts(
        top=top,
        entries=entries,
        removed=frozenset(removed),
        rewritten=rewritten,
        kept=kept,
        unreadable=unreadable,
    )


def _listed(top: Path) -> tuple[dict[str, os.stat_result], frozenset[str]]:
    """Return all that is in a folder, and those of root's private files that cannot be read."""
    entries, unreadable = dict[str, os.stat_result](), set[str]()

    def add(folder: str) -> None:
        for entry in sorted(os.scandir(top / folder), key=lambda entry: entry.name):
            path = posixpath.join(folder, entry.name)
            entries[path] = entry.stat(follow_symlinks=False)
            is_folder = entry.is_dir(follow_symlinks=False)
            has_content = is_folder or entry.is_file(follow_symlinks=False)
            if has_content and _PRIVATE.match(path) and not os.access(entry.path, os.R_OK):
                unreadable.add(path)
            elif is_folder:
                add(path)

    add("")
    return entries, frozenset(unreadable)


def identity(entry: os.stat_result) -> tuple[int, int]:
    """Return the device and inode, which hard links to one file share."""
    return entry.st_dev, entry.st_ino


def _links(top: Path, entries: Mapping[str, os.stat_result]) -> Iterator[tuple[str, str]]:
    """Yield (link, final target). An absolute link may include the folder's own path."""
    tree = Tree(top, {str(top): top})
    for path in (path for path, entry in entries.items() if stat.S_ISLNK(entry.st_mode)):
        with suppress(LinkLoopError):
            yield path, tree.resolve(path).removeprefix(f"{top}/").lstrip("/")


def _fates(
    files: Mapping[str, Path],
    entries: Mapping[str, os.stat_result],
    lent: tuple[str, ...],
    code: CodeFiles,
) -> dict[str, Fate]:
    selection = code.selection

    def is_needed(path: str) -> bool:
        return selection.names_chosen(path) or f"{path}/".startswith(lent)

    fates = data_files.of_tensile(files, selection, is_needed)
    rest = sorted(files.keys() - fates.keys(), key=lambda path: (-entries[path].st_size, path))
    distinct = {identity(entries[path]): files[path] for path in rest}
    judged = code.compressors.roots.pool.map(code.fate, distinct.values())
    by_content = dict(zip(distinct, judged, strict=True))
    for path in rest:
        fate = by_content[identity(entries[path])]
        fates[path] = fate or data_files.of_other(path, files[path], selection)
    return {path: fate for path, fate in fates.items() if not (fate.removed and is_needed(path))}


def _emptied(
    entries: Mapping[str, os.stat_result], removed: set[str], selection: Selection
) -> set[str]:
    """Return the folders that are named for other targets, and in which nothing stays."""
    emptied, occupied, touched = set[str](), set[str](), set[str]()
    for path in reversed(list(entries)):
        is_folder = stat.S_ISDIR(entries[path].st_mode)
        is_spent = path in touched or (
            is_folder and data_files.is_in_others_folder(path, selection)
        )
        if is_spent and path not in occupied and selection.names_others(path):
            emptied.add(path)
        (touched if path in removed or path in emptied else occupied).add(posixpath.dirname(path))
    return emptied
