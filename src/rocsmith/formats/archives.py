"""Unpacking archives, so that nothing lands outside the folder given."""

import errno
import math
import os
import posixpath
import re
import shutil
import stat
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, BinaryIO, Self, cast

from debian.arfile import ArError, ArFile

from rocsmith import process
from rocsmith.compression import DAMAGE, XZ_MAGIC, decompressed
from rocsmith.errors import UsageError
from rocsmith.formats import sparse
from rocsmith.formats.tree import Tree, is_folder, make_folders, remove

BLOCK = 1 << 20
_PIECE = 120 << 10
"""The buffer size for copying. malloc uses a new mmap for anything larger, which is slow."""
MAX_MEMBERS = 1_000_000
FREE_BYTES, MAX_RATIO = 256 << 20, 200
"""An archive may expand to FREE_BYTES plus MAX_RATIO times its own size."""
MAX_DECLARED_BYTES, MAX_DECLARED_RATIO = 4 << 30, 2000
"""A .deb may add its Installed-Size, up to these limits. The test data of ROCm's libraries
expands by up to 1,050 times, and zeros under xz by 6,800."""
# zipfile raises plain errors for an encrypted member, or a method or name that it cannot read.
_DAMAGE = (
    *(*DAMAGE, tarfile.TarError, ArError, zipfile.BadZipFile),
    *(RuntimeError, ValueError, OverflowError, struct.error),
)
# The errnos that a bad member name or offset can cause. bz2's errors have no errno.
_ERRNOS_OF_DAMAGE = {None, errno.EEXIST, errno.EINVAL, errno.ENAMETOOLONG, errno.ENOTDIR}


def _allowance(size: int, declared: int) -> float:
    believed = min(declared, MAX_DECLARED_BYTES, MAX_DECLARED_RATIO * size)
    return FREE_BYTES + MAX_RATIO * size + believed


def _too_large() -> tarfile.TarError:
    return tarfile.TarError(
        f"it expands to over {FREE_BYTES >> 20} MiB and {MAX_RATIO} times its size"
    )


