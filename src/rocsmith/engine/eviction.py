"""Keeping the cache under a size limit by removing the least recently used results.

Beside each result is a note, .KEY.used. Its time is the last use, and its text is the size.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from rocsmith.errors import UsageError
from rocsmith.formats.tree import is_folder, remove

DEFAULT_LIMIT = "30G"
_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_KEPT_SHARE = 0.8
"""Eviction goes below the limit, so that the next command need not measure the cache again."""


def size_limit() -> int:
    text = os.environ.get("ROCSMITH_CACHE_LIMIT") or DEFAULT_LIMIT
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)B?", text.strip().upper())):
        raise UsageError(f'ROCSMITH_CACHE_LIMIT is "{text}".', fix="Write a size such as 30G.")
    return int(float(found[1]) * _UNITS[found[2]])


def note_use(result: Path) -> None:
    with suppress(OSError):  # A home may be read-only.
        _note(result).touch()


def note_size(result: Path, content: Path) -> None:
    """Record a result's size, without the hard links to files that another result has counted."""
    own = (file for file in _statuses(content) if file.st_nlink == 1 or S_ISDIR(file.st_mode))
    _note(result).write_text(str(sum(file.st_blocks * 512 for file in own)))


def exceeds(kinds: Iterable[Path], limit: int) -> bool:
    """Tell from the notes alone whether the results may take more than `limit` bytes."""
    return sum(_noted_size(result, unknown=limit + 1) for result in _results(kinds)) > limit


def evict(kinds: Iterable[Path], limit: int, kept_since: float) -> None:
    """Remove the oldest results beyond `limit` bytes, but none that was used after `kept_since`.

    The caller must be alone in the home.
    """
    kinds = list(kinds)
    if not exceeds(kinds, limit):
        return
    seen: set[int] = set()
    total = 0
    for result in sorted(_results(kinds), key=_last_use, reverse=True):
        used, sizes = _last_use(result), {file.st_ino: file.st_blocks for file in _statuses(result)}
        size = 512 * sum(blocks for inode, blocks in sizes.items() if inode not in seen)
        total += size
        if used >= kept_since or total <= limit * _KEPT_SHARE:
            seen |= sizes.keys()
            _note(result).write_text(str(size))
            os.utime(_note(result), (used, used))
        else:
            # Rename first, so that a kill cannot leave half a result under a valid name.
            remove(result.rename(result.with_name(f".{result.name}.partial")))
            for leftover in result.parent.glob(f".{result.name}.*"):
                remove(leftover)


def _results(kinds: Iterable[Path]) -> list[Path]:
    return [path for kind in filter(is_folder, kinds) for path in kind.glob("[0-9a-f]*")]


def _note(result: Path) -> Path:
    return result.with_name(f".{result.name}.used")


def _last_use(result: Path) -> float:
    return (_note(result) if _note(result).exists() else result).stat().st_mtime


def _noted_size(result: Path, unknown: int) -> int:
    try:
        return int(_note(result).read_text())
    except (OSError, ValueError):
        return unknown


def _statuses(folder: Path) -> Iterator[os.stat_result]:
    for parent, folders, files in os.walk(folder):
        yield from (os.lstat(f"{parent}/{name}") for name in (*folders, *files))
