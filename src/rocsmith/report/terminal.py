"""Results in a terminal. Text from subjects and users is never read as markup."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from rocsmith.errors import RocsmithError
from rocsmith.findings import catalogue, shared_advice
from rocsmith.report import document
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
    out, built, coverage = shown.out, shown.built or Built(), shown.tested.coverage
    if UNTESTED in shown.evidence:
        line(f"{UNTESTED}\n")
    if shown.cases:
        _cases(shown.cases)
        _kernels(shown.cases)
    if programs := [case for case in shown.cases if case.is_program and not built.builds]:
        _programs(shown, programs, out)
    elif coverage:
        line()
        rows = (
            each
            for each in coverage
            if each.targets or each.partial or each.tensile is not None or shown.cases
        )
        table(("Library", "Checked", "Has code for", "Has Tensile files for"), map(_coverage, rows))
    _cards(shown.audited or Audited())
    _reasons(shown)
    _findings(shown, out)
    _slimmed(shown)
    if built.builds:
        new = sum(not build.cached for build in built.builds)
        line(f"\nRecipe builds: {new} new, {len(built.builds) - new} from the cache.")
    if shown.artifacts and out:
        line()
        table(("Artifact", "Size"), ((out / a.path, decimal(a.size)) for a in shown.artifacts))
        if shown.precompiled:
            folder = shown.precompiled.folder
            line(f"Install into {folder}, and remove any other .kdb for the same target.")
    for heading, lines in (shown.changes or {}).items():
        line(f"\n{heading}: {'; '.join(lines)}")
    line(f"\n{shown.subject}: {_summary(shown)}.")
    for sentence in shown.evidence:
        line(sentence)


def _cases(cases: Sequence[Case]) -> None:
    """A long table has one row for all the passes of a target. --json lists every case."""
    if len(cases) > _CASES_SHOWN:
        passes = Counter((case.device, case.evidence) for case in cases if case.status == "pass")
        if passes:
            table(("Target", "Evidence", "Cases passed"), ((*key, n) for key, n in passes.items()))
            line()
        cases = [case for case in cases if case.status != "pass"]
    if cases:
        headers = ("Target", "Workload", "Kernel db", "Status", "Evidence", "Compiles", "Launches")
        table((*headers, "Finding"), map(_row, cases))


def _programs(shown: Result, cases: Sequence[Case], out: Path | None) -> None:
    """Say what each program did. --json lists its kernels."""
    if shown.tested.coverage:
        line()
        rows = ((each.path, each.checked, " ".join(each.targets)) for each in shown.tested.coverage)
        table(("Library", "Checked", "Has code for"), rows)
    for case in cases:
        ended = "no end" if case.exit_status is None else f"exit status {case.exit_status}"
        compiled = Counter(each.by for each in case.compiled)
        sources = ", ".join(f"{count} for {name}" for name, count in compiled.items()) or "none"
        line(f"\n{case.device}  {case.workload}: {ended}")
        line(f"  Kernels launched: {len(case.kernels)}. Sources compiled: {sources}.")
        if out:
            line(f"  Output: {out / document.log_name(shown, case)}")
    if shown.workloads and len(cases) == len(shown.cases):
        line(f"\nWorkloads given to MIOpen: {some(each.name for each in shown.workloads)}.")


def _slimmed(shown: Result) -> None:
    if not (slimmed := shown.slimmed):
        return
    line()
    table(document.SIZE_HEADERS, document.size_rows(document.of_result(shown)))
    if slimmed.kept:
        line("\nKept, as slim does not understand them:")
    for each in slimmed.kept:
        line(f"  {each.folder}: {some(each.names)} ({each.why})")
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
    """List each kernel that was executed once. --json has them by case."""
    launches: Counter[str] = Counter()
    for use in (use for case in cases for use in case.kernels if use.how == "executed"):
        launches[
            "Tensile's GEMM kernels" if use.name.startswith("Cijk_") else use.name[:_NAME_WIDTH]
        ] += use.launches
    if launches:
        line()
        table(("Executed on the CPU", "Launches"), launches.items())
    if compared := [each for case in cases for each in case.comparisons]:
        solvers = ", ".join(dict.fromkeys(each.solver for each in compared))
        line(f"\nCompared with NumPy: {solvers}.")


def _summary(shown: Result) -> str:
    statuses = Counter(case.status for case in shown.cases)
    parts = [f"{count} {status}" for status, count in statuses.items()]
    for severity in ("error", "warning"):
        count = len({each.code for each in shown.findings if each.severity == severity})
        parts += [f"{count} {'kinds' if count > 1 else 'kind'} of {severity}"] if count else []
    checked = (
        f" on {' '.join(map(str, shown.targets))}" if shown.targets and not shown.cases else ""
    )
    return (", ".join(parts) or "nothing wrong") + checked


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


def _findings(shown: Result, out: Path | None) -> None:
    """Print each code once, with what was seen and where."""
    for (severity, code, in_base), group in groupby(
        shown.findings, attrgetter("severity", "code", "in_base")
    ):
        findings = list(group)
        cases = [case for case in shown.cases if set(case.findings) & set(findings)]
        targets = " ".join(dict.fromkeys(each.target for each in findings if each.target))
        line(
            Text.assemble(
                "\n",
                (severity, _STYLES.get(severity, "")),
                f"  {code}  {targets}",
                "  (in the base)" * in_base,
            )
        )
        shown_count = 2 if in_base else _DETAILS_SHOWN
        cause = catalogue()[code].cause
        details = list(dict.fromkeys(f.message.replace(f"{cause} ", "") for f in findings))
        for text in (cause, *details[:shown_count]):
            line(f"  {text}")
        if more := details[shown_count:]:
            line(f"  ... and {len(more)} more, which --json lists.")
        for text in shared_advice(code, (each.fix for each in findings)):
            line(f"  {text}")
        if cases and out:
            line(f"  Log: {out / document.log_name(shown, cases[0])}")
