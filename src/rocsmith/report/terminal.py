"""Results in a terminal. Text from subjects and users is never read as markup."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path

from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from rocsmith.errors import RocsmithError
from rocsmith.findings import catalogue, shared_advice
from rocsmith.report import rows as test_rows
from rocsmith.report.changes import TEST_HEADINGS
from rocsmith.report.layout import SIZE_HEADERS, size_rows
from rocsmith.report.logs import log_paths
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage
from rocsmith.results.result import UNTESTED, Result
from rocsmith.results.sections import Audited, Built
from rocsmith.subjects.scope import some

_STYLES = {
    **dict.fromkeys(("pass", "ok"), "green"),
    **dict.fromkeys(("fail", "error"), "bold red"),
    **dict.fromkeys(("limit", "not-run", "warning", "absent"), "yellow"),
}
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
_PIPE_WIDTH = 200
_DETAILS_SHOWN = 8
_CASES_SHOWN = 40
_NAME_WIDTH = 60
_CASE_HEADERS = (
    "Target",
    "Workload",
    "Kernel db",
    "Status",
    "Evidence",
    "Compiles",
    "Launches",
    "Finding",
)
_TESTS_SHOWN = 20
_KERNELS_SHOWN = 5


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def escaped(text: str) -> str:
    """Spell out control characters, so that a name cannot send codes to the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def line(text: str | Text = "") -> None:
    console().print(escaped(text) if isinstance(text, str) else text, soft_wrap=True)


def styled(word: str) -> Text:
    return Text(escaped(word), _STYLES.get(word, ""))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        shown.add_column(header, overflow="fold")
    for row in rows:
        shown.add_row(*(styled(str(cell)) for cell in row))
    console().print(shown)


def error(failure: RocsmithError) -> None:
    fix = f"\n{failure.fix}" if failure.fix else ""
    console(stderr=True).print(
        Text(escaped(failure.message), "red") + Text(escaped(fix)), soft_wrap=True
    )


def result(shown: Result) -> None:
    """Print a whole result: its cases, findings and artifacts, and last the verdict."""
    out = shown.out
    built = shown.built or Built()
    if UNTESTED in shown.evidence:
        line(f"{UNTESTED}\n")
    if shown.cases:
        _cases(shown.cases)
        _kernels(shown.cases)
    if programs := [case for case in shown.cases if case.is_program and not built.builds]:
        _programs(shown, programs)
    elif shown.tested.coverage:
        line()
        rows = (
            row
            for row in shown.tested.coverage
            if row.targets or row.partial or row.tensile is not None or shown.cases
        )
        table(("Library", "Checked", "Has code for", "Has Tensile files for"), map(_coverage, rows))
    _tests(shown.cases)
    _cards(shown.audited or Audited())
    _reasons(shown)
    _findings(shown)
    _slimmed(shown)
    if built.builds:
        new = sum(not build.cached for build in built.builds)
        line(f"\nRecipe builds: {new} new, {len(built.builds) - new} from the cache.")
    if shown.artifacts and out:
        line()
        sizes = ((out / artifact.path, decimal(artifact.size)) for artifact in shown.artifacts)
        table(("Artifact", "Size"), sizes)
        if shown.precompiled:
            folder = shown.precompiled.folder
            line(f"Install into {folder}, and remove any other .kdb for the same target.")
    for heading, lines in (shown.changes or {}).items():
        _change(heading, lines)
    line(f"\n{shown.subject}: {_summary(shown)}.")
    for sentence in shown.evidence:
        line(sentence)


