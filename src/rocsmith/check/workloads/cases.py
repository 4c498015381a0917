"""One workload on one target: running it, and saying how it went."""

from collections.abc import Iterable, Sequence

from rocsmith import progress
from rocsmith.check.diagnosis import Run, diagnose, probe_symptom, too_large, unmodelled
from rocsmith.device import probe
from rocsmith.device.observed import Trace
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, ranked
from rocsmith.hashing import digest
from rocsmith.libraries.miopen import solvers
from rocsmith.libraries.miopen.log import FIND_SETTINGS, LOGGING
from rocsmith.libraries.tensile import TensileFiles
from rocsmith.results.cases import Case, KernelUse
from rocsmith.results.verdict import Observed
from rocsmith.spec.targets import OVERRIDE, Target, advised
from rocsmith.spec.workloads import Conv, Gemm, Workload
from rocsmith.subjects.contents import is_rocm_library
from rocsmith.subjects.sandbox import HOME
from rocsmith.subjects.subject import Subject

TIMEOUT_SECONDS = 600.0


def find_modes(subject: Subject, target: Target, workload: Workload) -> list[str]:
    """Return the ways to run a workload. There are none if the subject lacks its library."""
    if not isinstance(workload, Gemm):
        modes = workload.find if isinstance(workload, Conv) else ["default"]
        return list(dict.fromkeys(modes)) if subject.found_miopen else []
    paths = {name: path for name in workload.through if (path := subject.library(f"lib{name}"))}
    if len(paths) > 1:
        # hipBLASLt supports only some targets by design, and frameworks then use rocBLAS.
        files = TensileFiles.of(subject, subject.loader.open(paths["hipblaslt"]))
        if not (files and subject.served.get(target.name, target.name) in files.mentioned):
            del paths["hipblaslt"]
    return list(paths)


def run_case(bed: Testbed, workload: Workload, timeout: float = TIMEOUT_SECONDS) -> Case:
    """Run a workload in each of its find modes, each in a process of its own.

    The processes share a kernel cache that starts empty, so a kernel counts as one compile.
    They share no find results, which would keep MIOpen from choosing again.
    """
    runs, target = [], bed.target
    with progress.step(f"{target} {workload.name}"), bed.cache.scratch() as cache:
        bed = bed.bind(cache, f"{HOME}/.cache", writable=True).setting(LOGGING)
        for mode in find_modes(bed.subject, target, workload):
            command = probe.workload_command(bed.subject, workload, mode)
            done, seen = bed.setting(FIND_SETTINGS.get(mode, {})).run(command, timeout=timeout)
            way = "through" if isinstance(workload, Gemm) else "find mode"
            runs.append(Run(f"{workload.name} on {target}, {way} {mode}", done, seen))
    return judge(workload.name, target, runs)


def judge(name: str, target: Target, runs: Sequence[Run]) -> Case:
    """Make a case of some runs of the probe."""
    found = (each for run in runs for each in diagnose(run, target, probe_symptom(run, target)))
    reasons = (unmodelled(run) or too_large(run, target) for run in runs)
    return case_of(name, target, runs, found, next(filter(None, reasons), ""))


def case_of(
    name: str, target: Target, runs: Sequence[Run], found: Iterable[Finding], obstacle: str
) -> Case:
    """Keep the first finding of each code. `obstacle` says why the runs show nothing, if so."""
    applied = solvers.applied(run.finished.output for run in runs)
    found = [*found, *solvers.slow(name, target.name, applied)]
    found = [advised(each, target.processor) for each in found]
    findings = ranked({each.code: each for each in reversed(ranked(found))}.values())
    launchers = {p for run in runs for p in run.trace.launchers}
    launched = {(each.name, each.key) for run in runs for each in run.trace.kernels.values()}
    return Case(
        name,
        target.name,
        Observed(
            level=runs[0].trace.level,
            completed=all(run.finished.status == 0 for run in runs),
            used_subject=any(run.trace.used_subject for run in runs),
            obstacle=obstacle,
            notes=tuple(filter(None, [_other_name(target, runs)])),
        ),
        compiles=sum(run.trace.compiles.total() for run in runs),
        launches=sum(run.trace.launches.total() for run in runs),
        device=str(target),
        instructions=runs[0].trace.instructions,
        kernels=_executed(runs[0].trace),
        findings=findings,
        libraries=tuple(
            sorted(
                {p for run in runs for p in run.trace.libraries if is_rocm_library(p)} | launchers
            )
        ),
        launchers=tuple(sorted(launchers)),
        solvers=tuple(sorted(set[str]().union(*applied.values()))),
        machine_code=digest(sorted(launched)) if launched else "",
        log="".join(f"== {run.title}\n{run.finished.output}" for run in runs),
    )


def _executed(seen: Trace) -> tuple[KernelUse, ...]:
    return tuple(
        KernelUse(name, "skipped", count, reason=seen.skipped[name])
        if name in seen.skipped
        else KernelUse(name, "executed", count)
        for name, count in seen.executions.items()
    )


def _other_name(target: Target, runs: Sequence[Run]) -> str:
    if not (names := {run.trace.device.partition(":")[0] for run in runs} - {"", target.name}):
        return ""
    if any(OVERRIDE in each for run in runs for each in run.trace.runtimes.values()):
        return f"The device runs as {min(names)}, because {OVERRIDE} is set."
    return f"The device runs as {min(names)}, whose code serves it."
