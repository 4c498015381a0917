"""Detecting how a stream is compressed, and decompressing it."""

import bz2
import gzip
import lzma
import zlib
from pathlib import Path
from typing import IO, cast

import zstandard

XZ_MAGIC = b"\xfd7zXZ"
_SUFFIXES = {XZ_MAGIC: ".xz", b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\x28\xb5\x2f\xfd": ".zst"}
DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstandard.ZstdError)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """Return a decompressing reader from the current position. `file` must seek or have `peek`."""
    if hasattr(file, "peek"):
        magic = file.peek(6)
    else:
        start, magic = file.tell(), file.read(6)
        file.seek(start)
    match _suffix(magic):
        case ".xz":
            return lzma.LZMAFile(file)
        case ".gz":
            return cast("IO[bytes]", gzip.GzipFile(fileobj=file, mode="rb"))
        case ".bz2":
            return bz2.BZ2File(file)
        case ".zst":
            return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    return file


def suffix_of(path: Path) -> str:
    """Return the usual ending for the way that a file is compressed, or "" if it is not."""
    with path.open("rb") as file:
        return _suffix(file.read(6))


def _suffix(start: bytes) -> str:
    return next((suffix for magic, suffix in _SUFFIXES.items() if start.startswith(magic)), "")
