"""A graph of tasks whose values flow one way, and the runner that executes it on this machine."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar, cast

from rocsmith import progress
from rocsmith.cancelling import threads
from rocsmith.lock.model import Package

P = ParamSpec("P")
T = TypeVar("T", covariant=True)
Value = TypeVar("Value")


class TaskFailedError(Exception):
    """A failure that skips the tasks which need this one, while all other tasks go on."""


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    """A function call that runs later. Make one with `task`."""

    name: str
    function: Callable[..., T]
    arguments: Sequence[object]
    keywords: Mapping[str, object]
    after: Sequence["Task[object]"]
    shared: bool
    gpu: str | None
    downloads: Sequence[Package]

    @property
    def output(self) -> T:
        """A placeholder for this task's value, to pass to another task, alone or in a list.

        It has the value's type, so that mypy checks the edge. It has no other use.
        """
        return cast("T", self)

    @functools.cached_property
    def inputs(self) -> list["Task[object]"]:
        return list(_tasks_in([*self.arguments, *self.keywords.values()]))

    @property
    def needs(self) -> list["Task[object]"]:
        return [*self.inputs, *self.after]


def task(
    name: str,
    function: Callable[P, Value],
    *,
    after: Sequence[Task[object]] = (),
    shared: bool = False,
    gpu: str | None = None,
    downloads: Sequence[Package] = (),
) -> Callable[P, Task[Value]]:
    """Return a function that takes the arguments of `function`, and returns that call as a task.

    `name` is unique in the graph. The tasks in `after` must succeed first, though their values are
    not used. One machine does a `shared` task for all, while any other task runs wherever its value
    is needed. `gpu` names the target whose real GPU the task needs, and `downloads` the locked
    files that it reads.
    """

    def with_arguments(*arguments: P.args, **keywords: P.kwargs) -> Task[Value]:
        return Task(name, function, arguments, keywords, after, shared, gpu, downloads)

    return with_arguments


def outputs(tasks: Iterable[Task[Value]]) -> list[Value]:
    """Return the `output` of each task."""
    return [earlier.output for earlier in tasks]


def downloads_of(goals: Iterable[Task[object]]) -> list[Package]:
    """Return the locked files that the goals, and all tasks that they need, will read."""
    return list(dict.fromkeys(file for step in ordered(goals) for file in step.downloads))


def _tasks_in(argument: object) -> Iterator[Task[object]]:
    if isinstance(argument, Task):
        yield argument
    elif isinstance(argument, list):
        for item in argument:
            yield from _tasks_in(item)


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

        keywords = {name: resolved(value) for name, value in task.keywords.items()}
        return task.function(*map(resolved, task.arguments), **keywords)


def ordered(goals: Iterable[Task[object]], done: Collection[str] = ()) -> list[Task[object]]:
    """Return the goals and all that they need, depth first, without the tasks that are done."""
    found: dict[str, Task[object]] = {}

    def visit(task: Task[object]) -> None:
        if task.name not in found and task.name not in done:
            for needed in task.needs:
                visit(needed)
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
            ready = (t for t in waiting if all(need.name in outcomes.values for need in t.needs))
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
