"""The verdict. These pure functions are the only code that decides a status or claims evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from rocsmith.findings import Finding, errors_in
from rocsmith.results.rows import Row, counted

Device = Literal["auto", "virtual", "cpu", "gpu"]
Level = Literal["compiled", "executed", "hardware"]
Evidence = Literal["none", "compiled", "executed", "hardware"]
Status = Literal["fail", "not-run", "limit", "pass"]
"""From the worst to the best."""
Asked = tuple[tuple[str, Level], ...]
"""(card, level) pairs. A command passes only if each has a passing case."""

LEVEL_OF: dict[Device, Level] = {
    "auto": "compiled",
    "virtual": "compiled",
    "cpu": "executed",
    "gpu": "hardware",
}
"""The level that a device must reach. `auto` goes further where that is cheap."""
CPU_OPTION = "--device cpu with test, run or smoke"
"""For advice. It names the commands, because `release` shows it too and has no --device."""

_Work = Literal["hardware", "executed", "sampled", "unfinished", "compiled", "none"]
_WORK: dict[_Work, str] = {
    "hardware": "the kernels ran on a real GPU, and {judged}",
    "executed": "an interpreter ran the kernels' machine code on the CPU, with memory accesses "
    "checked, and {judged}",
    "sampled": "an interpreter ran some work-groups, and checked only their memory accesses",
    "unfinished": "a run on the CPU gave no verdict, which shows only that kernels were launched",
    "compiled": "the kernels were only launched, on a virtual GPU, so their {unchecked}",
    "none": "no kernel was launched",
}
"""What was done in a case, from the strongest evidence to the weakest."""
_HOW_TO_COMPUTE = f"To compute the results and check them, use {CPU_OPTION}."
_NOTHING_LAUNCHED = "No kernel was launched, so this says nothing about any kernel."
_ONLY_OTHER_CARDS = (
    "It launched kernels only on the cards beside this one, which the driver lists first. Have the "
    "program choose the last card, or set HIP_VISIBLE_DEVICES with --env."
)
_ONLY_THE_BASE = (
    "Nothing of the subject ran: every file that was used is its base's. `rocsmith audit` reads "
    "the subject's files, and `rocsmith run` can start a program that uses them."
)


@dataclass(frozen=True)
class Observed:
    """How a case's run went. The defaults describe a run that never started."""

    level: Level = "compiled"
    """The level that it ran at."""
    is_automatic: bool = False
    """Whether --device auto chose the level."""
    completed: bool = False
    """Whether it ran to its end, and reported success itself."""
    needs_launch: bool = True
    is_required: bool = False
    """Whether its command is no pass if it was not run, whatever other cases have passed."""
    used_subject: bool = True
    """False if it is known to have used only files of the subject's base."""
    used_card: bool = True
    """False if all its kernels went to cards of other targets, which were beside this one."""
    obstacle: str = ""
    """Why the run proves nothing, if the subject is not to blame for that."""
    limit: str = ""
    """Why its findings are a known limit, and no failure."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    status: Status
    evidence: Evidence
    reason: str


def of_case(
    observed: Observed,
    findings: Iterable[Finding],
    launches: int,
    instructions: int,
    tests: Sequence[Row] = (),
) -> Verdict:
    """Derive a case's status, evidence and reason from what was observed."""
    status: Status
    if errors_in(findings):
        status, why = "fail", ""
    elif observed.limit:
        status, why = "limit", observed.limit
    elif any(test.status == "fail" for test in tests):
        status, why = "fail", ""
    else:
        why = observed.obstacle or _missing_tests(tests)
        why = why or _what_is_missing(observed, launches, instructions)
        status = "not-run" if why else "pass"
    evidence: Evidence = observed.level
    if not launches:
        evidence = "none"
    elif observed.level == "executed" and (status == "not-run" or not instructions):
        evidence = "compiled"
    return Verdict(status, evidence, " ".join(filter(None, (why, *observed.notes))))


def _missing_tests(tests: Sequence[Row]) -> str:
    """Return why tests of which none has failed are still not a pass, or "" if they are one."""
    counts = counted(tests)
    if first := next((test for test in tests if test.status == "not-run"), None):
        why = first.message.partition("\n")[0]
        lacking = f"{counts['not-run']:,} of its {len(tests):,} tests got no verdict"
        return f"{lacking}, such as {first.name}. {why}".strip()
    return "Every one of its tests skipped itself." if tests and not counts["pass"] else ""


