"""Overlaying folders on a tree, without overlayfs and without writing to any of them."""

import posixpath
import shutil
from contextlib import suppress
from pathlib import Path

from rocsmith.formats.tree import Tree, is_folder, remove
from rocsmith.subjects.sandbox import PRIVATE

# A folder that two layers have is rebuilt: its small files are copied, and the rest is mounted.
_LARGEST_COPY = 4 << 20
# Nothing reads these at run time, and merging them would take a thousand mounts.
_NOT_MERGED = frozenset(f"/usr/share/{name}" for name in ("doc", "man", "licenses", "locale"))


class Union:
    """Builds `tree` in an empty folder, which must last as long as the tree is used."""

    def __init__(self, base: Tree, folder: Path) -> None:
        self._mounts: dict[str, Path] = {}
        self.tree = Tree(folder, self._mounts)
        for name in base.names("/"):
            if name not in PRIVATE:
                self._place(base.entry(f"/{name}"), f"/{name}")
        for point, source in sorted(base.mounts.items()):
            self.mount(source, point)

    def add(self, layer: Path, at: str = "/") -> None:
        """Merge a folder's content in. Its files win, and links to folders are followed."""
        at = self._open(at)
        for source in sorted(layer.iterdir()):
            path = posixpath.join(at, source.name)
            is_there = self.tree.exists(path) and self.tree.host(path).is_dir()
            if not is_there:
                self._place(source, path)
            elif is_folder(source) and path not in _NOT_MERGED:
                self.add(source, path)

    def mount(self, source: Path, path: str) -> None:
        """Put a file or folder in the place of whatever is there."""
        folder, name = posixpath.split(path)
        self._place(source, posixpath.join(self._open(folder), name))

    def link(self, path: str, points_to: str) -> None:
        folder, name = posixpath.split(path)
        self._clear(posixpath.join(self._open(folder), name)).symlink_to(points_to)

    def _open(self, folder: str) -> str:
        """Rebuild a folder so that entries can be added to it, and return its real path."""
        folder = self.tree.resolve(folder)
        if folder != "/":
            self._open(posixpath.dirname(folder))
        own = self.tree.top / folder.lstrip("/")
        if not own.is_dir():
            self._clear(folder).mkdir()
        if lower := self._mounts.pop(folder, None):
            for name in Tree(lower).names("/"):
                self._place(lower / name, f"{folder}/{name}")
        return folder

    def _clear(self, path: str) -> Path:
        own = self.tree.top / path.lstrip("/")
        if is_folder(own) or path in self._mounts:
            for point in [point for point in self._mounts if f"{point}/".startswith(f"{path}/")]:
                del self._mounts[point]
        remove(own)
        return own

    def _place(self, source: Path, path: str) -> None:
        own = self._clear(path)
        with suppress(PermissionError):  # A file that this user cannot read is left out.
            if source.is_symlink():
                own.symlink_to(source.readlink())
            elif source.is_dir():
                own.mkdir()
                self._mounts[path] = source
            elif source.is_file() and source.stat().st_size > _LARGEST_COPY:
                own.touch()
                self._mounts[path] = source
            elif source.is_file():
                shutil.copy(source, own)