def _cases(cases: Sequence[Case]) -> None:
    """Print the table of cases. In a long one, the passes of each target share a row."""
    if len(cases) > _CASES_SHOWN:
        passes = Counter((case.device, case.evidence) for case in cases if case.status == "pass")
        if passes:
            rows = ((device, evidence, count) for (device, evidence), count in passes.items())
            table(("Target", "Evidence", "Cases passed"), rows)
            line()
        cases = [case for case in cases if case.status != "pass"]
    if cases:
        headers, body = _CASE_HEADERS, list(map(_row, cases))
        if all(case.tests and case.kernel_db for case in cases):
            # Suites fit 80 columns without the two that are about MIOpen's kernels.
            kept = itemgetter(0, 1, 3, 4, 6, 7)
            headers, body = kept(headers), list(map(kept, body))
        table(headers, body)


def _tests(cases: Sequence[Case]) -> None:
    """Print each target's counts, and the tests that fail. A name has a line of its own."""
    if not (counts := test_rows.counts(cases)):
        return
    line()
    table(test_rows.COUNT_HEADERS, counts)
    is_one_target = len({case.device for case in cases}) == 1
    width = console().width - 4
    for heading, tests in test_rows.grouped(cases)[0].items():
        line(f"\n{heading}:")
        for test in tests[:_TESTS_SHOWN]:
            line(f"  {test.name}")
            if not is_one_target:
                line(f"    on {' '.join(test.devices('fail'))}")
            if said := " ".join(test.failure.split()):
                line(f"    {said if len(said) <= width else f'{said[: width - 3]}...'}")
        _left_out(len(tests) - _TESTS_SHOWN)


def _left_out(count: int) -> None:
    if count > 0:
        line(f"  ... and {count:,} more, which --json lists.")


def _change(heading: str, lines: Sequence[str]) -> None:
    if heading not in TEST_HEADINGS:
        line(f"\n{heading}: {'; '.join(lines)}")
        return
    line(f"\n{heading}:")
    for text in lines[:_TESTS_SHOWN]:
        line(f"  {text}")
    _left_out(len(lines) - _TESTS_SHOWN)


def _programs(shown: Result, cases: Sequence[Case]) -> None:
    """Say what each program did. --json lists its kernels."""
    if shown.tested.coverage:
        line()
        rows = ((row.path, row.checked, " ".join(row.targets)) for row in shown.tested.coverage)
        table(("Library", "Checked", "Has code for"), rows)
    for case in cases:
        ended = "no end" if case.exit_status is None else f"exit status {case.exit_status}"
        compiled = Counter(kernel.by for kernel in case.compiled)
        sources = ", ".join(f"{count} for {name}" for name, count in compiled.items()) or "none"
        line(f"\n{case.device}  {case.workload}: {ended}")
        line(f"  Kernels launched: {len(case.kernels)}. Sources compiled: {sources}.")
        if log := _log_file(shown, case):
            line(f"  Output: {log}")
    if shown.workloads and len(cases) == len(shown.cases):
        names = some(workload.name for workload in shown.workloads)
        line(f"\nWorkloads given to MIOpen: {names}.")


def _log_file(shown: Result, case: Case) -> Path | None:
    """Return the file that a case's log was written to, if any."""
    return shown.out / log_paths(shown)[shown.cases.index(case)] if shown.out else None


def _slimmed(shown: Result) -> None:
    if not (slimmed := shown.slimmed):
        return
    line()
    table(SIZE_HEADERS, size_rows(slimmed))
    if slimmed.kept:
        line("\nKept, as slim does not understand them:")
    for kept in slimmed.kept:
        line(f"  {kept.folder}: {some(kept.names)} ({kept.why})")
    line(f"\nWrote {slimmed.out}." if slimmed.out else "\nNothing was written.")


def _cards(audited: Audited) -> None:
    cards, unjudged = audited.cards, audited.unjudged
    groups: dict[tuple[str, ...], list[str]] = {}
    for card in cards:
        groups.setdefault(card.stopped_by, []).append(card.target)
    if cards:
        line(f"\nEvery library has code for: {' '.join(groups.pop((), ['no card']))}")
    for stopped_by, names in groups.items():
        line(f"  Not {' '.join(names)}: stopped by {some(stopped_by)}")
    if unjudged:
        line(f"Not judged: {some(unjudged, _DETAILS_SHOWN)}")


