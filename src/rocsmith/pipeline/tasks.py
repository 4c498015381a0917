"""A release as tasks that other machines can do. Each leaves its results on the shelves.

A task is a part of the ordinary release, with the same keys. So whoever then makes the release
finds every result there, and gets the same bytes as alone.
"""

from dataclasses import dataclass, replace
from typing import Literal

from rocsmith.build import conan
from rocsmith.build.graph import exported
from rocsmith.build.inputs import Inputs
from rocsmith.pipeline import bundles, stack, testing
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.release import packages
from rocsmith.pipeline.result import Tested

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
    if not order.needs_the_stack(inputs.spec):
        return {}
    targets = stack.names(order.targets)
    with exported(inputs) as graph:
        nodes = graph.nodes(targets)
    builds = {node.reference: Task("build", node.recipe, node.target or "") for node in nodes}
    needs = {builds[node.reference]: [builds[each] for each in node.requires] for node in nodes}

    def builds_for(target: str) -> list[Task]:
        return [task for task in builds.values() if task.target in {"", target}]

    needs[common := Task("common", target=targets[0])] = builds_for(targets[0])
    tests = [Task("test", target=target) for target in targets]
    needs |= {test: [*builds_for(test.target), common] for test in tests}
    needs |= {replace(t, kind="hardware"): [t] for t in tests if t.target in order.hardware}
    return needs | {Task("pack", f): tests for f in order.formats if f in {"rpm", "arch", "source"}}


def do(inputs: Inputs, order: Order, task: Task) -> Tested:
    """Raises CasesFailedError if a test fails, so that what needs the task is not begun."""
    order = order.only([task.target]) if task.target else order
    if task.kind == "build":
        target = order.targets[0].name
        conan.build(inputs.only((task.what,)), [target], shared_only=not task.target)
        return Tested()
    built = stack.build(inputs, order.targets)
    if task.kind == "common":
        stack.deb(inputs, bundles.common(inputs, built))
        return Tested()
    if task.kind == "test":
        return testing.without_a_gpu(inputs, built, order).passed()
    packaged = stack.package(inputs, built, order.targets, order.workloads)
    if task.kind == "hardware":
        return testing.on_hardware(inputs, packaged, order).passed()
    list(packages(inputs, packaged, order.targets, [task.what]))
    return Tested()
