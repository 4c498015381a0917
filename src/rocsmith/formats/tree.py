"""A file tree as a program inside it sees it. Links resolve in the tree, never on the host."""

import errno
import fnmatch
import os
import posixpath
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.hashing import digest, sha256

MAX_LINKS = 40


class LinkLoopError(BuildError):
    """Symbolic links lead round in a circle."""


@dataclass(frozen=True)
class Tree:
    """A folder taken as "/", with other folders mounted in it.

    A path inside the tree is a str, and a path on the host is a Path.
    """

    top: Path
    mounts: Mapping[str, Path] = field(default_factory=dict)

    def host(self, path: str) -> Path:
        """Return the host path that `path` leads to, links followed. The file need not exist."""
        return self.entry(self.resolve(path))

    def entry(self, path: str) -> Path:
        """Like `host`, but follow no link. None of the path's parents may be a link."""
        return Path(self._entry(path))

    def _entry(self, path: str) -> str:
        # This uses strings, as it runs for every component of every path and pathlib is slow.
        point = path
        while self.mounts and point not in {"", "/"}:
            if point in self.mounts:
                return f"{self.mounts[point]}{path[len(point) :]}"
            point = point.rpartition("/")[0]
        return f"{self.top}/{path.lstrip('/')}"

    def resolve(self, path: str) -> str:
        """Return `path` with its links followed. As at a real "/", ".." cannot leave the tree."""
        done, todo, links = "", path.split("/")[::-1], 0
        while todo:
            step = todo.pop()
            if step in {"", ".", ".."}:
                done = done.rpartition("/")[0] if step == ".." else done
                continue
            try:
                target = os.readlink(self._entry(f"{done}/{step}"))  # noqa: PTH115
            except OSError:
                done = f"{done}/{step}"
                continue
            links += 1
            if links > MAX_LINKS:
                raise LinkLoopError(f"The symbolic links at {path} form a loop.")
            done = "" if target.startswith("/") else done
            todo += target.split("/")[::-1]
        return done or "/"

    def exists(self, path: str) -> bool:
        try:
            return os.path.exists(self.host(path))  # noqa: PTH110 - Path.exists raises when denied
        except LinkLoopError:
            return False

    def names(self, folder: str) -> list[str]:
        """Return the sorted names in a folder, or none if it is no folder or cannot be read."""
        try:
            names = {entry.name for entry in os.scandir(self.host(folder))}
        except (OSError, LinkLoopError):
            names = set()
        return sorted(names)

    def glob(self, pattern: str, *, dangling: bool = False) -> list[str]:
        """Return the existing paths that match, in order. A wildcard does not cross folders.

        With `dangling`, links that lead nowhere count as well.
        """
        found = ["/"]
        for part in filter(None, pattern.split("/")):
            found = [
                posixpath.join(folder, name)
                for folder in found
                for name in (fnmatch.filter(self.names(folder), part) if _wild(part) else [part])
            ]
        return [path for path in found if self.exists(path) or (dangling and self.is_link(path))]

    def files(self, folder: str, *endings: str) -> dict[str, Path]:
        """Map the names of a folder's files to host paths. `endings` selects some of them."""
        names = (name for name in self.names(folder) if name.endswith(endings or ""))
        hosts = {
            name: self.host(f"{folder}/{name}") for name in names if self.exists(f"{folder}/{name}")
        }
        return {name: host for name, host in hosts.items() if os.path.isfile(host)}  # noqa: PTH113

    def text(self, path: str) -> str:
        """Return the content of a small text file, or "" if it cannot be read."""
        try:
            host = self.host(path)
            return host.read_text(errors="replace") if host.is_file() else ""
        except (OSError, LinkLoopError):
            return ""

    def is_link(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return os.path.islink(self.host(folder) / name)  # noqa: PTH114 - as for exists


def _wild(part: str) -> bool:
    return any(character in part for character in "*?[")


def walk(top: Path) -> Iterator[Path]:
    """Yield all paths below a folder, sorted, parents first. Links are not followed."""
    return (top / path for path in below(top))


def below(top: Path | str, *, folders: bool = True) -> Iterator[str]:
    """Like `walk`, but with relative paths as strings, which is several times faster."""
    for entry in sorted(os.scandir(top), key=lambda entry: entry.name):
        opens = entry.is_dir(follow_symlinks=False)
        if folders or not opens:
            yield entry.name
        if opens:
            yield from (f"{entry.name}/{path}" for path in below(entry.path, folders=folders))


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, if it exists."""
    if is_folder(path):
        try:
            shutil.rmtree(path)
        except PermissionError:  # A build can leave folders that are not writable.
            path.chmod(0o700)
            for child in list(path.iterdir()):
                remove(child)
            path.rmdir()
    else:
        path.unlink(missing_ok=True)


def share(source: Path | str, destination: Path | str) -> None:
    """Hard-link a file or symbolic link, or copy it where that cannot be done.

    The two names may be one file, so neither may be written to afterwards.
    """
    try:
        os.link(source, destination, follow_symlinks=False)
    except OSError as error:
        if error.errno not in {errno.EXDEV, errno.EPERM, errno.EMLINK, errno.EOPNOTSUPP}:
            raise
        if os.path.lexists(destination):  # A copy would be written through a link.
            raise FileExistsError(errno.EEXIST, "File exists", str(destination)) from None
        shutil.copy2(source, destination, follow_symlinks=False)


def make_folders(path: Path) -> None:
    """`mkdir -p` with a mode that does not depend on the umask."""
    if not path.is_dir():
        make_folders(path.parent)
        path.mkdir(exist_ok=True)
        path.chmod(0o755)


def lay(layer: Path, onto: Path, at: str = "/") -> None:
    """Hard-link a folder's content into a tree, replacing files that are there.

    A folder goes where a link of that name in the tree points, as dpkg does for /lib.
    """
    tree = Tree(onto)
    folder = tree.host(at)
    if not folder.is_dir():
        folder.unlink(missing_ok=True)
        make_folders(folder)
    for entry in os.scandir(layer):
        if entry.is_dir(follow_symlinks=False):
            lay(Path(entry.path), onto, posixpath.join(at, entry.name))
            continue
        try:
            share(entry.path, f"{folder}/{entry.name}")
        except FileExistsError:
            if not (entry.is_symlink() and is_folder(folder / entry.name)):
                remove(folder / entry.name)
                share(entry.path, folder / entry.name)


def content_digest(top: Path) -> str:
    """Return a hash of a folder's names, contents, link targets and execute bits."""
    return digest({path: _content(top / path) for path in below(top)})


def differences(first: Path, second: Path) -> Iterator[Path]:
    """Yield the paths that one folder lacks, or that differ in kind, content or execute bit."""
    one, other = (set(map(Path, below(top))) for top in (first, second))
    for path in sorted(one | other):
        if (
            path not in one
            or path not in other
            or _content(first / path) != _content(second / path)
        ):
            yield path


def _content(path: Path) -> tuple[object, ...]:
    if path.is_symlink():
        return "link", str(path.readlink())
    return ("folder",) if path.is_dir() else (path.stat().st_mode & 0o100, sha256(path))
