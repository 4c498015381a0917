"""A report as a summary for a pull request. Text from subjects and users stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.filesize import decimal

from rocsmith.findings import shared_advice
from rocsmith.report.document import SIZE_HEADERS, Report, by_code, size_rows
from rocsmith.report.terminal import escaped
from rocsmith.results.result import UNTESTED

_STATUSES = ("pass", "fail", "limit", "not-run")
_MOST_LINES = 15
_LONGEST = 400


def markdown(report: Report) -> str:
    return escaped("\n\n".join(_blocks(report))) + "\n"


def _code(text: object) -> str:
    """Quote text as a code span, in which nothing is a link, a mention or markup."""
    line = " ".join(str(text).split())[:_LONGEST]
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(_cell(each) for each in line)} |" for line in lines)


def _cell(text: object) -> str:
    return str(text).replace("|", "\\|")


def _list(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_LINES} more"] * (len(lines) > _MOST_LINES)
    return "\n".join(f"- {line}" for line in (*lines[:_MOST_LINES], *more))


def _blocks(report: Report) -> Iterator[str]:
    yield f"## {_code(report['subject'])}: {report['status']}"
    yield from (f"**{each}**" for each in report["evidence"] if each == UNTESTED)
    if error := report.get("error"):
        yield _list(
            [_code(line) for line in error["message"].splitlines()[-_MOST_LINES:] if line.strip()]
        )
    if "changes" in report:
        yield "### Since the baseline"
        for heading, lines in report["changes"].items():
            yield f"**{heading}**\n\n{_list(list(map(_code, lines)))}"
        yield from ["Nothing has changed."] * (not report["changes"])
    yield from _tables(report)
    for severity in ("error", "warning"):
        if groups := [each for each in by_code(report) if each[0]["severity"] == severity]:
            yield f"### {severity.title()}s"
            yield _list(list(map(_finding, groups)))
    if report["limits"]:
        yield "### Known limits"
        yield _list(
            [f"{_code(each['workload'])}: {_code(each['why'])}" for each in report["limits"]]
        )
    if report["artifacts"]:
        sizes = ((_code(each["path"]), decimal(each["size"])) for each in report["artifacts"])
        yield f"<details><summary>{len(report['artifacts'])} artifacts</summary>"
        yield _table(("Artifact", "Size"), sizes)
        yield "</details>"
    yield from report["evidence"]


def _tables(report: Report) -> Iterator[str]:
    if report["cases"]:
        yield _table(("Target", *_STATUSES, "Evidence"), _by_target(report))
    if rows := [each for each in report["libraries"] if each["targets"] or each["tensile"]]:
        cells = (
            (_code(e["library"]), e["checked"], " ".join(e["tensile"] or e["targets"]))
            for e in rows
        )
        yield _table(("Library", "Checked", "Has code for"), cells)
    if "slimmed" in report:
        yield _table(SIZE_HEADERS, ((_code(name), *rest) for name, *rest in size_rows(report)))


def _by_target(report: Report) -> Iterator[Sequence[object]]:
    for device in dict.fromkeys(case["device"] for case in report["cases"]):
        cases = [case for case in report["cases"] if case["device"] == device]
        counts = Counter(case["status"] for case in cases)
        levels = ", ".join(sorted({case["evidence"] for case in cases}))
        yield _code(device), *(counts[status] or "" for status in _STATUSES), levels


def _finding(group: Sequence[Report]) -> str:
    targets = " ".join(dict.fromkeys(each["target"] for each in group if each["target"]))
    first = group[0]
    lines = (first["message"], *shared_advice(first["code"], (each["fix"] for each in group)))
    return f"**{first['code']}** {targets}: {'<br>'.join(map(_code, lines))}"
