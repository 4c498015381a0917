import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import TOP, Figure, medians, python, stack, timed, unpack_commit
from rocsmith.check.workloads.cases import without_kernel_db
from rocsmith.device import probe
from rocsmith.device.testbed import Testbed
from rocsmith.spec.targets import target_names
from tests.programs import building

STAND_IN_RUNTIME = "e0012ef"
"""The last commit whose virtual device replaced libamdhip64."""
ONE_CARD = "1225644"
"""A commit whose virtual machine had only one card."""


def smoke_test() -> Iterator[Figure]:
    """Time a smoke test with nothing precompiled, on all targets or on those that $GFX names.

    A machine's speed drifts over minutes, so the two sides take turns, on half of the targets each.
    """
    inputs = stack().only(("miopen",))
    services, targets = inputs.services, inputs.chosen(os.environ.get("GFX", "all"))
    names = target_names(targets)
    with services.cache.scratch() as root, services.cache.scratch() as old:
        inputs.staged(targets, root)
        unpack_commit(STAND_IN_RUNTIME, old)

        def seconds(source: Path, gfx: list[str], *more: str) -> float:
            command = ("rocsmith", "smoke", root, "--gfx", ",".join(gfx), *more)
            return python(*command, cwd=source, env={"PYTHONPATH": str(source / "src")})[0]

        shared = ["--workload", str(old / "kernels/workloads/default.yaml")]
        times = {TOP: 0.0, old: 0.0}
        for source in times:  # Each builds its own device once.
            seconds(source, names[-1:], "--workload=pooling-max")
        for source, half in ((old, 0), (TOP, 0), (TOP, 1), (old, 1)):
            times[source] += seconds(source, names[half::2], *shared) if names[half::2] else 0
    yield Figure(f"{len(names)} targets", times[TOP], f"at {STAND_IN_RUNTIME}", times[old])


def many_launches() -> Iterator[Figure]:
    """Time a million launches. Each has other arguments, so each is recorded and judged."""
    inputs = stack()
    targets, scenes = inputs.chosen(), building.scenes(inputs)
    with inputs.services.cache.scratch() as root:
        inputs.staged(targets, root)
        command = ("rocsmith", "run", root, "--gfx", targets[0], "--", "./scenes", "launch")
        _, (few, _), (many, megabytes) = (
            python(*command, n, cwd=scenes) for n in (1, 10**5, 10**6)
        )
    yield Figure("a million launches", many, "a tenth of them", few, megabytes)


def one_card() -> Iterator[Figure]:
    """Time a short run, a long one and a computed workload on one card. Each is a median of 5."""
    inputs = stack()
    targets, scenes = inputs.chosen(), building.scenes(inputs)
    with inputs.services.cache.scratch() as root, inputs.services.cache.scratch() as old:
        inputs.staged(targets, root)
        unpack_commit(ONE_CARD, old)

        def seconds(source: Path, name: str, *words: str) -> float:
            command = ("rocsmith", name, root, "--gfx", targets[0], *words)
            return python(*command, cwd=scenes, env={"PYTHONPATH": str(source / "src")})[0]

        for work, words in {
            "one launch": ("run", "--", "./scenes", "launch", "1"),
            "100,000 launches": ("run", "--device=virtual", "--", "./scenes", "launch", "100000"),
            "a GEMM on the CPU": ("smoke", "--device=cpu", "--workload=gemm"),
        }.items():
            sides = [partial(seconds, source, *words) for source in (TOP, old)]
            medians(1, *sides)  # Each builds its own device once.
            now, before = medians(5, *sides)
            yield Figure(work, now, f"at {ONE_CARD}", before)


def first_use() -> Iterator[Figure]:
    """Time the first use of each workload, in a new process with an empty home."""
    inputs = stack()
    targets, workloads = inputs.chosen(), inputs.project.workloads(["default"])
    with inputs.installed(targets, workloads) as subject:

        def seconds(bed: Testbed) -> float:
            commands = [probe.workload_command(subject, workload) for workload in workloads]
            return timed(
                lambda: [
                    bed.run(command, timeout=600)[0].check("The probe") for command in commands
                ]
            )

        shipped = inputs.services.testbeds.virtual(subject, targets[0])
        ours, baseline = seconds(shipped), seconds(without_kernel_db(shipped))
    yield Figure("the shipped workloads", ours, "with no kernel database", baseline)
