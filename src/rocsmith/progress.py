"""Progress, announced as `logging` announces: work reports here, and the CLI listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

Advance = Callable[[int], None]


class Listener(Protocol):
    def step(self, title: str, total_bytes: int | None) -> AbstractContextManager[Advance]: ...

    def note(self, text: str) -> None: ...


_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def step(title: str, *, total_bytes: int | None = None) -> AbstractContextManager[Advance]:
    """Announce some work. Call the value of the context with each count of bytes done."""
    if _listeners:
        return _listeners[-1].step(title, total_bytes)
    return nullcontext(lambda _count: None)


def note(text: str) -> None:
    if _listeners:
        _listeners[-1].note(text)
