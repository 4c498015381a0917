"""From a run's trace, output and exit status to its findings."""

import functools
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass

from rocsmith.device import virtual
from rocsmith.device.observed import Trace
from rocsmith.device.refusals import MISSING
from rocsmith.findings import Finding, catalogue, errors_in, finding, in_log
from rocsmith.findings.signatures import Condition, said_by_rocm
from rocsmith.libraries.miopen.log import logged_error, solvers_in, without_chatter
from rocsmith.process import Finished
from rocsmith.spec.targets import Target

_CRASHES = {128 + signal.SIGSEGV, 128 + signal.SIGBUS}
# As dash, bash, env, make and timeout say it.
_NO_COMMAND = re.compile(
    r"(?:: \d+: (\S+): not found|(\S+): command not found"
    r"|^(?:env: |g?make(?:\[\d+\])?: |\S*sh: (?:line \d+: )?|\w+: failed to run command )"
    r"\W??([\w./+-]+)\W?: No such file or directory)$",
    re.MULTILINE,
)
_LAST_LINES = 3


@dataclass(frozen=True)
class Run:
    """One command that has ended."""

    title: str
    finished: Finished
    trace: Trace

    @functools.cached_property
    def solvers(self) -> dict[int, str]:
        return solvers_in(self.finished.output)

    @functools.cached_property
    def log(self) -> str:
        return without_chatter(self.finished.output)


def ending(done: Finished) -> str:
    """Say how a command that failed came to its end."""
    last = next(filter(str.strip, reversed(done.output[-4000:].splitlines())), "")[:300]
    said = f" Its last line is: {last}" if last else ""
    if done.status is None:
        return "The process ran out of time."
    if done.status - 128 in signal.valid_signals():
        return f"The process died of a signal: {signal.strsignal(done.status - 128)}.{said}"
    return f"The process ended with status {done.status}.{said}"


def missing_command(done: Finished) -> str:
    """Return the command whose absence the output ends with, if it does."""
    found = _NO_COMMAND.search("\n".join(done.output[-4000:].splitlines()[-_LAST_LINES:]))
    return "".join(found.groups("")) if found else ""


def unmodelled(run: Run) -> str:
    """Return why the virtual GPU could not serve a run, if it could not."""
    if run.trace.is_over_budget:
        return "Its kernels have more instructions than are executed by default."
    what = run.trace.unmodelled
    return f"The virtual GPU does not model {what}." if what else ""


def too_large(run: Run, target: Target) -> str:
    """Return why the probe could not allocate the workload's own buffers, if it could not."""
    if not ((run.trace.failed_call or "").startswith("hipMalloc") and run.trace.out_of_memory):
        return ""
    memory = virtual.require_card(target).memory_gib
    return f"A buffer of {run.trace.out_of_memory:,} bytes does not fit the device's {memory} GiB."


def diagnose(
    run: Run,
    target: Target,
    symptom: Finding | None,
    *,
    computed: bool = False,
    seems_sound: bool = False,
) -> list[Finding]:
    """`symptom` shows that the run went wrong. It is reported only if no cause is found.

    Unless every kernel has `computed`, a program's complaint of a wrong result means nothing.
    If a program `seems_sound`, its output counts only once a ROCm component has reported an error.
    """
    compiles = list(_failed_compiles(run, target))
    logged = _logged(run, target, computed=computed)
    if seems_sound and not compiles and not logged_error(run.log) and errors_in(logged):
        of_rocm = _logged(run, target, said_by_rocm(run.trace.libraries), computed=computed)
        if not errors_in(of_rocm):
            logged = [found for found in logged if found.severity != "error"]
    found = [*run.trace.faults.values(), *map(_with_an_empty_home, logged), *compiles]
    if run.finished.status == 0 and (number := run.trace.child_signal):
        detail = f"It died of a signal: {signal.strsignal(number)}."
        found.append(finding("child-crashed", detail, target=target.name))
    named_files = any(code in {MISSING, "target-id-mismatch"} for code, _ in run.trace.faults)
    crashed = run.finished.status in _CRASHES and not errors_in(found)
    if run.trace.explainer and not named_files and (crashed or MISSING in errors_in(logged)):
        found[:0] = run.trace.refusals or run.trace.explainer.fat_binaries(run.trace.libraries)
    if not symptom and (error := logged_error(run.log)):
        symptom = finding("crashed", f"MIOpen went on after an error.{error}", target=target.name)
    if symptom and not errors_in(found):
        found += run.trace.refusals or [symptom]
    # jit-failed only says that there is no better name for it.
    named = errors_in(found) - {"jit-failed"}
    return [each for each in found if not (named and each.code == "jit-failed")]


def _logged(
    run: Run, target: Target, only: Condition | None = None, *, computed: bool
) -> list[Finding]:
    ignored = {"harmless-message", *(() if computed else ["wrong-result"])}
    shown = in_log(run.log, target=target.name, only=only)
    return [found for found in shown if found.code not in ignored]


def probe_symptom(run: Run, target: Target) -> Finding | None:
    """Return what shows that a run of the probe went wrong, if anything does."""
    status, seen = run.finished.status, run.trace
    if unmodelled(run) or (status is not None and too_large(run, target)):
        return None
    if status is not None and seen.failed_call:
        detail = f"{seen.failed_call}.{logged_error(run.log)}"
        if seen.failed_call.startswith(("rocblas_gemm", "hipblasLtMatmul")):
            return finding("gemm-launch-failed", detail, target=target.name)
    elif status != 0 or not seen.finished:
        detail = ending(Finished(status, run.log))
    elif idle := [name for name, launched in seen.passes.items() if not launched]:
        detail = f"The {idle[0]} pass launched no kernel."
    else:
        return None
    return finding("crashed", detail, target=target.name)


def _failed_compiles(run: Run, target: Target) -> Iterator[Finding]:
    """A program can silence MIOpen's log. Other libraries compile to find out what fails."""
    for compiled, messages in run.trace.failed_compiles.items():
        if compiled.by.startswith("libMIOpen") and compiled.source not in run.log:
            yield from in_log(messages, target=target.name)
            detail = f"MIOpen could not compile {compiled.source}."
            yield finding("jit-failed", detail, target=target.name)


def _with_an_empty_home(found: Finding) -> Finding:
    """The user has no database here, so a damaged one is the system's."""
    if found.code != "user-db-unusable":
        return found
    detail = found.message.removeprefix(catalogue()[found.code].cause).strip()
    return finding("system-db-unreadable", detail, target=found.target)
