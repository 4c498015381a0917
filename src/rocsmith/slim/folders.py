"""Writing a slimmed folder, and putting a finished result in its place."""

import errno
import fcntl
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from rocsmith.atomic import PARTIAL
from rocsmith.formats.tree import below, is_folder, lay, remove
from rocsmith.slim.plan import Cuts, identity


def write(cuts: Cuts, out: Path) -> None:
    """Copy what stays, with its modes, times, links and attributes, and its owners if allowed."""
    out.mkdir()
    written: dict[tuple[int, int], Path] = {}
    staying = {path: each for path, each in cuts.entries.items() if path not in cuts.removed}
    for path, entry in staying.items():
        source, copy = cuts.top / path, out / path
        if stat.S_ISDIR(entry.st_mode):
            copy.mkdir()
            continue
        if (first := written.setdefault(identity(entry), copy)) != copy:
            os.link(first, copy, follow_symlinks=False)
            continue
        if stat.S_ISREG(entry.st_mode) or stat.S_ISLNK(entry.st_mode):
            shutil.copyfile(cuts.rewritten.get(path, source), copy, follow_symlinks=False)
        else:
            os.mknod(copy, entry.st_mode, entry.st_rdev)
        _take_metadata(source, copy)
    for path in (*(p for p in reversed(staying) if stat.S_ISDIR(staying[p].st_mode)), ""):
        _take_metadata(cuts.top / path, out / path)


def write_shared(cuts: Cuts, out: Path) -> None:
    """Like `write` for a tree in the cache, which has no owners and may share its files."""
    lay(cuts.top, out)
    for path in sorted(cuts.removed, reverse=True):
        remove(out / path)
    for path, content in cuts.rewritten.items():
        remove(out / path)
        shutil.copyfile(content, out / path)
        shutil.copymode(cuts.top / path, out / path)


def _take_metadata(source: Path, copy: Path) -> None:
    """The owner comes first, as setting it clears the setuid bit and the capabilities."""
    entry = source.lstat()
    try:
        os.lchown(copy, entry.st_uid, entry.st_gid)
    except OSError as error:
        if error.errno not in {errno.EPERM, errno.EINVAL}:
            raise
    shutil.copystat(source, copy, follow_symlinks=False)


def put_in_place(staged: Path, out: Path) -> None:
    """Make a file or folder appear whole. On another file system it is copied beside `out` first.

    A process that is killed leaves that copy, and the next one for the same `out` removes it.
    """
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        _rename(staged, out)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    else:
        return
    partial, folder = out.with_name(PARTIAL + out.name), os.open(out.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(folder, fcntl.LOCK_EX)
        remove(partial)
        if is_folder(staged):
            entries = {path: (staged / path).lstat() for path in below(staged)}
            write(Cuts(staged, entries, frozenset(), {}, {}), partial)
        else:
            shutil.copy(staged, partial)
        _rename(partial, out)
    finally:
        remove(partial)
        os.close(folder)


def _rename(source: Path, out: Path) -> None:
    """A folder must be writable to get another parent."""
    mode, now = source.stat().st_mode, source
    source.chmod(mode | stat.S_IWUSR)
    try:
        now = source.rename(out)
    finally:
        now.chmod(mode)
