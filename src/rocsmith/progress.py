"""Progress, announced as `logging` announces: work reports here, and the CLI listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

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
        return _listeners[-1](title, total_bytes)
    return nullcontext(lambda _count: None)
