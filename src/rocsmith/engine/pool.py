"""This machine's cores and memory, shared among threads."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rocsmith.cancelling import threads
from rocsmith.engine.memory import available_memory

T = TypeVar("T")
R = TypeVar("R")


class Pool:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.slots = threading.Semaphore(jobs)
        """Held by each sandbox. Calls of `map` nest, but at most `jobs` programs run at once."""
        self._changed = threading.Condition()
        self._budget = self._reserved = 0

    def key_material(self) -> None:
        """The number of jobs must not change any result."""

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Do independent work in parallel. The first error cancels what has not started."""
        with threads(self.jobs) as pool:
            return list(pool.map(work, items))

    @contextmanager
    def compile_jobs(self, gib_per_job: float, builds: int) -> Iterator[int]:
        """Yield the number of jobs for one of `builds` parallel builds, and reserve its memory."""
        per_job = math.ceil(gib_per_job * 2**30)
        with self._changed:
            self._changed.wait_for(
                lambda: self._budget - self._reserved >= per_job or not self._reserved
            )
            if not self._reserved:
                self._budget = available_memory()
            fitting = (self._budget - self._reserved) // per_job
            jobs = max(1, min(fitting, min(self.jobs, self._budget // per_job) // builds))
            self._reserved += jobs * per_job
        try:
            yield jobs
        finally:
            with self._changed:
                self._reserved -= jobs * per_job
                self._changed.notify_all()
