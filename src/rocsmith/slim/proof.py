"""The proof that a slimmed subject does for its targets what the original did."""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Self

from rocsmith import progress
from rocsmith.check.examining import OpenSubject
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.running.usage import used_by
from rocsmith.check.workloads.suite import runnable, smoke
from rocsmith.findings import Finding, errors_in, finding
from rocsmith.formats.sections import DamagedFileError
from rocsmith.libraries.registry import meant_for
from rocsmith.results.cases import Case
from rocsmith.results.result import TestResults
from rocsmith.services import Services
from rocsmith.slim.machine_code import digests
from rocsmith.slim.selection import NotUnderstoodError
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects import layered
from rocsmith.subjects.scope import some
from rocsmith.subjects.subject import Subject

CHANGED, UNPROVEN = "slim-changed-behaviour", "slim-unproven"


@dataclass(frozen=True)
class Trials:
    """What runs in both subjects."""

    workloads: Sequence[Workload]
    are_named: bool
    """Whether the user chose the workloads. Then, like the program, they must pass."""
    program: Program | None
    timeout: float


def prove(
    services: Services, old: OpenSubject, new: OpenSubject, trials: Trials, program: Program | None
) -> TestResults:
    """Compare the audits, the device code and the trials of the original and the slimmed subject.

    `program` is the trials' program for the slimmed subject, with the original's folder hidden.
    """
    with progress.step("Compare the audits and the device code"):
        known = set(old.audit.findings(old.targets))
        found = [
            finding(
                CHANGED, f"The audit now finds {fault.code}: {fault.message}", target=fault.target
            )
            for fault in new.audit.findings(old.targets)
            if fault not in known
        ]
        found += _lost_code(services, old, new.subject)
    if found:
        return TestResults(findings=tuple(found), coverage=new.audit.coverage)
    cards = [target for target in old.targets if target.card]
    with ExitStack() as held:
        original = _Bench.of(services, old.subject, trials, held)
        copy = _Bench.of(services, new.subject, replace(trials, program=program), held)
        shown, found = _alone(original.run(cards), copy.run(cards), trials)
        plain = [card for card in cards if not card.xnack]
        if plain and not errors_in(found) and (other := _dropped_card(old, new)):
            cases, faults = _behind(original, copy, plain[0], other)
            shown, found = cases + shown, found + faults
    launched = {case.device for case in shown if case.launches}
    for target in old.targets:
        if str(target) not in launched:
            detail = f"No kernel was launched on {target}, so only files were compared."
            found.append(finding(UNPROVEN, detail, target=target.name))
    coverage = (*new.audit.coverage, *used_by(shown, new.subject.tree))
    return TestResults(tuple(shown), tuple(found), coverage=coverage)


def _alone(
    before: Sequence[Case], after: Sequence[Case], trials: Trials
) -> tuple[list[Case], list[Finding]]:
    """Compare the trials on machines with one card. Return the cases to show, and the findings."""
    shown, found = [], []
    for first, second in zip(before, after, strict=True):
        if first.status != "pass":
            found.append(_fails_anyway(first, is_required=first.is_program or trials.are_named))
        if change := _difference(first, second):
            found.append(finding(CHANGED, f"{first.workload} {change}.", target=first.target))
        if change or first.status == "pass" or first.is_program or trials.are_named:
            shown.append(second)
    return shown, found


def _lost_code(services: Services, old: OpenSubject, new: Subject) -> Iterator[Finding]:
    table, contents = old.audit.table, old.subject.contents
    reported = (old.subject.as_reported(table, target) for target in old.targets)
    targets = [*old.targets, *reported]

    def is_lost(path: str) -> bool:
        first, second = old.subject.tree.host(path), new.tree.host(path)
        if second.is_file() and filecmp.cmp(first, second, shallow=False):
            return False
        try:
            kept = digests(second, targets, table.by_elf_machine) if second.exists() else []
            return digests(first, targets, table.by_elf_machine) != kept
        except (DamagedFileError, NotUnderstoodError):
            return True

    paths = [*contents.with_code, *contents.code_files]
    if lost := [
        p for p, gone in zip(paths, services.pool.map(is_lost, paths), strict=True) if gone
    ]:
        yield finding(CHANGED, f"The code for the chosen targets differs in {some(lost)}.")