def _reasons(shown: Result) -> None:
    """Print why cases were not run or are known limits. Cases with one reason share it."""
    limits = shown.built.limits if shown.built else ()
    alike: dict[tuple[str, str, str], list[str]] = {}
    for case in shown.cases:
        if case.reason and not (case.status == "limit" and limits):
            alike.setdefault((case.device, case.status, case.reason), []).append(case.workload)
    for (device, status, reason), names in alike.items():
        line(f"\n{device}  {some(dict.fromkeys(names))}  {status}\n  {reason}")
    for limit in limits:
        line(Text.assemble("\n", styled("limit"), f"  {limit.workload}  {limit.finding}"))
        line(f"  {limit.why}")


def _kernels(cases: Sequence[Case]) -> None:
    """Print one row for each kernel that was executed, whichever cases launched it."""
    launches: Counter[str] = Counter()
    for use in (use for case in cases for use in case.kernels if use.how == "executed"):
        name = "Tensile's GEMM kernels" if use.name.startswith("Cijk_") else use.name[:_NAME_WIDTH]
        launches[name] += use.launches
    if launches:
        line()
        shown = list(launches.items())
        if any(case.tests for case in cases):  # A suite can have thousands.
            shown = launches.most_common(_KERNELS_SHOWN)
        table(("Executed on the CPU", "Launches"), shown)
        _left_out(len(launches) - len(shown))
    solvers = dict.fromkeys(compared.solver for case in cases for compared in case.comparisons)
    if solvers:
        line(f"\nCompared with NumPy: {', '.join(solvers)}.")


def _summary(shown: Result) -> str:
    statuses = Counter(case.status for case in shown.cases)
    parts = [f"{count} {status}" for status, count in statuses.items()]
    for severity in ("error", "warning"):
        codes = {finding.code for finding in shown.findings if finding.severity == severity}
        if codes:
            parts.append(f"{len(codes)} {'kinds' if len(codes) > 1 else 'kind'} of {severity}")
    summary = ", ".join(parts) or "nothing wrong"
    if shown.targets and not shown.cases:
        summary += f" on {' '.join(map(str, shown.targets))}"
    return summary


def _coverage(row: Coverage) -> tuple[str, ...]:
    partial = f" (in part: {' '.join(row.partial)})" if row.partial else ""
    tensile = "" if row.tensile is None else " ".join(row.tensile) or "none"
    return row.library, row.checked, " ".join(row.targets) + partial, tensile


def _row(case: Case) -> tuple[object, ...]:
    code = case.findings[0].code if case.findings else ""
    database = "as shipped" if case.kernel_db else "hidden"
    evidence = f"{case.evidence}, sampled" if case.sampled else case.evidence
    counts = (case.compiles, case.launches)
    return case.device, case.workload, database, case.status, evidence, *counts, code


def _findings(shown: Result) -> None:
    """Print each code once, with what was seen and where."""
    groups = groupby(shown.findings, attrgetter("severity", "code", "in_base"))
    for (severity, code, in_base), group in groups:
        findings = list(group)
        targets = " ".join(dict.fromkeys(finding.target for finding in findings if finding.target))
        heading = Text.assemble("\n", styled(severity), f"  {code}  {targets}")
        if in_base:
            heading.append("  (in the base)")
        line(heading)
        shown_count = 2 if in_base else _DETAILS_SHOWN
        cause = catalogue()[code].cause
        details = list(dict.fromkeys(finding.detail for finding in findings))
        for text in (cause, *details[:shown_count]):
            line(f"  {text}")
        _left_out(len(details) - shown_count)
        for text in shared_advice(code, (finding.fix for finding in findings)):
            line(f"  {text}")
        cases = [case for case in shown.cases if set(case.findings) & set(findings)]
        if cases and (log := _log_file(shown, cases[0])):
            line(f"  Log: {log}")
