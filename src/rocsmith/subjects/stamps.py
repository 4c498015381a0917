"""Noticing that a folder has changed, without reading its files."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rocsmith.subjects.sandbox import PRIVATE


def stamp(top: Path, *, without: Collection[Path] = ()) -> str:
    """Return a digest of the names and change times below a folder, but for those `without`.

    Unlike the time of modification, that of change cannot be set back.
    """
    skipped = {*map(str, without), *(str(top / name) for name in PRIVATE)}
    hashed, waiting = hashlib.sha256(), [str(top)]
    while waiting:
        with suppress(OSError):  # What this user cannot read, a build cannot read either.
            for entry in sorted(os.scandir(waiting.pop()), key=lambda entry: entry.name):
                if entry.path in skipped:
                    continue
                hashed.update(os.fsencode(entry.path) + b"\0")
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    hashed.update(b"%d %d %d" % (status.st_ino, status.st_size, status.st_ctime_ns))
    return hashed.hexdigest()
