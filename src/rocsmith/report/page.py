"""A report as one HTML page that needs no other file, and has no script."""

import functools
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from rocsmith.findings import shared_advice
from rocsmith.report.document import SIZE_HEADERS, Report, by_code, size_rows, title_of
from rocsmith.report.terminal import escaped

if TYPE_CHECKING:
    import jinja2

_MOST_ROWS = 25
"""A longer table starts folded."""


@functools.cache
def _template() -> "jinja2.Template":
    import jinja2  # It takes a while to import, and most commands do not need it.

    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template: jinja2.Template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, lstrip_blocks=True, optimized=False
    )
    return template


def page(report: Report, logs: Mapping[str, str]) -> str:
    grid: dict[str, dict[str, tuple[int, Report]]] = {}
    for number, case in enumerate(report["cases"]):
        grid.setdefault(title_of(case), {})[case["device"]] = number, case
    troubled = {
        k: row for k, row in grid.items() if any(c["status"] != "pass" for _, c in row.values())
    }
    grids = {"Workloads": grid}
    if len(grid) > _MOST_ROWS:
        rest = {title: row for title, row in grid.items() if title not in troubled}
        grids = {
            "Workloads that did not pass": troubled,
            "Other workloads" if troubled else "Workloads": rest,
        }
    text = _template().render(
        report=report,
        logs=logs,
        grids=[each for each in grids.items() if each[1]],
        most_rows=_MOST_ROWS,
        sizes=size_rows(report) if "slimmed" in report else (),
        size_headers=SIZE_HEADERS,
        devices=list(dict.fromkeys(case["device"] for case in report["cases"])),
        counts=Counter(case["status"] for case in report["cases"]),
        findings=by_code(report),
        shared_advice=shared_advice,
        title_of=title_of,
        decimal=decimal,
    )
    return escaped(text)
