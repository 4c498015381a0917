"""The smoke test: every workload on every target."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocsmith.check import self_test
from rocsmith.check.workloads import cpu, gemm, hardware, problems
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS, find_modes, run_case
from rocsmith.check.workloads.numerics import Computation
from rocsmith.check.workloads.scheduling import run_each
from rocsmith.check.workloads.workarounds import workaround_for
from rocsmith.device.testbed import Testbed, Testbeds
from rocsmith.results.cases import Case, joined
from rocsmith.results.verdict import Device, Observed
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm, Workload
from rocsmith.subjects.subject import Subject

_ONLY_THE_RUNTIME = (
    "Only the HIP runtime was started, and its copies and fills tested. The subject has no MIOpen, "
    "rocBLAS or hipBLASLt. `rocsmith run` checks a program's own kernels."
)


def smoke(
    testbeds: Testbeds,
    subject: Subject,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    *,
    device: Device = "virtual",
    kernel_db: bool = True,
    timeout: float = TIMEOUT_SECONDS,
) -> tuple[Case, ...]:
    """Run each workload on each target. Without `kernel_db`, every kernel must compile."""
    if not workloads:
        return ()
    with testbeds.cache.scratch() as compiled:
        # Workloads have kernels in common. This cache starts empty and is below MIOpen, so the
        # subject still compiles each kernel once, and each case still counts its own.
        if not subject.compiler_cache:
            subject = replace(subject, compiler_cache=compiled)
        beds = {str(t): testbeds.on(device, subject, t) for t in targets}
        failures = dict(
            zip(beds, testbeds.pool.map(self_test.start_failure, beds.values()), strict=True)
        )

        workarounds = {
            name: workaround_for(beds[name], failure)
            for name, failure in failures.items()
            if failure and device in {"cpu", "auto"}
        }

        def run(target: Target, workload: Workload) -> Case:
            bed = beds[str(target)]
            bed = bed if kernel_db else bed.without_kernel_db()
            if workaround := workarounds.get(str(target)):
                bed = bed.setting(workaround.variables)
                return workaround.failing(_case(bed, workload, device, timeout))
            if failure := failures[str(target)]:
                return failure.case(workload.name, target)
            return _case(bed, workload, device, timeout)

        cases = run_each(testbeds.pool, run, targets, workloads)
    return tuple(cases if kernel_db else map(_with_no_kernel_db, cases))


def _case(bed: Testbed, workload: Workload, device: Device, timeout: float) -> Case:
    subject, target = bed.subject, bed.target
    if not find_modes(subject, target, workload):
        return _not_run(workload, target, f"The subject has no {_library_of(workload)}.")
    if isinstance(workload, Gemm):
        workload = gemm.narrowed(subject, target, workload)
    if device == "virtual":
        return run_case(bed, workload, timeout)
    if device == "auto":
        return _as_far_as_is_cheap(bed, workload, timeout).observing(is_automatic=True)
    return _computed(bed, workload, timeout)


def _computed(bed: Testbed, workload: Workload, timeout: float) -> Case:
    def compute(work: Workload) -> Case:
        job = Computation(bed.target, work.name, work, timeout)
        return cpu.execute(job, bed) if bed.virtual_gpu else hardware.measure(job, bed)

    if isinstance(workload, Gemm):
        return gemm.through_each_library(bed.subject, bed.target, workload, compute)
    return compute(workload)


def _as_far_as_is_cheap(bed: Testbed, workload: Workload, timeout: float) -> Case:
    """Only the virtual GPU tries each way of choosing a solver, so that run comes first."""
    launched = run_case(bed, workload, timeout)
    if launched.status != "pass":
        return launched
    if why := problems.no_reference(workload, cpu.MOST_PRODUCTS):
        return launched.noting(f"{why}.", cpu.ONLY_LAUNCHED)
    if obstacle := bed.interpreters.obstacle:
        return launched.noting(obstacle, cpu.ONLY_LAUNCHED)
    computed = _computed(bed.with_gpu(budget=cpu.BUDGET), workload, timeout)
    if computed.status == "not-run":
        return launched.noting(computed.observed.obstacle, cpu.ONLY_LAUNCHED)
    return joined([launched, computed])


def runnable(subject: Subject, workloads: Iterable[Workload]) -> tuple[Workload, ...]:
    """Return the workloads whose library the subject has."""
    return tuple(
        each
        for each in workloads
        if any(
            subject.library(f"lib{n}")
            for n in (each.through if isinstance(each, Gemm) else ["MIOpen"])
        )
    )


def runtime_case(bed: Testbed) -> Case:
    """The case of a subject that has no library for any workload: its runtime must start."""
    if failure := self_test.start_failure(bed):
        return failure.case("hip-runtime", bed.target)
    return Case(
        "hip-runtime",
        bed.target.name,
        Observed(
            completed=True,
            needs_launch=False,
            used_subject=bed.subject.is_own(str(bed.subject.hip_runtime)),
            notes=(_ONLY_THE_RUNTIME,),
        ),
        device=str(bed.target),
        libraries=(str(bed.subject.hip_runtime),),
    )


def _library_of(workload: Workload) -> str:
    return " or ".join(workload.through) if isinstance(workload, Gemm) else "MIOpen"


def _not_run(workload: Workload, target: Target, reason: str) -> Case:
    return Case(workload.name, target.name, Observed(obstacle=reason), device=str(target))


def _with_no_kernel_db(case: Case) -> Case:
    findings = tuple(each for each in case.findings if each.code != "system-db-missing")
    return replace(case, kernel_db=False, findings=findings)


def default_workloads(device: Device) -> str:
    return "numerics" if device in {"cpu", "gpu"} else "default"
