"""One workload on one target: running it, and saying how it went."""

import functools
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rocsmith import progress
from rocsmith.device import trace, virtual
from rocsmith.errors import MachineError
from rocsmith.findings import Finding, catalogue, finding, in_log, ranked
from rocsmith.process import Finished
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import HOME, Sandbox
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Conv, Workload

Status = Literal["pass", "fail", "limit", "not-run"]

Evidence = Literal["compiled", "executed", "hardware"]
TIMEOUT_SECONDS = 600.0
FIND_SETTINGS = {"normal": {"MIOPEN_FIND_MODE": "NORMAL"}}
# A missing model is logged at this level only.
LOGGING = {"MIOPEN_LOG_LEVEL": "6"}
# Find goes on after a solver fails, so the run succeeds and only the log tells.
_LOGGED_ERROR = re.compile(r"^MIOpen(?:\(\w+\))?:? (?:Error|Fatal)\b.*", re.MULTILINE)
_SOLVER = re.compile(
    r"^probe: solver (\d+)\n(?:(?!probe: ).*\n)*?.*solver_id = ([\w<>-]+)", re.MULTILINE
)
_CHATTER = re.compile(r"^MIOpen\(\w+\): Info2? (?!.*(?:\.model|Exception|Error)).*\n", re.MULTILINE)


@dataclass(frozen=True)
class KernelUse:
    name: str
    how: str
    """"executed", "substituted" or "skipped"."""
    launches: int
    substitutions: tuple[str, ...] = ()
    """What the CPU stood in for, inside a kernel that was executed."""
    reason: str = ""


@dataclass(frozen=True)
class Comparison:
    """One result of one solver, beside its reference."""

    stage: str
    """The pass."""
    solver: str
    tensor: str
    error: float
    """That of the worst element, in tolerances."""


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
    """Why it was not run or only sampled, or why the failure is a known limit."""
    sampled: bool = False
    """True if only the memory accesses of some work-groups were checked, and no result."""
    kernels: tuple[KernelUse, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    findings: tuple[Finding, ...] = ()
    log: str = ""


@dataclass(frozen=True)
class Run:
    """One process of the probe."""

    title: str
    finished: Finished
    trace: trace.Trace

    @functools.cached_property
    def solvers(self) -> dict[int, str]:
        """The name of each solver that was asked for by its number."""
        return {int(number): name for number, name in _SOLVER.findall(self.finished.output)}


def run_probe(
    sandbox: Sandbox, command: Sequence[str], target: Target, folder: Path, timeout: float
) -> tuple[Finished, trace.Trace]:
    """Run a command with the trace on. `folder` takes the trace, and must be new."""
    folder.mkdir()
    traced = sandbox.bind(folder, "/tmp/trace", writable=True)
    done = traced.setting({"ROCSMITH_TRACE": "/tmp/trace/events"}).run(command, timeout=timeout)
    seen = trace.read(folder / "events", target)
    if seen.unimplemented:
        raise MachineError(
            f"The subject calls {seen.unimplemented}, which the virtual device does not implement.",
            fix="This is a gap in rocsmith and no fault of the subject. Please report it.",
        )
    return done, seen


def find_modes(workload: Workload) -> list[str]:
    return list(dict.fromkeys(workload.find)) if isinstance(workload, Conv) else ["default"]


def run_case(
    machine: Machine,
    subject: Subject,
    sandbox: Sandbox,
    target: Target,
    workload: Workload,
    timeout: float = TIMEOUT_SECONDS,
) -> Case:
    """Run a workload in each of its find modes, each in a process of its own.

    The processes share a kernel cache that starts empty, so a kernel counts as one compile.
    They share no find results, which would keep MIOpen from choosing again.
    """
    runs = []
    with progress.step(f"{target} {workload.name}"), machine.scratch() as scratch:
        (scratch / "cache").mkdir()
        sandbox = sandbox.bind(scratch / "cache", f"{HOME}/.cache", writable=True).setting(LOGGING)
        for mode in find_modes(workload):
            command = virtual.probe_command(subject, workload, mode)
            configured = sandbox.setting(FIND_SETTINGS.get(mode, {}))
            done, seen = run_probe(configured, command, target, scratch / mode, timeout)
            runs.append(Run(f"{workload.name} on {target}, find mode {mode}", done, seen))
    return judge(workload.name, target, runs)


def judge(name: str, target: Target, runs: Sequence[Run]) -> Case:
    found = (each for run in runs for each in diagnose(run, target))
    findings = ranked({each.code: each for each in reversed(ranked(found))}.values())
    failed = bool(_errors(findings))
    reason = "" if failed else next(filter(None, (too_large(run, target) for run in runs)), "")
    return Case(
        name,
        target.name,
        "fail" if failed else "not-run" if reason else "pass",
        compiles=sum(run.trace.compiles for run in runs),
        launches=sum(sum(run.trace.launches.values()) for run in runs),
        device=str(target),
        reason=reason,
        findings=findings,
        log="".join(f"== {run.title}\n{run.finished.output}" for run in runs),
    )


def too_large(run: Run, target: Target) -> str:
    """Why the probe could not allocate the workload's own buffers, if it could not."""
    if not ((run.trace.failed_call or "").startswith("hipMalloc") and run.trace.out_of_memory):
        return ""
    memory = virtual.require_card(target).memory_gib
    return f"A buffer of {run.trace.out_of_memory:,} bytes does not fit the device's {memory} GiB."


def diagnose(run: Run, target: Target) -> list[Finding]:
    log = _CHATTER.sub("", run.finished.output)
    logged = (each for each in in_log(log, target=target.name) if each.code != "harmless-message")
    found = [*run.trace.faults.values(), *map(_with_an_empty_home, logged)]
    if symptom := _symptom(run, log, target):
        found += run.trace.refusals[-1:] if not _errors(found) else []
        if not _errors(found):
            found.append(finding("crashed", symptom, target=target.name))
    # jit-failed only says that there is no better name for it.
    named = _errors(found) - {"jit-failed"}
    return [each for each in found if not (named and each.code == "jit-failed")]


def _with_an_empty_home(found: Finding) -> Finding:
    """The user has no database here, so a damaged one is the system's."""
    if found.code != "user-db-unusable":
        return found
    detail = found.message.removeprefix(catalogue()[found.code].cause).strip()
    return finding("system-db-unreadable", detail, target=found.target)


def _errors(findings: Sequence[Finding]) -> set[str]:
    return {each.code for each in findings if each.severity == "error"}


def _symptom(run: Run, log: str, target: Target) -> str | None:
    """What shows that a run went wrong, if anything does."""
    status, seen = run.finished.status, run.trace
    # An error with a harmless signature has been reported as that.
    lines = (match[0] for match in _LOGGED_ERROR.finditer(log))
    logged = next((line for line in lines if not in_log(line) or _errors(in_log(line))), None)
    said = f" The log says: {logged[:300]}" if logged else ""
    if status is None:
        return "It ran out of time."
    if too_large(run, target):
        return None
    if seen.failed_call:
        return f"{seen.failed_call}.{said}"
    if status - 128 in signal.valid_signals():
        return f"It died of a signal: {signal.strsignal(status - 128)}.{said}"
    if status or not seen.finished:
        return f"It ended with status {status}: {' '.join(log.splitlines()[-1:])[:300]}"
    if idle := [name for name, count in seen.launches.items() if not count]:
        return f"The {idle[0]} pass launched no kernel." if idle[0] else "It launched no kernel."
    return f"MIOpen went on after an error.{said}" if logged else None
