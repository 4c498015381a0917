"""The smoke test: every workload on every target."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from rocsmith.device.testbed import Device, Testbeds
from rocsmith.roots.subject import Subject
from rocsmith.smoke import cpu, hardware, self_test
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, run_case
from rocsmith.smoke.numerics import Computation
from rocsmith.smoke.scheduling import run_each
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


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

        def run(target: Target, workload: Workload) -> list[Case]:
            bed = beds[str(target)]
            bed = bed if kernel_db else bed.without_kernel_db()
            if failure := failures[str(target)]:
                return [failure.case(workload.name, target)]
            if device == "virtual":
                return [run_case(bed, workload, timeout)]
            job = Computation(target, workload.name, workload, timeout)
            return cpu.execute(job, bed) if device == "cpu" else [hardware.measure(job, bed)]

        cases = chain.from_iterable(run_each(testbeds.pool, run, targets, workloads))
    return tuple(cases if kernel_db else map(_with_no_kernel_db, cases))


def _with_no_kernel_db(case: Case) -> Case:
    findings = tuple(each for each in case.findings if each.code != "system-db-missing")
    return replace(case, kernel_db=False, findings=findings)


def default_workloads(device: Device) -> str:
    return "default" if device == "virtual" else "numerics"
