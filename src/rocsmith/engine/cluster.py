"""Running a graph's shared tasks on Dask workers.

Workers share no disk. Each builds the same graph for itself, and Dask carries only the names and
the values of tasks. The files that a value points to travel through the remote cache.
"""

import io
import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Outcomes, Task, TaskFailedError, ordered, run_here
from rocsmith.errors import MachineError, UsageError

PATIENCE_SECONDS = 60
"""How long a task may have no worker that can take it. Dask itself would wait for ever."""
_CONNECT_SECONDS = 15

GraphFactory = Callable[[], AbstractContextManager[tuple[ResultCache, int, Sequence[Task[object]]]]]
"""Called on a worker. It yields the worker's cache, its number of jobs, and the graph's goals."""


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask.", fix="Install rocsmith[distributed].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"{address} is not the address of a Dask scheduler: {error}") from None
    except OSError as error:
        raise MachineError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield Cluster(client)


@dataclass(frozen=True)
class Cluster:
    client: Any

    def ask_each(self, question: Callable[[], object]) -> dict[str, Any]:
        """Return each worker's answer, or the exception that it raised."""
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise MachineError("The scheduler has no worker.", fix="Start `dask worker`.") from None
        return dict(self.client.run(question, on_error="return"))

    def run(
        self,
        goals: Sequence[Task[object]],
        factory: GraphFactory,
        cache: ResultCache,
        workers_with: Mapping[str, Sequence[str]],
    ) -> Outcomes:
        """Do the shared tasks. `workers_with` has the addresses of the workers with each GPU."""
        futures: dict[str, Any] = {}
        places: dict[str, Sequence[str] | None] = {}
        for task in (step for step in ordered(goals) if step.shared):
            places[task.name] = workers_with[task.gpu] if task.gpu else None
            earlier = {t.name: futures[t.name] for t in ordered(task.needs) if t.shared}
            futures[task.name] = self.client.submit(
                _work,
                factory=factory,
                name=task.name,
                earlier=earlier,
                key=f"{task.name}-{uuid4().hex}",
                workers=places[task.name],
            )
        with progress.step(f"{len(futures)} tasks on the workers"):
            return _outcomes(self._gathered(futures, places), cache)

    def _gathered(
        self, futures: Mapping[str, Any], places: Mapping[str, Sequence[str] | None]
    ) -> dict[str, "_Reply"]:
        """Wait for every task, and give up on one that no living worker can take."""
        from distributed import KilledWorker

        replies: dict[str, _Reply] = {}
        unstuck = time.monotonic()
        with progress.counting(len(futures)) as count:
            while waiting := [name for name in futures if name not in replies]:
                for name in (name for name in waiting if futures[name].done()):
                    try:
                        replies[name] = reply = futures[name].result()
                    except KilledWorker:
                        raise MachineError(f'Each worker that took "{name}" has died.') from None
                    if reply.worker:
                        progress.note(f"{name}: done by {reply.worker}")
                    count()
                alive = set(self.client.nthreads())
                stuck = [name for name in waiting if not alive.intersection(places[name] or alive)]
                if not stuck:
                    unstuck = time.monotonic()
                elif time.monotonic() - unstuck > PATIENCE_SECONDS:
                    raise MachineError(f'No worker is left that can take "{stuck[0]}".')
                time.sleep(0.2)
        return replies


@dataclass(frozen=True)
class _Reply:
    """How a task ended. A task that was skipped has no field set."""

    worker: str = ""
    value: bytes | None = None
    failure: TaskFailedError | None = None


def _work(factory: GraphFactory, name: str, earlier: Mapping[str, _Reply]) -> _Reply:
    """Run one task on a worker, unless a task before it has failed."""
    from distributed import get_worker

    if any(reply.value is None for reply in earlier.values()):
        return _Reply()
    worker = str(get_worker().name)
    with factory() as (cache, jobs, goals):
        # Dask has kept the order, so only the values that the task uses are downloaded.
        task = replace(next(step for step in ordered(goals) if step.name == name), after=())
        used = {step.name for step in _nearest_shared(task)}
        known = _outcomes({n: earlier[n] for n in used}, cache)
        try:
            return _Reply(worker, _dumps(run_here([task], jobs, known).value(task), cache))
        except TaskFailedError as failure:
            return _Reply(worker, failure=failure)


def _nearest_shared(task: Task[object]) -> Iterator[Task[object]]:
    """Yield the shared tasks that a task needs, directly or through tasks that are not shared."""
    for needed in task.needs:
        if needed.shared:
            yield needed
        else:
            yield from _nearest_shared(needed)


def _outcomes(replies: Mapping[str, _Reply], cache: ResultCache) -> Outcomes:
    values = {name: _loads(reply.value, cache) for name, reply in replies.items() if reply.value}
    return Outcomes(values, {name: r.failure for name, r in replies.items() if r.failure})


def _dumps(value: object, cache: ResultCache) -> bytes:
    """Pickle a value, with its paths relative to the cache."""

    class RelativePaths(pickle.Pickler):
        def persistent_id(self, part: object) -> tuple[str, ...] | None:
            return part.relative_to(cache.top).parts if isinstance(part, Path) else None

    RelativePaths(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _loads(data: bytes, cache: ResultCache) -> object:
    """Unpickle a value, and download the results that its paths lie in."""

    def missing(_folder: Path) -> None:
        fix = "Give each worker a login that may upload: CONAN_LOGIN_USERNAME and CONAN_PASSWORD."
        raise MachineError("A worker's result is not in the remote cache.", fix=fix)

    class DownloadedPaths(pickle.Unpickler):
        def persistent_load(self, parts: Sequence[str]) -> Path:
            return cache.entry(parts[0], parts[1], missing).joinpath(*parts[2:])

    return DownloadedPaths(io.BytesIO(data)).load()
