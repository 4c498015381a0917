"""From a run's trace, output and exit status to its findings."""

import functools
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass

from rocsmith.device.cards import require_card
from rocsmith.device.observed import Trace
from rocsmith.device.refusals import MISSING
from rocsmith.findings import Finding, errors_in, finding, in_log, ranked
from rocsmith.findings.signatures import Condition, said_by_rocm, sightings
from rocsmith.libraries.logs import logged_error, without_chatter
from rocsmith.libraries.registry import LIBRARIES
from rocsmith.process import Finished
from rocsmith.spec.targets import Target

OUR_GAP = (
    "That is a gap in rocsmith, and no fault of the subject. Please report it with this message, "
    "the case's log, and the name and version of the ROCm that it ran on."
)
_CRASHES = {128 + signal.SIGSEGV, 128 + signal.SIGBUS}
# How dash, bash, env, make and timeout report a command that does not exist.
_NO_COMMAND = re.compile(
    r"(?:: \d+: (\S+): not found|(\S+): command not found"
    r"|^(?:env: |g?make(?:\[\d+\])?: |\S*sh: (?:line \d+: )?|\w+: failed to run command )"
    r"\W??([\w./+-]+)\W?: No such file or directory)$",
    re.MULTILINE,
)
_LAST_LINES = 3
# A run's home is empty, so a damaged database that looks like the user's is the system's.
_WITH_AN_EMPTY_HOME = {"user-db-unusable": "system-db-unreadable"}


@dataclass(frozen=True)
class Run:
    """One command that has ended."""

    title: str
    finished: Finished
    trace: Trace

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
    what = run.trace.unmodelled or _missing_file(run)
    return f"The virtual GPU does not model {what}. {OUR_GAP}" if what else ""


def _missing_file(run: Run) -> str:
    """Name a file of the driver that a process did not find, if the run then failed at once."""
    has_failed = run.finished.status != 0 and not run.trace.launches
    return f"the file {run.trace.missing_file}" if has_failed and run.trace.missing_file else ""


def too_large(run: Run, target: Target) -> str:
    """Return why the probe could not allocate the workload's own buffers, if it could not."""
    if not ((run.trace.failed_call or "").startswith("hipMalloc") and run.trace.out_of_memory):
        return ""
    memory = require_card(target).memory_gib
    return f"A buffer of {run.trace.out_of_memory:,} bytes does not fit the device's {memory} GiB."


def diagnose(
    run: Run,
    target: Target,
    symptom: Finding | None,
    *,
    computed: bool = False,
    seems_sound: bool = False,
) -> list[Finding]:
    """Return the findings of a run.

    `symptom` shows that the run went wrong, and is reported only if no cause is found. A program's
    complaint about a wrong result counts only if its kernels have `computed`. If the program
    `seems_sound`, errors in its output count only once a ROCm component has reported one.
    """
    compiles = list(_failed_compiles(run, target))
    logged = _logged(run, target, computed=computed)
    if seems_sound and not compiles and not logged_error(run.log) and errors_in(logged):
        of_rocm = _logged(run, target, said_by_rocm(run.trace.libraries), computed=computed)
        if not errors_in(of_rocm):
            logged = [found for found in logged if found.severity != "error"]
    found = [*run.trace.faults.values(), *logged, *compiles]
    if run.finished.status == 0 and (number := run.trace.child_signal):
        detail = f"It died of a signal: {signal.strsignal(number)}."
        found.append(finding("child-crashed", detail, target=target.name))
    named_files = any(code in {MISSING, "target-id-mismatch"} for code, _ in run.trace.faults)
    crashed = run.finished.status in _CRASHES and not errors_in(found)
    if run.trace.explainer and not named_files and (crashed or MISSING in errors_in(logged)):
        found[:0] = run.trace.refusals or run.trace.explainer.fat_binaries(run.trace.libraries)
    if not symptom and (error := logged_error(run.log)):
        detail = f"{error.library.name} went on after an error. {error.quoted}"
        symptom = finding("crashed", detail, target=target.name)
    if symptom and not errors_in(found):
        found += run.trace.refusals or [symptom]
    # jit-failed is only the fallback for a failed compile that has no known cause.
    named = errors_in(found) - {"jit-failed"}
    return [fault for fault in found if not (named and fault.code == "jit-failed")]


def _logged(
    run: Run, target: Target, only: Condition | None = None, *, computed: bool
) -> list[Finding]:
    """Return a finding for each known signature in a run's log."""
    ignored = {"harmless-message"} if computed else {"harmless-message", "wrong-result"}
    found = (
        finding(
            _WITH_AN_EMPTY_HOME.get(code, code), f"The log says: {seen.line}", target=target.name
        )
        for code, seen in sightings(run.log.encode(errors="replace"), only).items()
        if code not in ignored
    )
    return list(ranked(found))


def probe_symptom(run: Run, target: Target) -> Finding | None:
    """Return what shows that a run of the probe went wrong, if anything does."""
    status, seen = run.finished.status, run.trace
    if unmodelled(run) or (status is not None and too_large(run, target)):
        return None
    if status is not None and seen.failed_call:
        error = logged_error(run.log)
        detail = f"{seen.failed_call}. {error.quoted}" if error else f"{seen.failed_call}."
        return finding(_code_for(seen.failed_call), detail, target=target.name)
    if status != 0 or not seen.finished:
        detail = ending(Finished(status, run.log))
    elif idle := [name for name, launched in seen.passes.items() if not launched]:
        detail = f"The {idle[0]} pass launched no kernel."
    else:
        return None
    return finding("crashed", detail, target=target.name)


def _code_for(failed_call: str) -> str:
    for library in LIBRARIES:
        for function, code in library.failed_calls.items():
            if failed_call.startswith(function):
                return code
    return "crashed"


def _failed_compiles(run: Run, target: Target) -> Iterator[Finding]:
    """Report the failed compiles that are not in the log, which a program can switch off."""
    libraries = [library for library in LIBRARIES if library.needs_its_compiles]
    for compiled, messages in run.trace.failed_compiles.items():
        for library in libraries:
            if compiled.by.startswith(library.stem) and compiled.source not in run.log:
                yield from in_log(messages, target=target.name)
                detail = f"{library.name} could not compile {compiled.source}."
                yield finding("jit-failed", detail, target=target.name)
