"""Writing tar files whose bytes depend on nothing but the files and one given time."""

import io
import posixpath
import tarfile
from pathlib import Path
from typing import IO

from rocsmith.formats.tree import Tree, below, is_folder

_COPY_BLOCK = 1 << 20


class Tar:
    """Writes a tar in which every member belongs to root and has the mode 755 or 644."""

    def __init__(self, file: IO[bytes], epoch: int) -> None:
        self._epoch = epoch
        self._tar = tarfile.TarFile(
            fileobj=file, mode="w", format=tarfile.GNU_FORMAT, copybufsize=_COPY_BLOCK
        )

    def __enter__(self) -> "Tar":
        return self

    def __exit__(self, *_: object) -> None:
        self._tar.close()

    def data(self, name: str, data: bytes) -> None:
        self._tar.addfile(self._member(name, len(data)), io.BytesIO(data))

    def file(self, name: str, path: Path) -> None:
        member = self._member(name, path.stat().st_size)
        member.mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
        with path.open("rb") as file:
            self._tar.addfile(member, file)

    def tree(self, top: Path, under: str = "") -> None:
        for path in [*([""] if under else []), *below(top)]:
            self._entry(posixpath.normpath(posixpath.join(under, path)), top / path)

    def root(self, tree: Tree, folder: str = "") -> None:
        """Add a tree as a program inside it sees it, mounts included."""
        for name in tree.names(folder):
            path = tree.entry(f"{folder}/{name}")
            self._entry(f"{folder}/{name}"[1:], path)
            if is_folder(path):
                self.root(tree, f"{folder}/{name}")

    def _entry(self, name: str, path: Path) -> None:
        member = self._member(name)
        if path.is_symlink():
            member.type, member.mode = tarfile.SYMTYPE, 0o777
            member.linkname = str(path.readlink())
            self._tar.addfile(member)
        elif path.is_dir():
            member.type, member.mode = tarfile.DIRTYPE, 0o755
            self._tar.addfile(member)
        elif path.is_file():
            self.file(name, path)

    def _member(self, name: str, size: int = 0) -> tarfile.TarInfo:
        member = tarfile.TarInfo(name)
        member.mtime, member.size = self._epoch, size
        return member


def write_tar(top: Path, path: Path, epoch: int, under: str = "") -> None:
    """Write a folder's content into a tar, below the folder `under`."""
    with path.open("wb") as file, Tar(file, epoch) as tar:
        tar.tree(top, under)
