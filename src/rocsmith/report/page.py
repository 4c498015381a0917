"""A report as one HTML page that needs no other file, and has no script."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from rich.filesize import decimal

from rocsmith.report.document import Report, by_code, title_of


def page(report: Report, logs: Mapping[str, str]) -> str:
    import jinja2  # It takes a while to import, and most commands do not need it.

    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template: jinja2.Template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, lstrip_blocks=True, optimized=False
    )
    grid: dict[str, dict[str, tuple[int, Report]]] = {}
    for number, case in enumerate(report["cases"]):
        grid.setdefault(title_of(case), {})[case["device"]] = number, case
    return template.render(
        report=report,
        logs=logs,
        grid=grid,
        devices=list(dict.fromkeys(case["device"] for case in report["cases"])),
        counts=Counter(case["status"] for case in report["cases"]),
        findings=by_code(report),
        title_of=title_of,
        decimal=decimal,
    )
