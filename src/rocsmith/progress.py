"""Progress messages. Work reports to the listener of the current context, if there is one."""

import io
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

Advance = Callable[[int], None]


class Listener:
    """Receives progress, from any thread. Override the methods that you need."""

    @contextmanager
    def step(self, title: str, total_bytes: int | None) -> Iterator[Advance]:
        """Wrap one piece of work. It reports the bytes it has done to the yielded function."""
        yield lambda _count: None

    def note(self, text: str) -> None:
        """Receive a message for the user."""

    def count(self, done: int, total: int) -> None:
        """Receive how many of a long run's tasks have finished."""

    def status(self, title: str, text: str) -> None:
        """Receive how far the step with this title has come, such as the test that is running."""

    def output(self, title: str, line: str) -> None:
        """Receive one line of a build's log, as soon as the build prints it."""


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_counted = ContextVar("counted", default=False)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the block to a listener."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def listener() -> Listener:
    return _listener.get() or Listener()


def step(title: str, *, total_bytes: int | None = None) -> AbstractContextManager[Advance]:
    return listener().step(title, total_bytes)


def note(text: str) -> None:
    listener().note(text)


@contextmanager
def counting(total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` tasks. Only the outermost count is shown."""
    shown, done = Listener() if _counted.get() or total < 2 else listener(), itertools.count(1)
    token = _counted.set(True)
    shown.count(0, total)
    try:
        yield lambda: shown.count(next(done), total)
    finally:
        shown.count(0, 0)
        _counted.reset(token)


class StreamedLog(io.BytesIO):
    """Collects a program's output, and passes each finished line to the listener."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._unfinished = title, b""

    def write(self, data: Any, /) -> int:
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            listener().output(self._title, line.decode(errors="replace"))
        return super().write(data)
