"""An xz file's blocks, decoded side by side. One package takes most of a root's time to unpack.

The layout is in "The .xz File Format". liblzma still decodes and checks each block.
"""

import io
import lzma
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any

_ENDS = 12
"""The size of a stream's header, and of its footer."""
_LARGEST_BLOCK, _LARGEST_INDEX = 1 << 25, 1 << 16
_MOST_THREADS = 6


def in_parallel(file: IO[bytes]) -> IO[bytes] | None:
    """The content, if the file is one xz stream of several blocks. Else it is left as it was."""
    start, header = file.tell(), file.read(_ENDS)
    blocks = _blocks(file, start) if header.startswith(b"\xfd7zXZ") else []
    file.seek(start)
    if len(blocks) < 2:
        return None
    return io.BufferedReader(_Joined(_decoded(file, blocks)))


def _blocks(file: IO[bytes], start: int) -> list[tuple[int, int]]:
    """The packed and the plain size of each, from the index at the end."""
    file.seek(0, os.SEEK_END)
    end = file.tell()
    file.seek(max(end - _ENDS, start))
    index_size = 4 * (int.from_bytes(file.read(_ENDS)[4:8], "little") + 1)
    body = end - start - 2 * _ENDS - index_size
    if body < 0 or index_size > _LARGEST_INDEX:
        return []
    file.seek(start + _ENDS + body)
    _, count, *sizes = (*_numbers(file.read(index_size)), 0, 0)
    pairs = zip(sizes[: 2 * count : 2], sizes[1 : 2 * count : 2], strict=False)
    blocks = [(packed + -packed % 4, plain) for packed, plain in pairs]
    sound = sum(packed for packed, _ in blocks) == body
    return blocks if sound and all(max(each) <= _LARGEST_BLOCK for each in blocks) else []


def _numbers(data: bytes) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def _decoded(file: IO[bytes], blocks: list[tuple[int, int]]) -> Iterator[bytes]:
    header, threads = file.read(_ENDS), min(len(os.sched_getaffinity(0)), _MOST_THREADS)

    def decode(packed: bytes, size: int) -> bytes:
        plain = lzma.LZMADecompressor().decompress(header + packed, size + 1)
        if len(plain) != size:
            raise lzma.LZMAError("a block is not of the size that the index gives")
        return plain

    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[bytes]] = deque()
        for packed, size in blocks:
            ahead.append(pool.submit(decode, file.read(packed), size))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._piece = self._piece or memoryview(next(filter(None, self._pieces), b""))
        taken, self._piece = self._piece[: len(buffer)], self._piece[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)
