"""The smoke test: every workload on every target."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocsmith.device.testbed import Device, Testbed, Testbeds
from rocsmith.roots.subject import Subject
from rocsmith.smoke import cpu, gemm, hardware, self_test
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, find_modes, run_case
from rocsmith.smoke.numerics import Computation
from rocsmith.smoke.scheduling import run_each
from rocsmith.smoke.workarounds import workaround_for
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm, Workload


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
            if failure and device == "cpu"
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

    def compute(work: Workload) -> Case:
        job = Computation(target, work.name, work, timeout)
        return cpu.execute(job, bed) if device == "cpu" else hardware.measure(job, bed)

    if not find_modes(subject, target, workload):
        return _not_run(workload, target, f"The subject has no {_library_of(workload)}.")
    if isinstance(workload, Gemm):
        workload = gemm.narrowed(subject, target, workload)
    if device == "virtual":
        return run_case(bed, workload, timeout)
    if isinstance(workload, Gemm):
        return gemm.through_each_library(subject, target, workload, compute)
    return compute(workload)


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
        "pass",
        device=str(bed.target),
        reason="Only the HIP runtime was started, and its copies and fills tested. The subject "
        "has no MIOpen, rocBLAS or hipBLASLt. `rocsmith run` checks a program's own kernels.",
        libraries=(str(bed.subject.hip_runtime),),
    )


def _library_of(workload: Workload) -> str:
    return " or ".join(workload.through) if isinstance(workload, Gemm) else "MIOpen"


def _not_run(workload: Workload, target: Target, reason: str) -> Case:
    return Case(workload.name, target.name, "not-run", device=str(target), reason=reason)


def _with_no_kernel_db(case: Case) -> Case:
    findings = tuple(each for each in case.findings if each.code != "system-db-missing")
    return replace(case, kernel_db=False, findings=findings)


def default_workloads(device: Device) -> str:
    return "default" if device == "virtual" else "numerics"
