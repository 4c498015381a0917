"""A release as tasks that other machines can do. Each leaves its results on the shelves.

A task is a part of the ordinary release, with the same keys. So whoever then makes the release
finds every result there, and gets the same bytes as alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from rocsmith.build import conan
from rocsmith.build.inputs import Inputs
from rocsmith.pipeline import bundles, stack, testing
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.release import packages
from rocsmith.pipeline.result import Tested
from rocsmith.ship.deb import write_deb

Kind = Literal["build", "common", "test", "hardware", "pack"]


@dataclass(frozen=True)
class Task:
    kind: Kind
    what: str = ""
    """The recipe, or the format."""
    target: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.what, self.target)))


def tasks(inputs: Inputs, order: Order) -> dict[Task, list[Task]]:
    """Each task with those that it needs, which come before it."""
    spec, targets = inputs.spec, stack.names(order.targets)
    if not order.needs_the_stack(spec):
        return {}
    needs = {
        Task("build", name): [Task("build", other) for other in recipe.requires]
        for name, recipe in spec.recipes.items()
    }
    shared = list(needs)
    for target in targets:
        needs |= _builds_for(inputs, target)
    needs[Task("common", target=targets[0])] = [t for t in needs if t.target in {"", targets[0]}]
    for target in targets:
        own = [task for task in needs if task.target == target and task.kind == "build"]
        needs[Task("test", target=target)] = [*shared, *own, Task("common", target=targets[0])]
        if target in order.hardware:
            needs[Task("hardware", target=target)] = [Task("test", target=target)]
    tested = [Task("test", target=target) for target in targets]
    return needs | {
        Task("pack", f): tested for f in order.formats if f in {"rpm", "arch", "source"}
    }


def _builds_for(inputs: Inputs, target: str) -> Iterator[tuple[Task, list[Task]]]:
    spec = inputs.spec
    having = {
        n for n, r in spec.recipes.items() if "target" in r.files and not spec.exclusion(n, target)
    }
    for name in filter(having.__contains__, spec.recipes):
        recipe = spec.recipes[name]
        others = spec.closure(recipe.requires) if recipe.per_target else []
        own = (Task("build", other, target) for other in others if other in having)
        yield Task("build", name, target), [Task("build", name), *own]


def do(inputs: Inputs, order: Order, task: Task) -> Tested:
    """Raises CasesFailedError if a test fails, so that what needs the task is not begun."""
    targets = tuple(each for each in order.targets if task.target in {"", each.name})
    if task.kind == "build":
        conan.build(inputs.only((task.what,)), [targets[0].name], shared_only=not task.target)
        return Tested((), ())
    built = stack.build(inputs, targets)
    if task.kind == "common":
        write_deb(inputs.machine, inputs.lock, inputs.spec.release, bundles.common(inputs, built))
        return Tested((), ())
    packaged = stack.package(inputs, built, targets, order.workloads)
    if task.kind == "pack":
        list(packages(inputs, packaged, targets, [task.what]))
        return Tested((), ())
    asked = replace(order, targets=targets)
    test = testing.on_hardware if task.kind == "hardware" else testing.without_a_gpu
    return test(inputs, packaged, asked).passed()
