"""Running one workload on one target, and making a case of the runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocsmith import progress
from rocsmith.check.running.diagnosis import Run, diagnose, probe_symptom, too_large, unmodelled
from rocsmith.device import probe
from rocsmith.device.observed import Trace
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, ranked
from rocsmith.hashing import digest
from rocsmith.libraries import registry
from rocsmith.results.cases import Case, KernelUse, OtherCard
from rocsmith.results.verdict import Observed
from rocsmith.spec.targets import OVERRIDE, Target, advised
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.contents import is_rocm_library
from rocsmith.subjects.sandbox import HOME

TIMEOUT_SECONDS = 600.0


def without_kernel_db(bed: Testbed) -> Testbed:
    """Hide the libraries' precompiled kernels, so that they must compile every kernel."""
    for library in registry.installed_in(bed.subject):
        bed = replace(bed, sandbox=library.without_kernel_db(bed.subject, bed.sandbox))
    return bed


def run_case(bed: Testbed, workload: Workload, timeout: float = TIMEOUT_SECONDS) -> Case:
    """Run a workload in each mode of each of its libraries, each in a process of its own.

    The processes share a kernel cache that starts empty, so a kernel counts as one compile.
    They share no search results, which would keep a library from choosing a solver again.
    """
    runs, subject, target = [], bed.subject, bed.target
    with progress.step(f"{target} {workload.name}"), bed.cache.scratch() as cache:
        bed = bed.bind(cache, f"{HOME}/.cache", writable=True)
        for library in registry.chosen_for(subject, target, workload):
            for mode in library.modes(workload):
                command = probe.workload_command(subject, workload, library, mode)
                variables = {**library.log.for_workloads, **mode.environment}
                done, seen = bed.setting(variables).run(command, timeout=timeout)
                runs.append(Run(f"{workload.name} on {target}, {mode.title}", done, seen))
    return judge(workload.name, target, runs)


def judge(name: str, target: Target, runs: Sequence[Run]) -> Case:
    """Make a case of some runs of the probe."""
    found = (fault for run in runs for fault in diagnose(run, target, probe_symptom(run, target)))
    reasons = (unmodelled(run) or too_large(run, target) for run in runs)
    return case_of(name, target, runs, found, obstacle=next(filter(None, reasons), ""))


def case_of(
    name: str, target: Target, runs: Sequence[Run], found: Iterable[Finding], *, obstacle: str
) -> Case:
    """Make a case of some runs, with the first finding of each code.

    `obstacle` says why the runs prove nothing, or is empty.
    """
    found, solvers = list(found), set()
    logs = [run.finished.output for run in runs]
    for library in registry.LIBRARIES:
        applied, warnings = library.solvers_applied(name, target, logs)
        solvers |= applied
        found += warnings
    cards = runs[0].trace.cards
    processors = {card.name: card.processor for card in cards}
    found = [advised(fault, processors.get(fault.target or "")) for fault in found]
    by_card = sum((run.trace.launches_by_card for run in runs), Counter[int]())
    beside = tuple(OtherCard(str(card), by_card[n]) for n, card in enumerate(cards[:-1]))
    findings = ranked({fault.code: fault for fault in reversed(ranked(found))}.values())
    launchers = {p for run in runs for p in run.trace.launchers}
    launched = {(kernel.name, kernel.key) for run in runs for kernel in run.trace.kernels.values()}
    return Case(
        name,
        target.name,
        Observed(
            level=runs[0].trace.level,
            completed=all(run.finished.status == 0 for run in runs),
            used_subject=any(run.trace.used_subject for run in runs),
            used_card=not by_card or any(cards[index].name == target.name for index in by_card),
            obstacle=obstacle,
            notes=tuple(filter(None, [_other_name(target, runs), _other_cards(beside)])),
        ),
        compiles=sum(run.trace.compiles.total() for run in runs),
        launches=sum(run.trace.launches.total() for run in runs),
        device=str(target),
        beside=beside,
        instructions=runs[0].trace.instructions,
        kernels=_executed(runs[0].trace),
        findings=findings,
        libraries=tuple(
            sorted(
                {p for run in runs for p in run.trace.libraries if is_rocm_library(p)} | launchers
            )
        ),
        launchers=tuple(sorted(launchers)),
        solvers=tuple(sorted(solvers)),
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


def _other_cards(beside: Sequence[OtherCard]) -> str:
    if not beside:
        return ""
    used = [card.device for card in beside if card.launches]
    launched = f"Kernels ran on {' and '.join(used)}" if used else "No kernel ran there"
    return f"The driver listed {' and '.join(card.device for card in beside)} first. {launched}."


def _other_name(target: Target, runs: Sequence[Run]) -> str:
    """Return a note if the runtime took the device for another target."""
    if not (names := {run.trace.device.partition(":")[0] for run in runs} - {"", target.name}):
        return ""
    if any(OVERRIDE in variables for run in runs for variables in run.trace.runtimes.values()):
        return f"The device runs as {min(names)}, because {OVERRIDE} is set."
    return f"The device runs as {min(names)}, whose code serves it."