class _Member(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        """Parse a header. Refuse a damaged one, and a huge one that tarfile would read whole."""
        # tarfile takes a missing or damaged header for the end. A whole tar ends with zeros.
        try:
            member = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError:
            if buf != bytes(tarfile.BLOCKSIZE):
                raise tarfile.TarError("it is not a tar, or is cut short") from None
            raise
        if member.type in b"xgXLK" and member.size > BLOCK:
            raise tarfile.TarError(f"it has a header of more than {BLOCK >> 20} MiB")
        return member


class _Forward:
    """Lets a stream seek forward by reading. tarfile's own stream mode makes two more copies."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.TarError("a member lies before the one ahead of it")
        while self._position < position and self.read(min(position - self._position, BLOCK)):
            pass

    def seekable(self) -> bool:
        return True


class Unpacker:
    """Writes the members of an archive into a folder.

    Links in a member's path are followed as if the folder were "/". Python's own filters cannot
    do that: they refuse the absolute links that every root has.
    """

    def __init__(self, folder: Path, archive: Path | None = None, declared: int = 0) -> None:
        """`declared` is the number of bytes that the archive says it holds."""
        self.tree = Tree(folder)
        self._bytes = _allowance(archive.stat().st_size, declared) if archive else math.inf
        self._members = MAX_MEMBERS

    def count(self, size: int) -> None:
        """Count a member against the limits by its declared size, before any of it is written."""
        self._bytes, self._members = self._bytes - size, self._members - 1
        if self._bytes < 0:
            raise _too_large()
        if self._members < 0:
            raise tarfile.TarError(f"it has more than {MAX_MEMBERS:,} members")

    def place(self, name: str) -> Path:
        """Return the host path for a member, after making its folder."""
        if ".." in name.split("/"):
            raise tarfile.TarError(f'the member "{name}" would land outside the folder')
        parent, leaf = posixpath.split(posixpath.normpath(f"/{name}"))
        folder = self.tree.host(parent)
        make_folders(folder)
        return folder / leaf

    def vacant(self, name: str) -> Path:
        """Like `place`, but remove whatever is at that path."""
        path = self.place(name)
        if path == self.tree.top:
            raise tarfile.TarError(f'the member "{name}" would replace the folder itself')
        remove(path)
        return path

    def folder(self, name: str) -> None:
        if not is_folder(path := self.place(name)) and not path.is_symlink():
            make_folders(self.vacant(name))

    def file(
        self,
        name: str,
        content: IO[bytes],
        mode: int,
        mtime: float,
        extents: sparse.Extents | None = None,
    ) -> None:
        path = self.vacant(name)
        with path.open("xb") as file:
            if extents is None:
                shutil.copyfileobj(content, file, _PIECE)
            else:
                size = content.seek(0, os.SEEK_END)
                if any(start + length > size for start, length in extents):
                    raise tarfile.TarError(f'the sparse member "{name}" has data past its end')
                sparse.write(content, extents, size, file)
        path.chmod(mode & 0o755 | 0o600)
        os.utime(path, (mtime, mtime))

    def hard_link(self, name: str, to: str) -> None:
        source = self.place(to)
        if not os.path.lexists(source):
            raise tarfile.TarError(f'"{name}" is a link to "{to}", which is not in the archive')
        if source != self.place(name):
            os.link(source, self.vacant(name), follow_symlinks=False)

    def tar_member(self, tar: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        """Unpack one member. Devices and pipes are skipped, as the sandbox has its own /dev."""
        self.count(member.size)
        if member.isdir():
            self.folder(member.name)
        elif member.issym():
            self.vacant(member.name).symlink_to(member.linkname)
        elif member.islnk():
            self.hard_link(member.name, member.linkname)
        elif member.isfile() and (content := tar.extractfile(member)):
            extents = sparse.extents_of(member)
            self.file(member.name, content, mode=member.mode, mtime=member.mtime, extents=extents)


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """Open an archive. Damage that shows while it is read becomes an error that names it."""
    try:
        with path.open("rb") as file:
            yield file
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in _ERRNOS_OF_DAMAGE:
            raise
        raise UsageError(f"Cannot unpack {path}: {error or 'it ends too early'}.") from None


def unpack_tar(path: Path, folder: Path) -> None:
    with reading(path) as file:
        _untar(file, Unpacker(folder, path))


def unpack_image_layer(
    path: Path, folder: Path, landed: Callable[[tarfile.TarInfo, Path], None] = lambda *_: None
) -> None:
    """Unpack an image layer over the lower layers. A whiteout removes only their files.

    `landed` is called with each member that is no whiteout, and its path on the host.
    """
    unpacker = Unpacker(folder, path)
    own: set[Path] = set()

    def remove_lower(path: Path) -> None:
        if path not in own:
            remove(path)
        elif is_folder(path):
            for child in list(path.iterdir()):
                remove_lower(child)

    with reading(path) as file, tar_stream(file) as tar:
        for member in tar:
            place = unpacker.place(member.name)
            own.update(place.parents)
            hidden = place.name.removeprefix(".wh.")
            if place.name == ".wh..wh..opq":
                remove_lower(place.parent)
            elif hidden == place.name or place == folder:
                own.add(place)
                unpacker.tar_member(tar, member)
                landed(member, place)
            elif hidden not in {"", ".", ".."}:
                unpacker.count(member.size)
                remove_lower(place.with_name(hidden))


def unpack_source(path: Path, folder: Path) -> None:
    """Unpack a tar or zip file, whatever its name ends in."""
    with path.open("rb") as file:
        zipped = file.read(4) == b"PK\3\4"
    (_unzip if zipped else unpack_tar)(path, folder)


def unpack_wheel(path: Path, folder: Path) -> None:
    """Unpack a subject's wheel into site-packages, to examine its libraries."""
    _unzip(path, folder, dropping=r"^[^/]+\.data/(purelib|platlib)/")


def _unzip(path: Path, folder: Path, dropping: str = "^$") -> None:
    unpacker = Unpacker(folder, path)
    with reading(path) as file, zipfile.ZipFile(file) as archive:
        for member in (info for info in archive.infolist() if not info.is_dir()):
            name, mode = re.sub(dropping, "", member.filename), member.external_attr >> 16
            unpacker.count(member.file_size)
            with archive.open(member) as content:
                if stat.S_ISLNK(mode):
                    unpacker.vacant(name).symlink_to(os.fsdecode(content.read(BLOCK)))
                else:
                    unpacker.file(name, content, mode=mode | 0o644, mtime=0)


def unpack_deb(path: Path, folder: Path, xz: Sequence[str] = ()) -> None:
    """Unpack the files of a .deb. `xz` is a command to use in place of Python's slower lzma."""
    with reading(path) as file:
        data = _deb_member(file, "data.tar")
        unpacker = Unpacker(folder, path, declared=_installed_bytes(path))
        is_xz = data.read(len(XZ_MAGIC)) == XZ_MAGIC
        data.seek(0)
        with _through_xz(xz, data) if xz and is_xz else nullcontext(data) as content:
            _untar(content, unpacker)


def _installed_bytes(deb: Path) -> int:
    found = re.search(rb"(?im)^Installed-Size:[ \t]*(\d{1,18})\s*$", deb_control(deb))
    return int(found[1]) << 10 if found else 0


@contextmanager
def _through_xz(xz: Sequence[str], data: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield the output of xz. It always runs to its end, so that damage after the tar is seen."""
    with process.piped([*xz, "--decompress", "--stdout"], data) as child:
        assert child.stdout
        assert child.stderr
        yield child.stdout
        if len(child.stdout.read(FREE_BYTES)) == FREE_BYTES:
            raise _too_large()
        if child.wait():
            raise tarfile.TarError(child.stderr.read().decode(errors="replace").strip())


def deb_control(path: Path) -> bytes:
    """Return the control file of a .deb."""
    with reading(path) as file, tar_stream(_deb_member(file, "control.tar")) as tar:
        for member in tar:
            if member.name.removeprefix("./") == "control" and (content := tar.extractfile(member)):
                return content.read(BLOCK)
        raise ArError("it has no control file")


def _deb_member(file: IO[bytes], name: str) -> IO[bytes]:
    try:
        members = ArFile(fileobj=cast("BinaryIO", file)).getmembers()
    except (OSError, ValueError) as error:
        raise ArError(error) from None
    if member := next((entry for entry in members if entry.name.startswith(name)), None):
        return cast("IO[bytes]", member)
    raise ArError(f"it has no {name}")


def tar_stream(file: IO[bytes]) -> tarfile.TarFile:
    """Open a tar, compressed or not, for reading its members in order."""
    return tarfile.TarFile(fileobj=cast("IO[bytes]", _Forward(decompressed(file))), tarinfo=_Member)


def _untar(file: IO[bytes], unpacker: Unpacker) -> None:
    with tar_stream(file) as tar:
        for member in tar:
            unpacker.tar_member(tar, member)
