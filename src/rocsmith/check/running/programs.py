"""Running any program on a testbed: for `run`, `precompile`, and recipe and image tests."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.running import self_test
from rocsmith.check.running.diagnosis import Run, diagnose, ending, missing_command, unmodelled
from rocsmith.check.running.suites import completing, junit
from rocsmith.check.running.suites.blame import Blame
from rocsmith.check.running.suites.collecting import Suite
from rocsmith.check.running.suites.following import Follower
from rocsmith.check.workloads import cpu, hardware
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS, case_of
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, errors_in, finding, ranked
from rocsmith.formats.tree import remove
from rocsmith.libraries import registry
from rocsmith.results.cases import Case, KernelUse
from rocsmith.results.rows import Row
from rocsmith.results.verdict import Device
from rocsmith.subjects import working_folder
from rocsmith.subjects.sandbox import PATH
from rocsmith.subjects.subject import prefix_of

OUT = "/tmp/out"
_WAITS = (
    " No kernel computes on the virtual GPU, so a program that waits for a kernel's result waits "
    "for ever. That may be why."
)


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]
    name: str = ""
    """The name of the program's case. The default is the command's name."""
    launches: bool = True
    """Whether the program must launch a kernel."""
    folder: Path | None = None
    """The user's folder, which the program sees as its working folder."""
    timeout: float | None = None
    """For the whole run. Without one, TIMEOUT_SECONDS start again whenever a test ends."""
    binds: tuple[tuple[Path, str], ...] = ()
    """(host folder, path in the sandbox) pairs, which are mounted over what is there."""

    @property
    def title(self) -> str:
        """The case's name, which is also that of its log file."""
        name = self.name or posixpath.basename(self.command[0])
        return re.sub(r"^\.+$|[^\w.+-]", "_", name)[:100] or "program"


def run_program(
    bed: Testbed, program: Program, device: Device = "virtual", out: Path | None = None
) -> Case:
    """Run a program on the device's testbed. It finds the folder `out` as $ROCSMITH_OUT."""
    with progress.step(f"{bed.target} {program.title}"):
        failure = self_test.start_failure(bed)
        if device == "auto":
            return _as_far_as_is_cheap(bed, program, out, failure).observing(is_automatic=True)
        bed = bed.with_gpu(level=Level.EXECUTE) if device == "cpu" else bed
        with _run(bed, program, out, failure) as (suite, complete):
            complete()
            return _judged(bed, program, suite, failure)


def _as_far_as_is_cheap(
    bed: Testbed, program: Program, out: Path | None, failure: self_test.StartFailure | None
) -> Case:
    """Execute within the budget. If that gives up, start again and only launch the kernels."""
    if not (obstacle := bed.interpreters.obstacle):
        executing = bed.with_gpu(level=Level.EXECUTE, budget=cpu.BUDGET)
        with _run(executing, program, out, failure) as (suite, complete):
            case, seen = _judged(executing, program, suite, failure), suite.run.trace
            gave_up = seen.is_over_budget or seen.skipped or _out_of_time(suite)
            if case.status == "fail" or not gave_up:
                complete()
                return _judged(executing, program, suite, failure) if suite.journals else case
        obstacle = case.observed.obstacle
        for written in out.iterdir() if out else ():
            remove(written)
    with _run(bed, program, out, failure, excuses_zeros=True) as (suite, complete):
        complete()
        case = _judged(bed, program, suite, failure).noting(obstacle, cpu.ONLY_LAUNCHED)
    return _excusing_uncomputed(case, suite.run)


def _excusing_uncomputed(case: Case, run: Run) -> Case:
    """Turn a failure into not-run if results that no kernel has computed could explain it."""
    excused = {run.trace.faults[key] for key in run.trace.from_zeros}
    kept = [found for found in case.findings if found.code != "crashed" and found not in excused]
    has_failed_test = any(test.status == "fail" for test in case.tests)
    if case.status != "fail" or errors_in(kept) or has_failed_test or not case.launches:
        return case
    said = ending(run.finished) if run.finished.status != 0 else "It launched an empty grid."
    obstacle = f"{said} Results that were not computed could explain that. Use --device cpu."
    return replace(case, findings=tuple(kept)).observing(obstacle=obstacle)


