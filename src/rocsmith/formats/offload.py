"""Offload bundles, plain and compressed. LLVM's ClangOffloadBundler document has the layouts."""

import io
import mmap
import os
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self

import zstandard

from rocsmith.formats import placeholders
from rocsmith.formats.sections import DamagedFileError

PLAIN = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED = b"CCOB"
EITHER = re.compile(PLAIN + b"|" + COMPRESSED + rb"[\1-\3]\0[\0\1]\0")
ZLIB, ZSTD = 0, 1
ALIGNMENT = 4096
"""clang starts each bundle, and each entry in it, at a multiple of this."""
_SIZES = {1: struct.Struct("<I"), 2: struct.Struct("<II"), 3: struct.Struct("<QQ")}
_ENTRY = struct.Struct("<QQQ")
_MOST_ENTRIES, _LONGEST_NAME = 4096, 1024
_BLOCK = 120 << 10
_TABLE, _HEAD = 1 << 14, 1 << 18
"""The bytes to read for a table of contents, and for the first block of a compressed bundle."""


@dataclass(frozen=True)
class BundleEntry:
    offset: int
    size: int
    name: str

    @property
    def is_placeholder(self) -> bool:
        return self.size == placeholders.SIZE

    @property
    def has_content(self) -> bool:
        return bool(self.size) and not self.is_placeholder


@dataclass(frozen=True)
class Compression:
    version: int
    method: int

    @property
    def header_size(self) -> int:
        return 16 + _SIZES[self.version].size

    def header(self, compressed: int, plain: int, md5: bytes) -> bytes:
        """Return the header of a compressed bundle. Version 1 has no field for its total size."""
        sizes = (plain,) if self.version == 1 else (self.header_size + compressed, plain)
        start = COMPRESSED + struct.pack("<HH", self.version, self.method)
        return start + _SIZES[self.version].pack(*sizes) + md5[:8]


class Span(io.RawIOBase):
    """A byte range of an open file, as a stream. It uses pread, so its size costs no memory."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._descriptor, self._at, self._end = file.fileno(), start, end

    def read(self, size: int = -1) -> bytes:
        left = max(self._end - self._at, 0)
        data = os.pread(self._descriptor, left if size < 0 else min(size, left), self._at)
        self._at += len(data)
        return data


def blocks(stream: IO[bytes] | Span, size: int) -> Iterator[bytes]:
    """Yield the next `size` bytes of a stream in blocks, or raise if it ends early."""
    while size:
        if not (block := stream.read(min(size, _BLOCK))):
            raise DamagedFileError("has an offload bundle that is cut short")
        size -= len(block)
        yield block


@dataclass(frozen=True)
class OffloadBundle:
    """A bundle in an open file. Reading it raises DamagedFileError."""

    file: IO[bytes]
    start: int
    size: int
    compression: Compression | None
    entries: tuple[BundleEntry, ...]

    @classmethod
    def at(cls, file: IO[bytes], start: int, limit: int) -> Self:
        """Open the bundle at `start`. One that does not state its size extends to `limit`."""
        head = Span(file, start, limit).read(_HEAD)
        if not EITHER.match(head):
            raise DamagedFileError("has device code that is not an offload bundle")
        size, entries = head_of(head, 0)
        compression, size = _compression_of(head), size or limit - start
        if start + size > limit:
            raise DamagedFileError("has an offload bundle that is cut short")
        return cls(file, start=start, size=size, compression=compression, entries=entries)

    def contents(self, wanted: list[BundleEntry]) -> Iterator[tuple[BundleEntry, Iterator[bytes]]]:
        """Yield (entry, its blocks) in file order. Read each entry to its end before the next."""
        stream, at = None, 0
        for entry in sorted(wanted, key=lambda entry: entry.offset):
            if not self.compression:
                span = Span(self.file, self.start + entry.offset, self.start + self.size)
                yield entry, blocks(span, entry.size)
                continue
            if stream is None or entry.offset < at:
                span = Span(self.file, self.start, self.start + self.size)
                stream, at = _expanded(span, self.compression), 0
            yield entry, _after(stream, entry.offset - at, entry.size)
            at = entry.offset + entry.size


def head_of(data: mmap.mmap | bytes, start: int) -> tuple[int, tuple[BundleEntry, ...]]:
    """Return the size of a bundle, or 0 if it does not state it, and its table of contents.

    A compressed bundle is decompressed just as far as that table.
    """
    with _reading():
        if not (compression := _compression_of(data[start : start + 8])):
            entries = _entries_in(io.BytesIO(data[start : start + _TABLE]))
            return max(
                [len(table_of(entries)), *(entry.offset + entry.size for entry in entries)]
            ), entries
        stated = _SIZES[compression.version].unpack_from(data, start + 8)
        size = stated[0] if compression.version > 1 else 0
        head = io.BytesIO(data[start : start + min(size or _HEAD, _HEAD)])
        return size, _entries_in(_expanded(head, compression, _TABLE))


def expanded(data: bytes) -> tuple[Compression | None, bytes]:
    """Return how a file's content is compressed, if it is, and what it expands to."""
    if not (compression := _compression_of(data[:8])):
        return None, data
    with _reading():
        return compression, _expanded(io.BytesIO(data), compression).read()


def _compression_of(head: bytes) -> Compression | None:
    return Compression(*struct.unpack_from("<4xHH", head)) if head.startswith(COMPRESSED) else None


def _entries_in(stream: IO[bytes]) -> tuple[BundleEntry, ...]:
    def take(size: int) -> bytes:
        return b"".join(blocks(stream, size))

    count = int.from_bytes(take(len(PLAIN) + 8)[len(PLAIN) :], "little")
    entries = []
    for _ in range(count):
        offset, size, length = _ENTRY.unpack(take(_ENTRY.size))
        if count > _MOST_ENTRIES or length > _LONGEST_NAME:
            raise DamagedFileError("has a damaged offload bundle (its table is too long)")
        entries.append(BundleEntry(offset, size, take(length).decode("latin-1")))
    return tuple(entries)


def table_of(entries: tuple[BundleEntry, ...]) -> bytes:
    """Return the bytes that a plain bundle starts with: its magic and table of contents."""
    rows = (
        _ENTRY.pack(entry.offset, entry.size, len(entry.name)) + entry.name.encode("latin-1")
        for entry in entries
    )
    return PLAIN + struct.pack("<Q", len(entries)) + b"".join(rows)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (struct.error, zlib.error, zstandard.ZstdError) as error:
        raise DamagedFileError(f"has a damaged offload bundle ({error})") from None


def _expanded(bundle: IO[bytes] | Span, compression: Compression, most: int = 0) -> IO[bytes]:
    bundle.read(compression.header_size)
    if compression.method == ZLIB:
        with _reading():
            return io.BytesIO(zlib.decompressobj().decompress(bundle.read(), most))
    reader = zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader
    return reader(bundle, read_size=_BLOCK, closefd=False)


def _after(stream: IO[bytes], skipped: int, size: int) -> Iterator[bytes]:
    with _reading():
        for _ in blocks(stream, skipped):
            pass
        yield from blocks(stream, size)
