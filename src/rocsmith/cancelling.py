"""Passing an interrupt on to worker threads, as only the main thread receives the signal."""

import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class _CancelScope:
    def __init__(self) -> None:
        self.cancelled = False
        self.endings: set[Callable[[], None]] = set()

    def cancel(self) -> None:
        self.cancelled = True
        for end in set(self.endings):
            end()


_scope: ContextVar[_CancelScope | None] = ContextVar("scope", default=None)


def check_interrupt() -> None:
    """Raise KeyboardInterrupt if the work that this thread belongs to was interrupted."""
    if (scope := _scope.get()) and scope.cancelled:
        raise KeyboardInterrupt


@contextmanager
def on_interrupt(end: Callable[[], None]) -> Iterator[None]:
    """Call `end` if the block is interrupted. It runs in the thread that got the signal."""
    scope = _scope.get() or _CancelScope()
    scope.endings.add(end)
    try:
        check_interrupt()
        yield
    finally:
        scope.endings.discard(end)
        check_interrupt()


class ContextThreads(ThreadPoolExecutor):
    """A thread pool whose calls inherit the submitter's progress listener and cancel scope."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def unless_interrupted() -> Any:
            check_interrupt()
            return function(*args, **kwargs)

        return super().submit(contextvars.copy_context().run, unless_interrupted)


@contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a thread pool. An interrupt of the block ends the programs that its threads run."""
    scope, pool = _CancelScope(), ContextThreads(count)
    with on_interrupt(scope.cancel):
        token = _scope.set(scope)
        try:
            try:
                yield pool
            except Exception:
                pool.shutdown(cancel_futures=True)  # Work that has begun is finished, and kept.
                raise
            pool.shutdown()
        except BaseException as error:
            if not isinstance(error, Exception):
                scope.cancel()
                pool.shutdown(cancel_futures=True)
            raise
        finally:
            _scope.reset(token)
