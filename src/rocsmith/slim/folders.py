"""Writing a slimmed folder, and putting a finished result in its place."""

import errno
import fcntl
import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocsmith.atomic import PARTIAL
from rocsmith.formats import sparse
from rocsmith.formats.tree import below, is_folder, lay, remove
from rocsmith.slim.plan import Cuts, identity

Losses = dict[str, list[str]]
"""Maps each kind of thing that a copy could not keep to the paths that it affects."""


def write(cuts: Cuts, out: Path) -> Losses:
    """Copy what stays, with its modes, times, links, holes, attributes and owners.

    No link is followed. Returns what this user or this file system could not keep.
    """
    out.mkdir()
    losses: Losses = defaultdict(list)
    written: dict[tuple[int, int], Path] = {}
    staying = {path: entry for path, entry in cuts.entries.items() if path not in cuts.removed}
    folders, files = [], []
    for path, entry in staying.items():
        copy = out / path
        if path in cuts.unreadable:
            losses["What only root may read is left out"].append(path)
        if stat.S_ISDIR(entry.st_mode):
            copy.mkdir()
            folders.append(path)
        elif first := written.get(identity(entry)):
            os.link(first, copy, follow_symlinks=False)
        elif path in cuts.unreadable:
            continue
        elif _make(cuts.rewritten.get(path, cuts.top / path), entry, copy):
            written[identity(entry)] = copy
            files.append(path)
        else:
            losses["Device files are left out"].append(path)
    for path in (*files, *reversed(folders), "."):
        for loss in _take_metadata(cuts.top / path, out / path):
            losses[loss].append(path)
    return dict(losses)


def _make(source: Path, entry: os.stat_result, copy: Path) -> bool:
    """Make a copy of anything but a folder. Returns False for a device that needs privileges."""
    if stat.S_ISLNK(entry.st_mode):
        os.symlink(os.readlink(source), copy)  # noqa: PTH115, PTH211 - pathlib would tidy the text
    elif stat.S_ISREG(entry.st_mode):
        sparse.copy_file(source, copy)
    else:
        try:
            os.mknod(copy, stat.S_IFMT(entry.st_mode) | 0o600, entry.st_rdev)
        except PermissionError:
            return False
    return True


def write_shared(cuts: Cuts, out: Path) -> None:
    """Like `write` for a tree in the cache, which has no owners and may share its files."""
    lay(cuts.top, out)
    for path in sorted(cuts.removed, reverse=True):
        remove(out / path)
    for path, content in cuts.rewritten.items():
        remove(out / path)
        shutil.copyfile(content, out / path)
        shutil.copymode(cuts.top / path, out / path)


def _take_metadata(source: Path, copy: Path) -> list[str]:
    """Give a copy the metadata of its source, and return what could not be given.

    The owner comes first, as setting it clears the setuid bit and the capabilities.
    """
    entry, losses = source.lstat(), []
    for owner in ((entry.st_uid, -1), (-1, entry.st_gid)):
        with _if_allowed():
            os.lchown(copy, *owner)
    now, mode = copy.lstat(), stat.S_IMODE(entry.st_mode)
    if (now.st_uid, now.st_gid) != (entry.st_uid, entry.st_gid):
        losses.append("The owner or the group is now this user's")
    # With another owner, setuid or setgid would grant the rights of whoever made the copy.
    if stat.S_ISREG(entry.st_mode) and now.st_uid != entry.st_uid:
        mode &= ~stat.S_ISUID
    if stat.S_ISREG(entry.st_mode) and now.st_gid != entry.st_gid:
        mode &= ~stat.S_ISGID
    if mode != stat.S_IMODE(entry.st_mode):
        losses.append("The setuid or setgid bit is dropped")
    for name in (names := _attributes(source)):
        with _if_allowed():
            value = os.getxattr(source, name, follow_symlinks=False)
            os.setxattr(copy, name, value, follow_symlinks=False)
    if names - _attributes(copy):
        losses.append("Capabilities or other extended attributes are dropped")
    if not stat.S_ISLNK(entry.st_mode):
        copy.chmod(mode)
    os.utime(copy, ns=(entry.st_atime_ns, entry.st_mtime_ns), follow_symlinks=False)
    return losses


def _attributes(path: Path) -> set[str]:
    names = set[str]()
    with _if_allowed():
        names.update(os.listxattr(path, follow_symlinks=False))
    return names


@contextmanager
def _if_allowed() -> Iterator[None]:
    """Ignore an error which says that this user or this file system cannot do something."""
    try:
        yield
    except OSError as error:
        if error.errno not in {errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOTSUP}:
            raise


def put_in_place(staged: Path, out: Path) -> Losses:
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
        return {}
    losses: Losses = {}
    partial, folder = out.with_name(PARTIAL + out.name), os.open(out.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(folder, fcntl.LOCK_EX)
        remove(partial)
        if is_folder(staged):
            entries = {path: (staged / path).lstat() for path in below(staged)}
            losses = write(
                Cuts(staged, entries, removed=frozenset(), rewritten={}, kept={}), partial
            )
        else:
            shutil.copy(staged, partial)
        _rename(partial, out)
    finally:
        remove(partial)
        os.close(folder)
    return losses


def _rename(source: Path, out: Path) -> None:
    """Rename a file or folder. A folder is made writable meanwhile, as its ".." must change."""
    mode, now = source.stat().st_mode, source
    source.chmod(mode | stat.S_IWUSR)
    try:
        now = source.rename(out)
    finally:
        now.chmod(mode)
