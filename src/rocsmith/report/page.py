"""A report as one HTML page that needs no other file, and has no script."""

import functools
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from rocsmith.findings import shared_advice
from rocsmith.report import rows
from rocsmith.report.document import Report
from rocsmith.report.layout import SIZE_HEADERS, by_code, size_rows, title_of
from rocsmith.report.terminal import escaped
from rocsmith.results.cases import Case

if TYPE_CHECKING:
    import jinja2

_MOST_ROWS = 25
"""A longer table starts folded."""
_MOST_TESTS = 500
"""A longer matrix of tests is split into folded parts, which a browser need not lay out."""
_Grid = dict[str, dict[str, tuple[int, Case]]]
"""Each case with its number in the report, by its title and then by its device."""


@functools.cache
def _template() -> "jinja2.Template":
    import jinja2  # It takes a while to import, and most commands do not need it.

    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template: jinja2.Template = jinja2.Template(
        source,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        undefined=jinja2.StrictUndefined,
    )
    return template


def page(report: Report, logs: Mapping[str, str]) -> str:
    """Return the HTML. `logs` has the end of each log, by its path."""
    failed, others = rows.grouped(report.cases)
    text = _template().render(
        failed_tests=failed,
        other_tests=others,
        most_tests=_MOST_TESTS,
        test_counts=rows.counts(report.cases),
        test_count_headers=rows.COUNT_HEADERS,
        uncomputed={
            case.device
            for case in report.cases
            if case.tests and rows.evidence_of(case) == "compiled"
        },
        report=report,
        logs=logs,
        grids=[(heading, grid) for heading, grid in _grids(report).items() if grid],
        most_rows=_MOST_ROWS,
        sizes=size_rows(report.slimmed) if report.slimmed else (),
        size_headers=SIZE_HEADERS,
        devices=list(dict.fromkeys(case.device for case in report.cases)),
        counts=Counter(case.status for case in report.cases),
        findings=by_code(report.findings),
        shared_advice=shared_advice,
        title_of=title_of,
        decimal=decimal,
    )
    return escaped(text)


def _grids(report: Report) -> dict[str, _Grid]:
    """Return the grids of cases by their headings. A long one is split to show failures first."""
    grid: _Grid = {}
    for number, case in enumerate(report.cases):
        grid.setdefault(title_of(case), {})[case.device] = number, case
    not_passed = {
        title: row
        for title, row in grid.items()
        if any(case.status != "pass" for _, case in row.values())
    }
    if len(grid) <= _MOST_ROWS or not not_passed:
        return {"Cases": grid}
    passed = {title: row for title, row in grid.items() if title not in not_passed}
    return {"Cases that did not pass": not_passed, "Other cases": passed}