@contextmanager
def _run(
    bed: Testbed,
    program: Program,
    out: Path | None,
    failure: self_test.StartFailure | None,
    *,
    excuses_zeros: bool = False,
) -> Iterator[tuple[Suite, Callable[[], None]]]:
    """Run a program. Yield its tests, and a function that completes them if this run is kept."""
    with ExitStack() as held:

        def scratch() -> Path:
            return held.enter_context(bed.cache.scratch())

        out = out or scratch()
        bed = _prepared(bed).bind(out, OUT, writable=True)
        cwd = "/tmp"
        if program.folder:
            shown = working_folder.shown(bed.sandbox, program.folder, scratch())
            bed, cwd = replace(bed, sandbox=shown), working_folder.WORKING_FOLDER
        for host, inside in program.binds:
            bed = bed.bind(host, inside)
        show = functools.partial(progress.listener().status, f"{bed.target} {program.title}")
        follower = Follower(scratch(), show, limit_is_per_test=program.timeout is None)
        done, seen = follower.attached_to(bed).run(
            program.command, timeout=program.timeout or TIMEOUT_SECONDS, cwd=cwd, output=follower
        )
        if done.status == 1 and done.output.startswith("bwrap: execvp"):
            raise _cannot_start(bed, program, done.output)
        runtime = registry.hip_runtime(bed.subject)
        self_test.check_runtimes(bed, seen, tested=[runtime] if runtime and not failure else [])
        follower.catch_up()
        completing.add_reports(follower.journals.values())
        blame = Blame(follower.journals, seen)
        blame.name_tests(excuses_zeros=excuses_zeros)
        suite = Suite(
            run=Run(f"{program.title} on {bed.target}", done, seen),
            journals=follower.journals,
            files=list(junit.files_in(out)),
            blame=blame,
            was_advancing=follower.was_advancing,
        )

        def complete() -> None:
            completing.list_the_rest(bed.bind(scratch(), OUT, writable=True), suite.shown)
            completing.keep_reports(suite.unreported, out)

        yield suite, complete


def _prepared(bed: Testbed) -> Testbed:
    """Give the program a PATH, and switch the libraries' logs on."""
    prefixes = map(prefix_of, bed.subject.own_folders)
    own = [
        f"{prefix}/bin"
        for prefix in dict.fromkeys(prefixes)
        if prefix not in {"/usr", "/usr/local"}
    ]
    path = ":".join([*own, "/usr/local/sbin", "/usr/local/bin", PATH])
    bed = bed.setting({"PATH": bed.sandbox.environment.get("PATH", path), "ROCSMITH_OUT": OUT})
    for library in registry.LIBRARIES:
        bed = bed.setting({**library.log.for_programs, **bed.sandbox.environment})
        bed = bed.forcing(library.log.forced)
    return bed


def _cannot_start(bed: Testbed, program: Program, output: str) -> UsageError:
    cause = output.strip().rpartition(": ")[2]
    return UsageError(
        f'Cannot run "{program.command[0]}" in {bed.subject.name}: {cause}.',
        fix=f"The subject's PATH is {bed.sandbox.environment['PATH']}. Write ./NAME for a program "
        "in the current folder. A script needs its interpreter in the subject.",
    )


