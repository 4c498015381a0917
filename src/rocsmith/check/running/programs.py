"""Running any program on a testbed: for `run`, `precompile`, and recipe and image tests."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.running import self_test
from rocsmith.check.running.diagnosis import Run
from rocsmith.check.running.judging import excusing_uncomputed, judged, out_of_time
from rocsmith.check.running.other_cards import compared_with_alone
from rocsmith.check.running.suites import completing, junit
from rocsmith.check.running.suites.blame import Blame
from rocsmith.check.running.suites.collecting import Suite
from rocsmith.check.running.suites.following import Follower
from rocsmith.check.workloads import cpu
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.errors import UsageError
from rocsmith.formats.tree import remove
from rocsmith.libraries import registry
from rocsmith.results.cases import Case
from rocsmith.results.verdict import Device
from rocsmith.subjects import working_folder
from rocsmith.subjects.sandbox import PATH
from rocsmith.subjects.subject import prefix_of

OUT = "/tmp/out"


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
    copies: tuple[tuple[Path, str], ...] = ()
    """Like `binds`, but writable. What is written there is thrown away."""
    cwd: str = "/tmp"
    """The working folder, if there is no `folder`."""

    @property
    def title(self) -> str:
        """The case's name, which is also that of its log file."""
        name = self.name or posixpath.basename(self.command[0])
        return re.sub(r"^\.+$|[^\w.+-]", "_", name)[:100] or "program"


def run_program(
    bed: Testbed, program: Program, device: Device = "virtual", out: Path | None = None
) -> Case:
    """Run a program on the device's testbed. It finds the folder `out` as $ROCSMITH_OUT."""
    case = _case(bed, program, device, out)
    return compared_with_alone(
        case, bed.beside, alone=lambda: _case(bed.with_gpu(beside=()), program, device, None)
    )


def _case(bed: Testbed, program: Program, device: Device, out: Path | None) -> Case:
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
            gave_up = seen.is_over_budget or seen.skipped or out_of_time(suite)
            if case.status == "fail" or not gave_up:
                complete()
                return _judged(executing, program, suite, failure) if suite.journals else case
        obstacle = case.observed.obstacle
        for written in out.iterdir() if out else ():
            remove(written)
    with _run(bed, program, out, failure, excuses_zeros=True) as (suite, complete):
        complete()
        case = _judged(bed, program, suite, failure).noting(obstacle, cpu.ONLY_LAUNCHED)
    return excusing_uncomputed(case, suite.run)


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
        copies, cwd = list(program.copies), program.cwd
        if program.folder:
            copies.append((program.folder, cwd := working_folder.WORKING_FOLDER))
        for host, inside in copies:
            bed = replace(bed, sandbox=working_folder.shown(bed.sandbox, host, scratch(), inside))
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
    for_target = bed.subject.target_programs(bed.target.name)
    path = [*own, *for_target, "/usr/local/sbin", "/usr/local/bin", PATH]
    if given := bed.sandbox.environment.get("PATH"):
        path = [given, *for_target]
    # Debian's `run-tests` scripts work in AUTOPKGTEST_TMP, and some stop if it is not set.
    defaults = {"AUTOPKGTEST_TMP": "/tmp"}
    fixed = {"PATH": ":".join(path), "ROCSMITH_OUT": OUT}
    bed = bed.setting({**defaults, **bed.sandbox.environment, **fixed})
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
    return judged(program.title, bed, suite, failure, must_launch=program.launches)
