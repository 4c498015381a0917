"""The interpreter's speed and memory, with all its checks on."""

import re
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from benchmarks.measuring import TOP, Figure, medians, python, stack, unpack_commit
from rocsmith.check.running.programs import Program, run_program
from rocsmith.device import binaries
from rocsmith.device.interpreter import lowering, serving, usage
from rocsmith.lock import model
from rocsmith.results.cases import Case
from rocsmith.subjects.subject import Subject
from suites.sampling import rocblas_sample
from tests.programs import building
from tests.stacks import with_jobs
from tests.support import LIBRARIES

EXECUTED_FROM_IR = "4f0d7e9"
"""The last commit that executed kernels' IR."""
ROCBLAS_TEST = "/usr/libexec/rocm/librocblas5-tests/rocblas-test"
_HERE = Path(__file__).parent


def _passed(services, subject, target, folder, *command) -> Case:
    bed = services.testbeds.virtual(subject, target)
    case = run_program(bed, Program(command, folder=folder), "cpu")
    assert case.status == "pass", (case.reason, case.findings)
    return case


def _figures(services, subject, target, folder, *command) -> list[float]:
    """Run a program, and return the numbers that it prints after the word "figures"."""
    log = _passed(services, subject, target, folder, *command).log
    return [float(word) for word in re.search(r"figures (.*)", log)[1].split()]


def _build_sgemm(services, root: Path, folder: Path) -> None:
    gcc = services.sandboxes.tool("device").bind(root / "opt", "/opt")
    gcc = gcc.bind(_HERE, "/src").bind(folder, "/out", writable=True)
    linking = f"-L{LIBRARIES} -Wl,-rpath,{LIBRARIES} -l:librocblas.so.5 -l:libamdhip64.so.7"
    options = f"-O2 -fno-tree-vectorize -D__HIP_PLATFORM_AMD__ {linking}".split()
    gcc.run(["gcc", "/src/sgemm.c", *options, "-o/out/sgemm"]).check("gcc")


def sgemm() -> Iterator[Figure]:
    """Time rocBLAS's SGEMM on one core and on two. Each figure is the median of three runs."""
    inputs = stack().only(("rocblas",))
    targets = inputs.chosen("gfx1100,gfx906")
    with inputs.services.cache.scratch() as root, inputs.services.cache.scratch() as folder:
        subject = inputs.staged(targets, root)
        _build_sgemm(inputs.services, root, folder)
        for target in targets:
            runs = [
                [
                    _figures(with_jobs(inputs.services, jobs), subject, target, folder, *command)
                    for jobs in (1, 2)
                ]
                for command in [("./sgemm", "1024")] * 3
            ]
            one, loop, two = (
                statistics.median(run[cores][figure] for run in runs)
                for cores, figure in ((0, 0), (0, 1), (1, 0))
            )
            yield Figure(f"{target} on one core", one, "a scalar C loop", loop)
            yield Figure(f"{target} on one core", one, "on two", two)


def large_grid() -> Iterator[Figure]:
    """Time a million work-groups. The memory is the program's peak, mostly the HIP runtime's."""
    inputs = stack().only(("hip",))
    (target,) = inputs.chosen()
    script = f"{building.HIPCC} -O2 --offload-arch={target.name} /src/grid.hip -o grid"
    folder = building.built(inputs, script, _HERE / "grid.hip")
    with inputs.services.cache.scratch() as root:
        subject = inputs.staged([target], root)
        (few, few_kb), (many, many_kb) = (
            _figures(inputs.services, subject, target, folder, "./grid", str(groups))
            for groups in (10**4, 10**6)
        )
    baseline = f"a hundredth of them, in {int(few_kb) >> 10} MB,"
    yield Figure("a million work-groups", many, baseline, few, megabytes=int(many_kb) >> 10)


