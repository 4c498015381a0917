"""Copying files without filling their holes, to a file or into a tar."""

import copy
import errno
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

Extents = Sequence[tuple[int, int]]
"""The start and the size of each part of a file that is no hole."""
_PIECE = 120 << 10


def copy_file(source: Path, destination: Path) -> None:
    """Copy the content of a regular file."""
    status = source.stat()
    if status.st_blocks * 512 >= status.st_size:
        shutil.copyfile(source, destination)
        return
    with source.open("rb", buffering=0) as old, destination.open("wb") as new:
        write(old, list(_extents(old.fileno(), status.st_size)), status.st_size, new)


def write(content: IO[bytes], extents: Extents, size: int, out: IO[bytes]) -> None:
    """Fill an empty file with some parts of `content`, and leave holes between them."""
    for start, length in extents:
        out.seek(start)
        out.writelines(_pieces(content, start, length))
    out.truncate(size)


def extents_of(member: tarfile.TarInfo) -> Extents | None:
    """Return the extents of a tar's member, or None if it is not sparse."""
    listed = cast("Extents | None", member.sparse)
    return None if listed is None else [(start, size) for start, size in listed if size]


def add_to_tar(tar: tarfile.TarFile, member: tarfile.TarInfo, file: Path, scratch: Path) -> None:
    """Copy a sparse member into a tar, in GNU's sparse format 1.0. tarfile cannot write that."""
    extents = [*(extents_of(member) or ()), (member.size, 0)]
    numbers = (len(extents), *(number for extent in extents for number in extent))
    table = "".join(f"{number}\n" for number in numbers).encode()
    with tempfile.TemporaryFile(dir=scratch) as packed, file.open("rb") as content:
        packed.write(table + bytes(-len(table) % tarfile.BLOCKSIZE))
        for start, length in extents:
            packed.writelines(_pieces(content, start, length))
        info = copy.copy(member)
        keys = {"major": "1", "minor": "0", "name": member.name, "realsize": str(member.size)}
        info.pax_headers = {**member.pax_headers, **{f"GNU.sparse.{k}": v for k, v in keys.items()}}
        info.size = packed.tell()
        packed.seek(0)
        tar.addfile(info, packed)


def _pieces(content: IO[bytes], start: int, length: int) -> Iterator[bytes]:
    content.seek(start)
    while length > 0 and (piece := content.read(min(length, _PIECE))):
        length -= len(piece)
        yield piece


def _extents(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:  # Only a hole follows.
                return
            raise
        end = os.lseek(descriptor, start, os.SEEK_HOLE)
        yield start, end - start
