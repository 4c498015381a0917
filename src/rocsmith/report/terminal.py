"""Results in a terminal. Text from subjects and users is never read as markup."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from rocsmith.audit.device_code import Coverage
from rocsmith.errors import RocsmithError
from rocsmith.findings import Finding, catalogue
from rocsmith.pipeline.result import Result
from rocsmith.report import document
from rocsmith.smoke.cases import Case

_STYLES = {
    **dict.fromkeys(("pass", "ok"), "green"),
    **dict.fromkeys(("fail", "error"), "bold red"),
    **dict.fromkeys(("limit", "not-run", "warning", "absent"), "yellow"),
}
_PIPE_WIDTH = 200
_DETAILS_SHOWN = 8


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def line(text: str | Text = "") -> None:
    console().print(text, soft_wrap=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        shown.add_column(header, overflow="fold")
    for row in rows:
        shown.add_row(*(Text(str(cell), _STYLES.get(str(cell), "")) for cell in row))
    console().print(shown)


def error(failure: RocsmithError) -> None:
    fix = f"\n{failure.fix}" if failure.fix else ""
    console(stderr=True).print(Text(failure.message, "red") + Text(fix), soft_wrap=True)


def result(shown: Result, out: Path | None) -> None:
    """`out` is the folder that holds the logs and the artifacts."""
    if shown.cases:
        headers = ("Target", "Workload", "Kernel db", "Status", "Compiles", "Launches", "Finding")
        table(headers, map(_row, shown.cases))
    if shown.coverage:
        table(("Library", "Has code for", "Has Tensile files for"), map(_coverage, shown.coverage))
    for case in shown.cases:
        if case.reason and not (case.status == "limit" and shown.limits):
            line(f"\n{case.device}  {case.workload}  {case.status}\n  {case.reason}")
    for limit in shown.limits:
        line(
            Text.assemble("\n", ("limit", _STYLES["limit"]), f"  {limit.workload}  {limit.finding}")
        )
        line(f"  {limit.why}")
    _findings(shown, out)
    if shown.builds:
        built = sum(not each.cached for each in shown.builds)
        line(f"\nRecipe builds: {built} new, {len(shown.builds) - built} from the cache.")
    if shown.artifacts and out:
        line()
        table(("Artifact", "Size"), ((out / a.path, decimal(a.size)) for a in shown.artifacts))
        if shown.databases:
            line(f"Install into {shown.databases}, and remove any other .kdb for the same target.")
    line(f"\n{shown.subject}: {_summary(shown)}.")
    if shown.cases or not shown.artifacts:
        line(document.EVIDENCE if shown.cases else "Only files were read. Nothing was run.")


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
    return row.library, " ".join(row.targets) + partial, tensile


def _row(case: Case) -> tuple[object, ...]:
    code = case.findings[0].code if case.findings else ""
    database = "as shipped" if case.kernel_db else "hidden"
    return case.device, case.workload, database, case.status, case.compiles, case.launches, code


def _findings(shown: Result, out: Path | None) -> None:
    """Each code once, with what was seen and where."""
    by_code: dict[tuple[str, str], list[Finding]] = {}
    for found in shown.findings:
        by_code.setdefault((found.severity, found.code), []).append(found)
    for (severity, code), findings in by_code.items():
        cases = [case for case in shown.cases if set(case.findings) & set(findings)]
        targets = " ".join(dict.fromkeys(each.target for each in findings if each.target))
        line(Text.assemble("\n", (severity, _STYLES.get(severity, "")), f"  {code}  {targets}"))
        cause = catalogue()[code].cause
        details = list(dict.fromkeys(f.message.replace(f"{cause} ", "") for f in findings))
        for text in (cause, *details[:_DETAILS_SHOWN]):
            line(f"  {text}")
        if more := details[_DETAILS_SHOWN:]:
            line(f"  ... and {len(more)} more, which --json lists.")
        line(f"  Fix: {findings[0].fix}")
        if cases and out:
            line(f"  Log: {out / document.log_name(cases[0])}")