def numerics() -> Iterator[Figure]:
    """Time `smoke --device cpu` now and at EXECUTED_FROM_IR, each with warm caches."""
    with stack().services.cache.scratch() as old:
        unpack_commit(EXECUTED_FROM_IR, old)

        def seconds(source: Path) -> float:
            command = ("rocsmith", "smoke", "stack:rocm-7.2", "--gfx", "gfx1102", "--device", "cpu")
            return python(*command, cwd=source, env={"PYTHONPATH": str(source / "src")})[0]

        sides = (lambda: seconds(TOP), lambda: seconds(old))
        medians(1, *sides)
        now, before = medians(3, *sides)
    yield Figure("the list numerics", now, f"at {EXECUTED_FROM_IR}", before)


def _rocblas_tests(services, folder: Path) -> Subject:
    """Return a subject that has rocBLAS's tests, and put a sample of them in the folder."""
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")
    (cases,) = lock.packages_of("rocblas-cases")
    services.store.fetch([cases])
    (folder / "sample.data").write_bytes(rocblas_sample(services.store.verified(cases), 600))
    environment = {"LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu/blas"}
    return Subject("", services.roots.root(lock, "rocblas-tests"), environment=environment)


def decoding() -> Iterator[Figure]:
    """Time the decoder's answers during a sample of rocBLAS's tests, on one core."""
    inputs = stack()
    services = with_jobs(inputs.services, 1)
    spent, answer = [], serving.answer

    def timed_answer(*arguments):
        began = time.perf_counter()
        answer(*arguments)
        spent.append(time.perf_counter() - began)

    with services.cache.scratch() as folder, mock.patch.object(serving, "answer", timed_answer):
        subject = _rocblas_tests(services, folder)
        assert services.testbeds.interpreters.library.exists()
        for target in inputs.chosen("gfx1100,gfx906"):
            spent.clear()
            began = time.perf_counter()
            _passed(services, subject, target, folder, ROCBLAS_TEST, "--data", "sample.data")
            whole = time.perf_counter() - began
            yield Figure(f"{target}, {len(spent)} requests", sum(spent), "the whole sample", whole)


def _interpreter_without_waits(services, folder: Path) -> Path:
    name = f"interpreter-{binaries.best_instruction_set()}.so"
    with mock.patch.object(binaries, "_FLAGS", (*binaries._FLAGS, "-DFOLLOWS_WAITS=false")):
        binaries._compile(folder, services.sandboxes, [name])
    return folder / name


def _cpu_seconds(services, library: Path | None, subject, target, folder, command) -> float:
    """Return the CPU time of a run with a new decoder. With `library`, no waits are followed."""
    services = with_jobs(services, 1)
    interpreters = services.testbeds.interpreters
    vars(interpreters)["library"] = library or interpreters.library
    ignoring = SimpleNamespace(add=lambda *_: None, packed=lambda: usage.NOTHING)
    describe = (lambda *_: ignoring) if library else usage.Usage
    with mock.patch.object(lowering, "Usage", describe):
        began = time.process_time()
        case = _passed(services, subject, target, folder, "sh", "-c", f"{command} && times")
        decoding_seconds = time.process_time() - began
    # The sandbox's processes do not count as this one's children, so its shell gives their times.
    times = re.findall(r"(\d+)m([\d.]+)s", case.log)[-2:]
    return decoding_seconds + sum(60 * int(minutes) + float(rest) for minutes, rest in times)


def waits() -> Iterator[Figure]:
    """Compare CPU times with and without the check of waits. SGEMM's are medians of three."""
    inputs = stack().only(("rocblas",))
    services, targets = inputs.services, inputs.chosen("gfx1100,gfx906")
    with services.cache.scratch() as root, services.cache.scratch() as folder:
        unchecked = _interpreter_without_waits(services, folder)
        ours, tests = inputs.staged(targets, root), _rocblas_tests(services, folder)
        _build_sgemm(services, root, folder)
        sample = f"{ROCBLAS_TEST} --data sample.data"
        for work, subject, target, command in (
            *(("SGEMM", ours, target, "./sgemm 1024") for target in targets),
            ("rocBLAS's tests", tests, targets[0], sample),
        ):
            sides = (
                partial(_cpu_seconds, services, library, subject, target, folder, command)
                for library in (None, unchecked)
            )
            checked, baseline = medians(3 if subject is ours else 1, *sides)
            yield Figure(f"{work} for {target}", checked, "without the check", baseline)
