import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import TOP, Figure, python, stack, timed
from rocsmith.device import probe
from rocsmith.device.testbed import Testbed
from rocsmith.formats.archives import unpack_tar
from rocsmith.pipeline import stack as stages
from rocsmith.roots.installed import base_root
from tests.programs import building

STAND_IN_RUNTIME = "e0012ef"
"""The last commit whose virtual device replaced libamdhip64."""


def smoke_test() -> Iterator[Figure]:
    """Nothing is precompiled. GFX names other targets than all 14.

    A machine's speed drifts over minutes, so the two sides take turns, on half of the targets each.
    """
    inputs = stack().only(("miopen",))
    machine, targets = inputs.machine, stages.choose_targets(inputs, os.environ.get("GFX", "all"))
    built, names = stages.build(inputs, targets), stages.names(targets)
    with machine.scratch() as root, machine.scratch() as old:
        stages.staged(inputs, built, targets, base_root(machine, inputs.lock), root)
        archive = ["git", "archive", f"--output={old / 'source.tar'}", STAND_IN_RUNTIME]
        subprocess.run(archive, cwd=TOP, check=True)
        unpack_tar(old / "source.tar", old)

        def seconds(source: Path, gfx: list[str], *more: str) -> float:
            command = ("rocsmith", "smoke", root, "--gfx", ",".join(gfx), *more)
            return python(*command, cwd=source, env={"PYTHONPATH": str(source / "src")})[0]

        times = {TOP: 0.0, old: 0.0}
        for source in times:  # Each builds its own device once.
            seconds(source, names[-1:], "--workload=pooling-max")
        for source, half in ((old, 0), (TOP, 0), (TOP, 1), (old, 1)):
            times[source] += seconds(source, names[half::2]) if names[half::2] else 0
    yield Figure(f"{len(names)} targets", times[TOP], f"at {STAND_IN_RUNTIME}", times[old], 1.25)


def many_launches() -> Iterator[Figure]:
    """Every launch has other arguments, so each is recorded and judged."""
    inputs = stack()
    targets, scenes = stages.choose_targets(inputs, None), building.scenes(inputs)
    base = base_root(inputs.machine, inputs.lock)
    with inputs.machine.scratch() as root:
        stages.staged(inputs, stages.build(inputs, targets), targets, base, root)
        command = ("rocsmith", "run", root, "--gfx", targets[0], "--", "./scenes", "launch")
        _, (few, _), (many, megabytes) = (
            python(*command, n, cwd=scenes) for n in (1, 10**5, 10**6)
        )
    yield Figure("a million launches", many, "a tenth of them", few, 10, megabytes)


def first_use() -> Iterator[Figure]:
    """Each workload once, in a new process with an empty home."""
    inputs = stack()
    targets, workloads = stages.choose_targets(inputs, None), inputs.project.workloads(["default"])
    packaged = stages.package(inputs, stages.build(inputs, targets), targets, workloads)
    with stages.installed(inputs, packaged, targets) as subject:

        def seconds(bed: Testbed) -> float:
            commands = [probe.workload_command(subject, each) for each in workloads]
            return timed(
                lambda: [bed.run(each, timeout=600)[0].check("The probe") for each in commands]
            )

        shipped = Testbed.virtual(inputs.machine, subject, targets[0])
        ours, baseline = seconds(shipped), seconds(shipped.without_kernel_db())
    yield Figure("the shipped workloads", ours, "with no kernel database", baseline, 1 / 15)
