"""One workload on one target: running it, and saying how it went."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rocsmith import progress
from rocsmith.device import probe
from rocsmith.device.observed import Compile
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, errors_in, ranked
from rocsmith.miopen.log import FIND_SETTINGS, LOGGING
from rocsmith.roots.sandbox import HOME
from rocsmith.smoke.diagnosis import Run, diagnose, probe_symptom, too_large, unmodelled
from rocsmith.spec.targets import OVERRIDE, Target
from rocsmith.spec.workloads import Conv, Workload

Status = Literal["pass", "fail", "limit", "not-run"]

Evidence = Literal["compiled", "executed", "hardware"]
TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class KernelUse:
    name: str
    how: str
    """On the CPU: "executed", "substituted" or "skipped". Otherwise "launched"."""
    launches: int
    substitutions: tuple[str, ...] = ()
    """The intrinsics that the CPU replaced in a kernel that it executed."""
    reason: str = ""


@dataclass(frozen=True)
class Comparison:
    """One result of one solver, beside its reference."""

    stage: str
    """The pass, such as forward."""
    solver: str
    tensor: str
    error: float
    """The error of the worst element, as a multiple of its tolerance."""


@dataclass(frozen=True)
class Case:
    workload: str
    target: str
    status: Status
    evidence: Evidence = "compiled"
    compiles: int = 0
    launches: int = 0
    device: str = ""
    """The target with its features and compute units."""
    kernel_db: bool = True
    """False if the subject's kernel databases were hidden."""
    reason: str = ""
    """Why it was not run or only sampled, or why the failure is a known limit, or a note."""
    sampled: bool = False
    """True if only the memory accesses of some work-groups were checked, and no result."""
    kernels: tuple[KernelUse, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    findings: tuple[Finding, ...] = ()
    log: str = ""
    is_program: bool = False
    """False for a workload. The fields below are for programs."""
    exit_status: int | None = None
    """A program's exit status: None if time ran out, or 128 plus the number of a signal."""
    libraries: tuple[str, ...] = ()
    """The paths of the ROCm libraries that a program loaded, and of its `launchers`."""
    launchers: tuple[str, ...] = ()
    """The paths of the files that launched a program's kernels."""
    compiled: tuple[Compile, ...] = ()
    """The kernels that a program compiled at run time."""


def find_modes(workload: Workload) -> list[str]:
    return list(dict.fromkeys(workload.find)) if isinstance(workload, Conv) else ["default"]


def run_case(bed: Testbed, workload: Workload, timeout: float = TIMEOUT_SECONDS) -> Case:
    """Run a workload in each of its find modes, each in a process of its own.

    The processes share a kernel cache that starts empty, so a kernel counts as one compile.
    They share no find results, which would keep MIOpen from choosing again.
    """
    runs, target = [], bed.target
    with progress.step(f"{target} {workload.name}"), bed.cache.scratch() as cache:
        bed = bed.bind(cache, f"{HOME}/.cache", writable=True).setting(LOGGING)
        for mode in find_modes(workload):
            command = probe.workload_command(bed.subject, workload, mode)
            done, seen = bed.setting(FIND_SETTINGS.get(mode, {})).run(command, timeout=timeout)
            runs.append(Run(f"{workload.name} on {target}, find mode {mode}", done, seen))
    return judge(workload.name, target, runs)


def judge(name: str, target: Target, runs: Sequence[Run]) -> Case:
    """Make a case of some runs of the probe."""
    found = (each for run in runs for each in diagnose(run, target, probe_symptom(run, target)))
    reasons = (unmodelled(run) or too_large(run, target) for run in runs)
    return case_of(name, target, runs, found, next(filter(None, reasons), ""))


def case_of(
    name: str, target: Target, runs: Sequence[Run], found: Iterable[Finding], not_run: str
) -> Case:
    """Keep the first finding of each code. `not_run` says why the runs show nothing, if so."""
    findings = ranked({each.code: each for each in reversed(ranked(found))}.values())
    failed = bool(errors_in(findings))
    return Case(
        name,
        target.name,
        "fail" if failed else "not-run" if not_run else "pass",
        compiles=sum(run.trace.compiles.total() for run in runs),
        launches=sum(run.trace.launches.total() for run in runs),
        device=str(target),
        reason=("" if failed else not_run) or _other_name(target, runs),
        findings=findings,
        log="".join(f"== {run.title}\n{run.finished.output}" for run in runs),
    )


def _other_name(target: Target, runs: Sequence[Run]) -> str:
    names = {run.trace.device.partition(":")[0] for run in runs} - {"", target.name}
    return f"The device runs as {min(names)}, because {OVERRIDE} is set." if names else ""