def _what_is_missing(observed: Observed, launches: int, instructions: int) -> str:
    """Return why a run with no error is still not a pass, or "" if it is one."""
    if not observed.completed:
        return "It did not run to its end."
    if observed.needs_launch and not launches:
        return "It launched no kernel."
    if not observed.used_card:
        return _ONLY_OTHER_CARDS
    if observed.needs_launch and observed.level == "executed" and not instructions:
        return "None of its kernels was executed."
    return "" if observed.used_subject else _ONLY_THE_BASE


class Judged(Protocol):
    """What the verdict on a whole command needs of a case."""

    @property
    def device(self) -> str: ...
    @property
    def observed(self) -> Observed: ...
    @property
    def status(self) -> Status: ...
    @property
    def evidence(self) -> Evidence: ...


def unreached(asked: Asked, cases: Sequence[Judged]) -> Asked:
    """Return the (card, level) pairs with no passing case. Any card with a case needs a pass."""
    passed = [case for case in cases if case.status in {"pass", "limit"}]
    reached = {(case.device, at) for case in passed for at in ("compiled", case.observed.level)}
    every: Asked = tuple((case.device, "compiled") for case in cases)
    return tuple(pair for pair in dict.fromkeys(asked + every) if pair not in reached)


def _lacks_a_required_case(cases: Sequence[Judged]) -> bool:
    return any(case.observed.is_required and case.status == "not-run" for case in cases)


def of_command(
    findings: Iterable[Finding], asked: Asked, cases: Sequence[Judged], *, worked_on_files: bool
) -> Literal["pass", "fail", "not-run"]:
    """Derive a command's status. With `worked_on_files`, as for an audit, it needs no case."""
    if errors_in(findings) or any(case.status == "fail" for case in cases):
        return "fail"
    if _lacks_a_required_case(cases):
        return "not-run"
    return "pass" if (cases or worked_on_files) and not unreached(asked, cases) else "not-run"


class Examined(Judged, Protocol):
    """What the statement of evidence needs of a case."""

    @property
    def sampled(self) -> bool: ...
    @property
    def is_program(self) -> bool: ...


def _work_of(case: Examined) -> _Work:
    if case.evidence == "executed" and case.sampled:
        return "sampled"
    if (case.evidence, case.observed.level, case.status) == ("compiled", "executed", "not-run"):
        return "unfinished"
    return case.evidence


def _clause(work: _Work, cases: Sequence[Examined]) -> str:
    judged = "NumPy or the program judged the results"
    if len({case.is_program for case in cases}) == 1:
        is_program = cases[0].is_program
        judged = "the program judged its own results" if is_program else "NumPy judged the results"
    unchecked = "results were not checked"
    if any(case.is_program for case in cases):
        unchecked += ", and a program's output and timings mean nothing"
    return _WORK[work].format(judged=judged, unchecked=unchecked)


def _statement(cases: Sequence[Examined]) -> str:
    """Say what was and was not checked. Where cases differ, each claim says how many it is of."""
    kinds = {case.evidence for case in cases}
    if kinds == {"none"}:
        return _NOTHING_LAUNCHED
    levels = [level for level in reversed(get_args(Level)) if level in kinds]
    said = [f"Evidence: {' and '.join(levels)}."]
    for work in _WORK:
        if alike := [case for case in cases if _work_of(case) == work]:
            clause = _clause(work, alike)
            if len(alike) < len(cases):
                clause = f"in {len(alike):,} {'cases' if alike[1:] else 'case'}, {clause}"
            said.append(f"{clause[0].upper()}{clause[1:]}.")
    caveats = [] if "hardware" in kinds else ["no GPU ran them"]
    if "executed" in kinds:
        caveats.append("the interpreter has not been compared with a card")
    if caveat := ", and ".join(caveats):
        said.append(f"{caveat[0].upper()}{caveat[1:]}.")
    return " ".join(said)


def sentences(asked: Asked, cases: Sequence[Examined], *, has_failed: bool) -> Iterator[str]:
    """Yield one statement of the evidence, and then what is missing, if anything is."""
    kinds = {case.evidence for case in cases}
    if cases:
        yield _statement(cases)
    if has_failed:
        return
    if missed := [f"{card} at the level {level}" for card, level in unreached(asked, cases)]:
        yield f"This is not a pass: no case passed on {', or on '.join(missed)}."
    elif _lacks_a_required_case(cases):
        yield "This is not a pass: a test that compares results was not run to its end."
    elif kinds - {"none"} == {"compiled"}:
        yield _HOW_TO_COMPUTE
