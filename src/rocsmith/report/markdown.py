"""A report as Markdown, for a pull request. Text from subjects and users is never markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.filesize import decimal

from rocsmith.findings import Finding, shared_advice
from rocsmith.report import rows
from rocsmith.report.document import Report
from rocsmith.report.layout import SIZE_HEADERS, by_code, size_rows
from rocsmith.report.terminal import escaped
from rocsmith.results.result import UNTESTED
from rocsmith.results.verdict import Status

_STATUSES: tuple[Status, ...] = ("pass", "fail", "limit", "not-run")
_MOST_LINES = 15
_LONGEST_SPAN = 400


def markdown(report: Report) -> str:
    return escaped("\n\n".join(_blocks(report))) + "\n"


def _code(text: object) -> str:
    """Quote text as a code span, in which nothing is a link, a mention or markup."""
    line = " ".join(str(text).split())[:_LONGEST_SPAN]
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _table(headers: Sequence[str], body: Iterable[Sequence[object]]) -> str:
    lines = [headers, ["---"] * len(headers), *body]
    return "\n".join(f"| {' | '.join(_cell(text) for text in line)} |" for line in lines)


def _cell(text: object) -> str:
    return str(text).replace("|", "\\|")


def _list(lines: Sequence[str]) -> str:
    shown = list(lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        shown.append(f"and {len(lines) - _MOST_LINES} more")
    return "\n".join(f"- {line}" for line in shown)


def _blocks(report: Report) -> Iterator[str]:
    yield f"## {_code(report.subject)}: {report.status}"
    if evidence := " ".join(report.evidence):
        yield f"**{evidence}**" if UNTESTED in report.evidence else evidence
    if report.error:
        last_lines = report.error.message.splitlines()[-_MOST_LINES:]
        yield _list([_code(line) for line in last_lines if line.strip()])
    yield from _changes(report)
    for severity in ("error", "warning"):
        groups = [group for group in by_code(report.findings) if group[0].severity == severity]
        if groups:
            yield f"### {severity.title()}s"
            yield _list([_finding(group) for group in groups])
    yield from _tables(report)
    if report.limits:
        yield "### Known limits"
        yield _list([f"{_code(limit.workload)}: {_code(limit.why)}" for limit in report.limits])
    if report.artifacts:
        sizes = ((_code(artifact.path), decimal(artifact.size)) for artifact in report.artifacts)
        yield f"<details><summary>{len(report.artifacts)} artifacts</summary>"
        yield _table(("Artifact", "Size"), sizes)
        yield "</details>"


def _changes(report: Report) -> Iterator[str]:
    if report.changes is None:
        return
    yield "### Since the baseline"
    for heading, lines in report.changes.items():
        yield f"**{heading}**\n\n{_list([_code(line) for line in lines])}"
    if not report.changes:
        yield "Nothing has changed."


def _tables(report: Report) -> Iterator[str]:
    if report.cases:
        yield "### Cases"
        yield _table(("Target", *_STATUSES, "Evidence"), _by_target(report))
    if counts := rows.counts(report.cases):
        yield _table(rows.COUNT_HEADERS, ((_code(device), *cells) for device, *cells in counts))
    for heading, tests in rows.grouped(report.cases)[0].items():
        yield f"**{heading}**"
        yield _list([f"{_code(test.name)} on {' '.join(test.devices('fail'))}" for test in tests])
    libraries = [
        (_code(row.library), row.checked, " ".join(row.tensile or row.targets))
        for row in report.libraries
        if row.targets or row.tensile
    ]
    if libraries:
        yield _table(("Library", "Checked", "Has code for"), libraries)
    if report.slimmed:
        sizes = ((_code(library), *cells) for library, *cells in size_rows(report.slimmed))
        yield _table(SIZE_HEADERS, sizes)


def _by_target(report: Report) -> Iterator[Sequence[object]]:
    for device in dict.fromkeys(case.device for case in report.cases):
        cases = [case for case in report.cases if case.device == device]
        counts = Counter(case.status for case in cases)
        levels = ", ".join(sorted({case.evidence for case in cases}))
        yield _code(device), *(counts[status] or "" for status in _STATUSES), levels


def _finding(group: Sequence[Finding]) -> str:
    targets = " ".join(dict.fromkeys(finding.target for finding in group if finding.target))
    first = group[0]
    lines = (first.message, *shared_advice(first.code, (finding.fix for finding in group)))
    return f"**{first.code}** {targets}: {'<br>'.join(map(_code, lines))}"