@dataclass(frozen=True)
class _Bench:
    """Runs trials in one subject."""

    services: Services
    subject: Subject
    trials: Trials

    @classmethod
    def of(cls, services: Services, subject: Subject, trials: Trials, held: ExitStack) -> Self:
        """Give it a new compiler cache, so that neither subject compiles for the other."""
        if not trials.are_named:
            trials = replace(trials, workloads=runnable(subject, trials.workloads))
        if trials.workloads or trials.program:
            loader, compiled = (held.enter_context(services.cache.scratch()) for _ in range(2))
            subject = layered.with_loader_cache(services.sandboxes, subject, loader)
            subject = replace(subject, compiler_cache=compiled)
        return cls(services, subject, trials)

    def run(self, cards: Sequence[Target], beside: Sequence[Target] = ()) -> list[Case]:
        testbeds, trials = self.services.testbeds.behind(beside), self.trials
        cases = list(smoke(testbeds, self.subject, cards, trials.workloads, timeout=trials.timeout))
        if program := trials.program:
            beds = [testbeds.virtual(self.subject, card) for card in cards]
            cases += self.services.pool.map(lambda bed: run_program(bed, program), beds)
        return cases

    def only(self, trial: Workload | None) -> Self:
        """Keep one workload, or with None the program."""
        workloads, program = ([trial], None) if trial else ([], self.trials.program)
        return replace(self, trials=replace(self.trials, workloads=workloads, program=program))


def _dropped_card(old: OpenSubject, new: OpenSubject) -> Target | None:
    """Return a card that every library had code for, and that some no longer have."""
    had, has = (
        {card.target for card in own.audit.cards if not card.stopped_by} for own in (old, new)
    )
    cards = (old.audit.table.named(name) for name in sorted(had - has))
    return next((card for card in cards if card.card), None)


def _behind(
    original: _Bench, copy: _Bench, card: Target, other: Target
) -> tuple[list[Case], list[Finding]]:
    """Run the program, and a workload of each library, on a machine that lists `other` first."""
    workloads = {meant_for(workload)[0].name: workload for workload in original.trials.workloads}
    cases, found = [], []
    for trial in (*workloads.values(), None):
        for first in original.only(trial).run([card], [other]):
            if first.beside and first.beside[0].launches:
                detail = f"{first.workload} uses a {other.name} that is listed first."
                found.append(finding("slim-other-card-used", detail, target=card.name))
            elif first.status == "pass":
                (second,) = copy.only(trial).run([card], [other])
                if change := _difference(first, second):
                    detail = f"Behind a {other.name}, {first.workload} {change}."
                    found.append(finding(CHANGED, detail, target=card.name))
                cases.append(replace(second, workload=f"{second.workload}-behind-{other.name}"))
    return cases, found


def _fails_anyway(case: Case, *, is_required: bool) -> Finding:
    why = case.findings[0].code if case.status == "fail" else case.reason.rstrip(".")
    detail = f"{case.workload} does not pass in the original either ({why})."
    return finding(UNPROVEN, detail, target=case.target, severity="error" if is_required else None)


def _difference(old: Case, new: Case) -> str:
    if (old.status, old.exit_status) != (new.status, new.exit_status):
        return f"had the status {old.status}, and now has {new.status}"
    if more := {found.code for found in new.findings} - {found.code for found in old.findings}:
        return f"now has the finding {min(more)}"
    if odd := sorted(
        {kernel.name for kernel in old.kernels} ^ {kernel.name for kernel in new.kernels}
    ):
        return f"launches {some([name[:100] for name in odd])} in only one of the two"
    if old.machine_code != new.machine_code:
        return "launches other kernels, or other machine code"
    if new.compiles > old.compiles:
        return f"compiled {old.compiles} kernels, and now compiles {new.compiles}"
    return ""
