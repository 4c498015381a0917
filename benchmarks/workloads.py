import os
import statistics
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.measuring import Figure, stack, timed
from rocsmith.device import virtual
from rocsmith.pipeline import stack as stages
from rocsmith.roots.installed import base_root
from rocsmith.roots.sandbox import Sandbox
from rocsmith.smoke.cases import run_case
from rocsmith.smoke.suite import smoke
from rocsmith.spec.targets import Target


def smoke_test() -> Iterator[Figure]:
    """Nothing is precompiled. GFX names other targets than all 14.

    A machine's speed drifts over the baseline's minutes, so the test is timed before the baseline,
    in its middle and after it.
    """
    inputs = stack().only(("miopen",))
    machine, workloads = inputs.machine, inputs.project.workloads(["default"])
    targets = stages.choose_targets(inputs, os.environ.get("GFX", "all"))
    built, cases = stages.build(inputs, targets), []
    with machine.scratch() as root:
        subject = stages.staged(inputs, built, targets, base_root(machine, inputs.lock), root)

        def ours() -> float:
            return timed(lambda: cases.extend(smoke(machine, subject, targets, workloads)))

        def in_turn(some: Sequence[Target]) -> None:
            for target in some:
                sandbox = virtual.with_device(machine, subject, target.as_sold())
                cases.extend(run_case(machine, subject, sandbox, target, w) for w in workloads)

        runs, baseline = [ours()], 0.0
        for half in (targets[::2], targets[1::2]):
            baseline += timed(partial(in_turn, half))
            runs.append(ours())
    assert {case.status for case in cases} == {"pass"}
    each = ", ".join(f"{seconds:.0f}" for seconds in runs)
    work = f"{len(targets) * len(workloads)} cases, the mean of {each}:"
    yield Figure(work, statistics.mean(runs), "each alone, in turn", baseline, 0.35)


def first_use() -> Iterator[Figure]:
    """Each workload once, in a new process with an empty home."""
    inputs = stack()
    targets, workloads = stages.choose_targets(inputs, None), inputs.project.workloads(["default"])
    packaged = stages.package(inputs, stages.build(inputs, targets), targets, workloads)
    with stages.installed(inputs, packaged, targets) as subject:

        def seconds(sandbox: Sandbox) -> float:
            commands = [virtual.probe_command(subject, each) for each in workloads]
            return timed(lambda: [sandbox.run(each).check("The probe") for each in commands])

        shipped = virtual.with_device(inputs.machine, subject, targets[0].as_sold())
        ours, baseline = seconds(shipped), seconds(virtual.without_kernel_db(shipped, subject))
    yield Figure("the shipped workloads", ours, "with no kernel database", baseline, 1 / 15)
