"""The smoke test: every workload on every target."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocsmith.check.running import self_test
from rocsmith.check.running.other_cards import compared_with_alone
from rocsmith.check.workloads import cpu, hardware, problems
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS, run_case, without_kernel_db
from rocsmith.check.workloads.numerics import Computation
from rocsmith.check.workloads.scheduling import run_each
from rocsmith.check.workloads.workarounds import workaround_for
from rocsmith.device.testbed import Testbed, Testbeds
from rocsmith.libraries import registry
from rocsmith.results.cases import Case, joined
from rocsmith.results.verdict import Device, Observed
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm, Workload
from rocsmith.subjects.subject import Subject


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
        # Workloads have kernels in common, so they share comgr's cache. It starts empty and the
        # libraries do not see it, so each kernel is still compiled once and counted in each case.
        # It hides no missing file: the compiler still loads, and the preprocessor is never cached.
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
            def alone() -> Case:
                (case,) = smoke(
                    testbeds.behind(()),
                    subject,
                    [target],
                    [workload],
                    device=device,
                    kernel_db=kernel_db,
                    timeout=timeout,
                )
                return case

            return compared_with_alone(on_the_machine(target, workload), testbeds.beside, alone)

        def on_the_machine(target: Target, workload: Workload) -> Case:
            bed = beds[str(target)]
            bed = bed if kernel_db else without_kernel_db(bed)
            if workaround := workarounds.get(str(target)):
                bed = bed.setting(workaround.variables)
                return workaround.failing(_case(bed, workload, device, timeout))
            if failure := failures[str(target)]:
                return failure.case(workload.name, target)
            return _case(bed, workload, device, timeout)

        cases = run_each(testbeds.pool, run, targets, workloads)
    return tuple(cases if kernel_db else map(_with_no_kernel_db, cases))


def _case(bed: Testbed, workload: Workload, device: Device, timeout: float) -> Case:
    if not runnable(bed.subject, [workload]):
        return _not_run(workload, bed.target, f"The subject has no {_libraries_of(workload)}.")
    if device == "virtual":
        return run_case(bed, workload, timeout)
    if device == "auto":
        return _as_far_as_is_cheap(bed, workload, timeout).observing(is_automatic=True)
    return _computed(bed, workload, timeout)


def _computed(bed: Testbed, workload: Workload, timeout: float) -> Case:
    """Compute a workload through each of its libraries, and return one case for all."""
    cases = []
    for library in registry.chosen_for(bed.subject, bed.target, workload):
        job = Computation(bed.target, workload.name, workload, library=library, timeout=timeout)
        cases.append(cpu.execute(job, bed) if bed.virtual_gpu else hardware.measure(job, bed))
    return joined(cases)


def _as_far_as_is_cheap(bed: Testbed, workload: Workload, timeout: float) -> Case:
    """Launch a workload in every mode, and then compute it too if that fits the budget."""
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
    """Return the workloads for which the subject has a library."""
    installed = registry.installed_in(subject)
    return tuple(
        workload for workload in workloads if any(library.runs(workload) for library in installed)
    )


def runtime_case(bed: Testbed) -> Case:
    """Return the case of a subject with no library for any workload: its runtime must start."""
    if failure := self_test.start_failure(bed):
        return failure.case("hip-runtime", bed.target)
    runtime = str(registry.hip_runtime(bed.subject))
    *others, last = (library.name for library in registry.LIBRARIES)
    note = (
        "Only the HIP runtime was started, and its copies and fills tested. The subject has no "
        f"{', '.join(others)} or {last}. `rocsmith run` checks a program's own kernels."
    )
    return Case(
        "hip-runtime",
        bed.target.name,
        Observed(
            completed=True,
            needs_launch=False,
            used_subject=bed.subject.is_own(runtime),
            notes=(note,),
        ),
        device=str(bed.target),
        libraries=(runtime,),
    )


def _libraries_of(workload: Workload) -> str:
    """Name a workload's libraries. A GEMM's are spelt as its key `through` has them."""
    if isinstance(workload, Gemm):
        return " or ".join(workload.through)
    return " or ".join(library.name for library in registry.meant_for(workload))


def _not_run(workload: Workload, target: Target, reason: str) -> Case:
    return Case(workload.name, target.name, Observed(obstacle=reason), device=str(target))


def _with_no_kernel_db(case: Case) -> Case:
    findings = tuple(found for found in case.findings if found.code != "system-db-missing")
    return replace(case, kernel_db=False, findings=findings)


def default_workloads(device: Device) -> str:
    return "numerics" if device in {"cpu", "gpu"} else "default"
