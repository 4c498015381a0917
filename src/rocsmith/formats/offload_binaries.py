"""The device images that clang's new offload driver and OpenMP put in .llvm.offloading.

The layout is in LLVM's OffloadBinary.h.
"""

import mmap
import struct
from collections.abc import Iterator

from rocsmith.formats.sections import DamagedFileError

SECTION = ".llvm.offloading"
MAGIC = b"\x10\xff\x10\xad"
_HEADER, _ENTRY = struct.Struct("<4xIQQQ"), struct.Struct("<8xQQ16x")
_STRING_ROWS = {1: struct.Struct("<QQ"), 2: struct.Struct("<QQ8x")}


def architectures(data: mmap.mmap | bytes, start: int, end: int) -> Iterator[str]:
    """Yield the architecture of each image in a part of a file, in order."""
    while (start := data.find(MAGIC, start, end)) >= 0:
        try:
            version, size, entries, count = _HEADER.unpack_from(data, start)
            if not (row := _STRING_ROWS.get(version)):
                raise DamagedFileError(f"has an offload binary of the unknown version {version}")
            if size < _HEADER.size or start + size > end:
                raise DamagedFileError("has an offload binary that is cut short")
            # Version 1 has one entry, and states its size in place of a count.
            for number in range(count if version > 1 else 1):
                table, rows = _ENTRY.unpack_from(data, start + entries + number * _ENTRY.size)
                for index in range(rows):
                    key, value = row.unpack_from(data, start + table + index * row.size)
                    if _text(data, start + key) == "arch":
                        yield _text(data, start + value)
        except (struct.error, OverflowError):
            raise DamagedFileError("has a damaged offload binary") from None
        start += size


def _text(data: mmap.mmap | bytes, start: int) -> str:
    return data[start : start + 256].partition(b"\0")[0].decode("latin-1")
