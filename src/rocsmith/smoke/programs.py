"""Running any program on a testbed: for `run`, `precompile`, and recipe and image tests."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, errors_in, finding, ranked
from rocsmith.roots import working_folder
from rocsmith.roots.sandbox import PATH
from rocsmith.smoke import hardware, self_test
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, KernelUse, case_of, executed
from rocsmith.smoke.diagnosis import Run, diagnose, ending, unmodelled
from rocsmith.smoke.output import BoundedOutput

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
    timeout: float = TIMEOUT_SECONDS
    binds: tuple[tuple[Path, str], ...] = ()
    """Host folders, each with the path at which it hides another."""

    @property
    def title(self) -> str:
        """The case's name, which is also that of its log file."""
        name = self.name or posixpath.basename(self.command[0])
        return re.sub(r"^\.+$|[^\w.+-]", "_", name)[:100] or "program"


def run_program(
    bed: Testbed, program: Program, *, on_cpu: bool = False, out: Path | None = None
) -> Case:
    """Run a program once. It finds the folder `out` as $ROCSMITH_OUT."""
    cache, target = bed.cache, bed.target
    with progress.step(f"{target} {program.title}"), ExitStack() as held:

        def scratch() -> Path:
            return held.enter_context(cache.scratch())

        failure = self_test.start_failure(bed)
        bed = _prepared(bed).bind(out or scratch(), OUT, writable=True)
        cwd = "/tmp"
        if program.folder:
            shown = working_folder.shown(bed.sandbox, program.folder, scratch())
            bed, cwd = replace(bed, sandbox=shown), working_folder.WORKING_FOLDER
        for host, inside in program.binds:
            bed = bed.bind(host, inside)
        if on_cpu:
            bed = bed.with_gpu(level=Level.EXECUTE)
        done, seen = bed.run(
            program.command, timeout=program.timeout, cwd=cwd, output=BoundedOutput()
        )
        if done.status == 1 and done.output.startswith("bwrap: execvp"):
            raise _cannot_start(bed, program, done.output)
        tested = [bed.subject.hip_runtime] if bed.subject.hip_runtime and not failure else []
        self_test.check_runtimes(bed, seen, tested)
        return _judged(bed, program, Run(f"{program.title} on {target}", done, seen), failure)


def _prepared(bed: Testbed) -> Testbed:
    """Give the program a PATH, and have MIOpen log each workload as a MIOpenDriver command."""
    prefixes = (re.sub(r"/lib(64|/x86_64-linux-gnu)?$", "", f) for f in bed.subject.own_folders)
    own = [f"{each}/bin" for each in dict.fromkeys(prefixes) if each not in {"/usr", "/usr/local"}]
    path = ":".join([*own, "/usr/local/sbin", "/usr/local/bin", PATH])
    bed = bed.setting({"PATH": bed.sandbox.environment.get("PATH", path), "ROCSMITH_OUT": OUT})
    # At this level MIOpen names the solvers that apply.
    bed = bed.setting({"MIOPEN_LOG_LEVEL": bed.sandbox.environment.get("MIOPEN_LOG_LEVEL", "5")})
    return bed.forcing({"MIOPEN_ENABLE_LOGGING_CMD": "1"})


def _cannot_start(bed: Testbed, program: Program, output: str) -> UsageError:
    cause = output.strip().rpartition(": ")[2]
    return UsageError(
        f'Cannot run "{program.command[0]}" in {bed.subject.name}: {cause}.',
        fix=f"The subject's PATH is {bed.sandbox.environment['PATH']}. Write ./NAME for a program "
        "in the current folder. A script needs its interpreter in the subject.",
    )


def _judged(
    bed: Testbed, program: Program, run: Run, failure: self_test.StartFailure | None
) -> Case:
    target, seen = bed.target, run.trace
    unfinished = unmodelled(run) or _out_of_time(run)
    computed = not bed.virtual_gpu or (bed.executes and not unfinished)
    found = diagnose(run, target, None if unfinished else _symptom(bed, run), computed=computed)
    if failure and not seen.launches and (program.launches or seen.runtimes):
        found = [*failure.findings, *(each for each in found if each.code != "crashed")]
    if program.launches and not seen.launches and not unfinished:
        found += _launched_nothing(run, found, target.name)
    case = replace(
        case_of(program.title, target, [run], found, unfinished),
        is_program=True,
        exit_status=run.finished.status,
        compiled=tuple(seen.compiles),
        kernels=tuple(KernelUse(name, "launched", count) for name, count in seen.launches.items()),
    )
    if not bed.virtual_gpu:
        hardware.check_card(run, target)
        return replace(case, evidence="hardware")
    if not bed.executes:
        return case
    # A program that is to launch nothing has passed at the level that was asked for.
    return executed(replace(case, evidence="executed") if case.status == "pass" else case, seen)


def _out_of_time(run: Run) -> str:
    if run.finished.status is None and (kernel := run.trace.still_executing):
        return f"Time ran out while the CPU executed {kernel.name[:100]}."
    return ""


def _symptom(bed: Testbed, run: Run) -> Finding | None:
    status, seen, name = run.finished.status, run.trace, bed.target.name
    if status == 0:
        return None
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


def _launched_nothing(run: Run, found: Sequence[Finding], target: str) -> Sequence[Finding]:
    """A program that failed for a known cause before its first launch needs no second finding."""
    if run.finished.status != 0 and errors_in(found) - {"crashed"}:
        return []
    seen = run.trace
    if seen.runtimes and seen.device:
        detail = f"The program found the {seen.device}, but launched no kernel."
    elif seen.runtimes:
        detail = "The program started the HIP runtime, but used no device."
    elif any("libamdhip64" in path for path in seen.libraries):
        detail = "The program loaded the HIP runtime, but launched no kernel."
    else:
        detail = "The program never started the HIP runtime."
    return ranked([finding("gpu-backend-not-loaded", detail, target=target)])
