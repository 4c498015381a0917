"""Decoding xz with a liblzma of 5.6 or later. Python's own is often older, and uses one thread."""

import ctypes
import functools
import io
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from lzma import LZMAError
from pathlib import Path
from typing import IO, TYPE_CHECKING

from rocsmith import process

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BLOCK = 1 << 18
_THREADS_MEMORY = 256 << 20
_threaded = threading.Semaphore(2)
"""So many streams at a time may take that memory. The others get one thread."""
_RUN, _FINISH = 0, 3
_OK, _END, _NO_MEMORY, _NO_PROGRESS = 0, 1, 5, 10


class _Stream(ctypes.Structure):
    """lzma_stream."""

    _fields_ = (
        ("next_in", ctypes.c_char_p),
        ("avail_in", ctypes.c_size_t),
        ("total_in", ctypes.c_uint64),
        ("next_out", ctypes.c_void_p),
        ("avail_out", ctypes.c_size_t),
        ("unused", ctypes.c_uint64 * 12),
    )


class _Options(ctypes.Structure):
    """lzma_mt."""

    _fields_ = (
        ("flags", ctypes.c_uint32),
        ("threads", ctypes.c_uint32),
        ("for_encoders", ctypes.c_uint64 * 7),
        ("memlimit_threading", ctypes.c_uint64),
        ("memlimit_stop", ctypes.c_uint64),
        ("unused", ctypes.c_uint64 * 6),
    )


@functools.cache
def load(path: Path) -> ctypes.CDLL | None:
    """The library, or nothing if this host cannot load it."""
    try:
        # Its calls to itself must not reach the liblzma that Python has.
        return ctypes.CDLL(str(path), getattr(os, "RTLD_DEEPBIND", 0))
    except OSError:
        return None


@dataclass(frozen=True)
class Decoder:
    library: ctypes.CDLL
    threads: int

    @contextmanager
    def open(self, source: IO[bytes]) -> Iterator[IO[bytes]]:
        """The content of one stream. Its last check is made even if the block stops just short."""
        options, stream = _Options(threads=1, memlimit_stop=2**64 - 1), _Stream()
        with ExitStack() as held:
            if self.threads > 1 and _threaded.acquire(blocking=False):
                held.callback(_threaded.release)
                options.threads, options.memlimit_threading = self.threads, _THREADS_MEMORY
            held.callback(self.library.lzma_end, ctypes.byref(stream))
            _check(self.library.lzma_stream_decoder_mt(ctypes.byref(stream), ctypes.byref(options)))
            raw = _Reader(self.library, stream, source)
            content = held.enter_context(io.BufferedReader(raw, _BLOCK))
            yield content
            # With more than this left, the rest is of no interest, and may have no end.
            content.read(4 * _BLOCK)


class _Reader(io.RawIOBase):
    def __init__(self, library: ctypes.CDLL, stream: _Stream, source: IO[bytes]) -> None:
        self._library, self._stream, self._source = library, stream, source
        self._status = _OK

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        stream, size = self._stream, memoryview(buffer).nbytes
        stream.next_out = ctypes.addressof((ctypes.c_char * size).from_buffer(buffer))
        stream.avail_out = size
        while stream.avail_out and self._status != _END:
            process.check_interrupt()
            if not stream.avail_in:
                stream.next_in = data = self._source.read(_BLOCK)
                stream.avail_in = len(data)
            action = _RUN if stream.avail_in else _FINISH
            self._status = _check(self._library.lzma_code(ctypes.byref(stream), action))
        return size - int(stream.avail_out)


def _check(status: int) -> int:
    if status == _NO_MEMORY:
        raise MemoryError
    if status == _NO_PROGRESS:
        raise LZMAError("its xz data ends too early")
    if status not in {_OK, _END}:
        raise LZMAError("its xz data is corrupt")
    return status
