"""Reading a stream whatever it was compressed with."""

import bz2
import gzip
import lzma
import zlib
from typing import IO, cast

import zstandard

XZ_MAGIC = b"\xfd7zXZ"
DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstandard.ZstdError)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """Return the content from the current position. A stream that cannot seek needs `peek`."""
    if hasattr(file, "peek"):
        magic = file.peek(6)
    else:
        start, magic = file.tell(), file.read(6)
        file.seek(start)
    if magic.startswith(XZ_MAGIC):
        return lzma.LZMAFile(file)
    if magic.startswith(b"\x1f\x8b"):
        return cast("IO[bytes]", gzip.GzipFile(fileobj=file, mode="rb"))
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(file)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    return file