def _judged(
    bed: Testbed, program: Program, suite: Suite, failure: self_test.StartFailure | None
) -> Case:
    target, run, seen, tests = bed.target, suite.run, suite.run.trace, suite.rows()
    unfinished = unmodelled(run) or _out_of_time(suite)
    computed = not bed.virtual_gpu or (bed.executes and not unfinished)
    symptom = None if unfinished else _symptom(bed, run)
    is_idle = program.launches and not seen.launches and not unfinished
    found = diagnose(run, target, symptom, computed=computed, seems_sound=not (symptom or is_idle))
    if failure and not seen.launches and (program.launches or seen.runtimes):
        found = [*failure.findings, *(fault for fault in found if fault.code != "crashed")]
    found = _with_failed_tests(found, suite, tests, target.name)
    if is_idle:
        found += _launched_nothing(run, found, target.name)
    if not bed.virtual_gpu:
        hardware.check_card(run, target)
    case = case_of(program.title, target, [run], found, obstacle=unfinished or suite.obstacle)
    launched = (KernelUse(name, "launched", count) for name, count in seen.launches.items())
    case = replace(
        case,
        is_program=True,
        tests=tests,
        exit_status=run.finished.status,
        compiled=tuple(seen.compiles),
        kernels=case.kernels or tuple(launched),
    )
    # The files that a program uses are only partly seen until it opens the GPU.
    used_subject = seen.used_subject or not (program.launches or seen.runtimes)
    return case.observing(needs_launch=program.launches, used_subject=used_subject).noting(
        suite.note
    )


def _with_failed_tests(
    found: list[Finding], suite: Suite, tests: Sequence[Row], target: str
) -> list[Finding]:
    """Name the test that crashed, and report the failed tests that no other finding explains."""
    status, cut = suite.run.finished.status, suite.cut_short
    crash = next((fault for fault in found if fault.code == "crashed"), None)
    others = [fault for fault in found if fault is not crash]
    explained = {entry.name for entry in suite.blame.errors}
    if crash and cut and status != 0:
        crash = finding("crashed", f"{crash.detail} The test was {cut[-1]}.", target=target)
        explained.add(cut[-1])
    failed = [test for test in tests if test.status == "fail" and test.name not in explained]
    if failed:
        more = f", and {len(failed) - 1:,} more" if failed[1:] else ""
        others.append(finding("test-failed", f"It is {failed[0].name}{more}.", target=target))
        # An exit status, unlike a signal or a time-out, only repeats that tests have failed.
        if status and status < 128 and not cut:
            crash = None
    return [*others, crash] if crash else others


def _out_of_time(suite: Suite) -> str:
    ran_out = suite.run.finished.status is None or suite.timed_out_in_a_kernel
    if ran_out and (kernel := suite.run.trace.still_executing):
        return f"Time ran out while the CPU executed {kernel.name[:100]}."
    return ""


def _symptom(bed: Testbed, run: Run) -> Finding | None:
    status, seen, name = run.finished.status, run.trace, bed.target.name
    if status == 0:
        return None
    if status is not None and (missing := _missing_command(run, name)):
        return missing
    detail = ending(run.finished)
    if status is not None and seen.out_of_memory:
        detail = f"The card had no room for {seen.out_of_memory:,} bytes. {detail}"
        return finding("out-of-memory", detail, target=name)
    computes = bed.executes or not bed.virtual_gpu
    if status is None and not computes:
        detail += _WAITS
    elif seen.died_launching:
        detail += (
            f" It was launching its first kernel of {seen.died_launching}. HIP 7.2 crashes there "
            "if that file has no code for the target."
        )
    elif seen.launches and not computes:
        detail += " No kernel computes on the virtual GPU, so a check of results fails."
    return finding("crashed", detail, target=name)


def _missing_command(run: Run, target: str) -> Finding | None:
    if not (command := missing_command(run.finished)):
        return None
    return finding("command-not-found", f'The subject has no "{command}".', target=target)


def _launched_nothing(run: Run, found: Sequence[Finding], target: str) -> Sequence[Finding]:
    """Explain why a program launched no kernel, unless it failed for a known cause."""
    if run.finished.status != 0 and errors_in(found) - {"crashed"}:
        return []
    seen = run.trace
    if not seen.runtimes and (missing := _missing_command(run, target)):
        return [missing]
    if seen.runtimes and seen.device:
        detail = f"The program found the {seen.device}, but launched no kernel."
    elif seen.runtimes:
        detail = "The program started the HIP runtime, but used no device."
    elif any("libamdhip64" in path for path in seen.libraries):
        detail = "The program loaded the HIP runtime, but launched no kernel."
    else:
        detail = "The program never started the HIP runtime."
    return ranked([finding("gpu-backend-not-loaded", detail, target=target)])
