"""From what a program did to its case."""

from collections.abc import Sequence
from dataclasses import replace

from rocsmith.check.running.diagnosis import Run, diagnose, ending, missing_command, unmodelled
from rocsmith.check.running.self_test import StartFailure
from rocsmith.check.running.suites.collecting import Suite
from rocsmith.check.workloads import hardware
from rocsmith.check.workloads.cases import case_of
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, errors_in, finding, ranked
from rocsmith.results.cases import Case, KernelUse
from rocsmith.results.rows import Row
from rocsmith.results.verdict import CPU_OPTION

_SKIPPED = 77
"""The exit status by which a test skips itself under Automake, Meson and autopkgtest."""
_WAITS = (
    " No kernel computes on the virtual GPU, so a program that waits for a kernel's result waits "
    "for ever. That may be why."
)


def judged(
    title: str, bed: Testbed, suite: Suite, failure: StartFailure | None, *, must_launch: bool
) -> Case:
    target, run, seen, tests = bed.target, suite.run, suite.run.trace, suite.rows()
    unfinished = unmodelled(run) or out_of_time(suite) or _skipped_itself(run)
    computed = not bed.virtual_gpu or (bed.executes and not unfinished)
    symptom = None if unfinished else _symptom(bed, run)
    is_idle = must_launch and not seen.launches and not unfinished
    found = diagnose(run, target, symptom, computed=computed, seems_sound=not (symptom or is_idle))
    if failure and not seen.launches and (must_launch or seen.runtimes):
        found = [*failure.findings, *(fault for fault in found if fault.code != "crashed")]
    found = _with_failed_tests(found, suite, tests, target.name)
    if is_idle:
        found += _launched_nothing(run, found, target.name)
    if not bed.virtual_gpu:
        hardware.check_card(run, target)
    case = case_of(title, target, [run], found, obstacle=unfinished or suite.obstacle)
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
    used_subject = seen.used_subject or not (must_launch or seen.runtimes)
    return case.observing(needs_launch=must_launch, used_subject=used_subject).noting(suite.note)


def excusing_uncomputed(case: Case, run: Run) -> Case:
    """Turn a failure into not-run if results that no kernel has computed could explain it."""
    excused = {run.trace.faults[key] for key in run.trace.from_zeros}
    kept = [found for found in case.findings if found.code != "crashed" and found not in excused]
    has_failed_test = any(test.status == "fail" for test in case.tests)
    if case.status != "fail" or errors_in(kept) or has_failed_test or not case.launches:
        return case
    said = ending(run.finished) if run.finished.status != 0 else "It launched an empty grid."
    obstacle = f"{said} Results that were not computed could explain that. Use {CPU_OPTION}."
    return replace(case, findings=tuple(kept)).observing(obstacle=obstacle)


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


def out_of_time(suite: Suite) -> str:
    ran_out = suite.run.finished.status is None or suite.timed_out_in_a_kernel
    if ran_out and (kernel := suite.run.trace.still_executing):
        return f"Time ran out while the CPU executed {kernel.name[:100]}."
    return ""


def _skipped_itself(run: Run) -> str:
    if run.finished.status != _SKIPPED:
        return ""
    return f"It skipped itself. {ending(run.finished)}"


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
