"""A graph of tasks whose values flow one way, and the runner that executes it on this machine."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from rocsmith import progress
from rocsmith.cancelling import threads

T = TypeVar("T", covariant=True)
Value = TypeVar("Value")


class TaskFailedError(Exception):
    """A failure that skips the tasks which need this one, while all other tasks go on."""


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    """A call of `function`. Tasks in `arguments`, also in lists, are replaced by their values."""

    name: str
    """Unique in its graph."""
    function: Callable[..., T]
    arguments: tuple[object, ...] = ()
    after: Sequence["Task[object]"] = ()
    """Tasks that must have succeeded, though their values are not used."""
    shared: bool = False
    """True if one machine can do the task for all. Otherwise each does it when it needs to."""
    gpu: str | None = None
    """The target whose real GPU the task needs."""

    @functools.cached_property
    def inputs(self) -> list["Task[object]"]:
        listed = (e for a in self.arguments for e in (a if isinstance(a, list) else [a]))
        return [each for each in listed if isinstance(each, Task)]

    @property
    def needs(self) -> list["Task[object]"]:
        return [*self.inputs, *self.after]


@dataclass
class Outcomes:
    """The value or the failure of each task that has ended, by the task's name."""

    values: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, TaskFailedError] = field(default_factory=dict)

    def value(self, task: Task[Value]) -> Value:
        """Return a task's value. If it has none, raise the failure that is the cause."""
        if task.name not in self.values:
            raise next(self.failures[t.name] for t in ordered([task]) if t.name in self.failures)
        return cast("Value", self.values[task.name])

    def call(self, task: Task[Value]) -> Value:
        def resolved(argument: object) -> object:
            if isinstance(argument, list):
                return list(map(resolved, argument))
            return self.values[argument.name] if isinstance(argument, Task) else argument

        return task.function(*map(resolved, task.arguments))


def ordered(goals: Iterable[Task[object]], done: Collection[str] = ()) -> list[Task[object]]:
    """Return the goals and all that they need, depth first, without the tasks that are done."""
    found: dict[str, Task[object]] = {}

    def visit(task: Task[object]) -> None:
        if task.name not in found and task.name not in done:
            for each in task.needs:
                visit(each)
            found[task.name] = task

    for goal in goals:
        visit(goal)
    return list(found.values())


def run_here(goals: Iterable[Task[object]], jobs: int, known: Outcomes | None = None) -> Outcomes:
    """Run each task once its needs are met. An error lets running tasks finish, and is raised."""
    outcomes = known or Outcomes()
    waiting = ordered(goals, {*outcomes.values, *outcomes.failures})
    running: dict[Future[object], Task[object]] = {}
    with progress.counting(len(waiting)) as count, threads(jobs) as pool:
        while True:
            ready = (t for t in waiting if all(each.name in outcomes.values for each in t.needs))
            for task in list(itertools.islice(ready, jobs - len(running))):
                waiting.remove(task)
                running[pool.submit(outcomes.call, task)] = task
            if not running:
                return outcomes
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future).name
                try:
                    outcomes.values[name] = future.result()
                except TaskFailedError as failure:
                    outcomes.failures[name] = failure
                count()
