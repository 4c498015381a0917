"""What the reader of a result must act on or should know, with the most urgent first."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from rich.text import Text

from rocsmith.findings import Finding, catalogue, shared_advice
from rocsmith.report import rows
from rocsmith.report.changes import TEST_HEADINGS
from rocsmith.report.logs import log_paths
from rocsmith.report.screen.detail import Block, Detail, among, left_out, targets
from rocsmith.report.terminal import escaped, prose, styled, whole
from rocsmith.results.cases import Case
from rocsmith.results.result import UNTESTED, Result
from rocsmith.subjects.scope import some

_TEST_FAILED = "test-failed"
_DETAILS = 8
_FEW_DETAILS = 2
_TESTS = 20
_REASONS = 5
_MESSAGE_LINES = 3
_MESSAGE_WORDS = 30


def blocks(result: Result, detail: Detail) -> Iterator[Block]:
    groups = groupby(result.findings, attrgetter("severity", "code", "in_base"))
    kinds = [list(group) for _, group in groups]

    def findings(severity: str, *, of_tests: bool = False) -> Iterator[Block]:
        for kind in kinds:
            is_of_tests = kind[0].code == _TEST_FAILED and severity == "error"
            if kind[0].severity == severity and is_of_tests == of_tests:
                yield _finding(result, kind, detail)

    found = [
        [prose(result.error)] if result.error else [],
        [Text(UNTESTED, "yellow")] if UNTESTED in result.evidence else [],
        *findings("error"),
        *_failed_tests(result, detail),
        *findings("error", of_tests=True),
        *_reasons(result, "not-run", detail),
        *_changes(result, detail),
        *findings("warning"),
        *_limits(result, detail),
        *findings("note"),
        *_reasons(result, "fail", detail),
        *_reasons(result, "pass", detail),
    ]
    if detail >= Detail.USUAL:
        yield from found
    else:
        yield [item for block in found for item in block]


def _heading(word: str, *parts: str) -> Text:
    return Text.assemble(styled(word), *(f"  {escaped(part)}" for part in parts if part))


def _finding(result: Result, findings: Sequence[Finding], detail: Detail) -> Block:
    """Return the lines of one code: what broke, where, and what to do."""
    first = findings[0]
    where = among((found.target for found in findings if found.target), targets(result), detail)
    heading = _heading(first.severity, first.code, where, "(in the base)" if first.in_base else "")
    cause = prose(f"  {catalogue()[first.code].cause}")
    if detail is Detail.LEAST:
        return [heading]
    if detail is Detail.SHORT:
        return [heading, cause]
    lines = [heading]
    # The list of failed tests, just above, says more than this finding's details.
    if first.code != _TEST_FAILED or not any(case.tests for case in result.cases):
        seen = list(dict.fromkeys(found.detail for found in findings if found.detail))
        is_urgent = first.severity == "error" and not first.in_base
        shown = seen[: detail.most(_DETAILS if is_urgent else _FEW_DETAILS)]
        lines += [cause, *(prose(_indented(text)) for text in shown)]
        lines += left_out(len(seen) - len(shown))
    advice = shared_advice(first.code, (found.fix for found in findings))
    lines += (prose(f"  {text}") for text in advice)
    if result.out and (first.severity == "error" or detail is Detail.ALL):
        wanted = set(findings)
        logs = zip(result.cases, log_paths(result), strict=True)
        if log := next((log for case, log in logs if wanted.intersection(case.findings)), None):
            lines.append(whole(f"  Log: {result.out / log}"))
    return lines


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.split("\n"))


def _failed_tests(result: Result, detail: Detail) -> Iterator[Block]:
    every = targets(result)
    for heading, tests in rows.grouped(result.cases)[0].items():
        lines = [prose(f"{heading}:")]
        shown = tests[: detail.most(_TESTS)]
        for test in shown:
            lines.append(whole(f"  {test.name}"))
            if len(every) > 1:
                lines.append(prose(f"    on {among(test.devices('fail'), every, detail)}"))
            lines += (prose(f"    {line}") for line in _message(test.failure, detail))
        yield lines + left_out(len(tests) - len(shown))


def _message(text: str, detail: Detail) -> Iterator[str]:
    """Yield the start of a test's message. It is cut only between words."""
    lines = [line for line in text.splitlines() if line.strip()]
    if detail is Detail.ALL:
        yield from lines
        return
    for number, line in enumerate(lines[:_MESSAGE_LINES], 1):
        words = line.split()
        is_cut = words[_MESSAGE_WORDS:] or (number == _MESSAGE_LINES and lines[number:])
        yield " ".join(words[:_MESSAGE_WORDS]) + (" ..." if is_cut else "")


def _reasons(result: Result, status: str, detail: Detail) -> Iterator[Block]:
    """Yield the reasons or notes of the cases with a status. Cases with one reason share it."""
    if status == "pass" and detail < Detail.USUAL:
        return
    alike: dict[str, list[Case]] = {}
    for case in result.cases:
        if case.status == status and case.reason:
            alike.setdefault(case.reason, []).append(case)
    if detail is Detail.LEAST and alike:
        alike = {"": [case for cases in alike.values() for case in cases]}
    shown = list(alike.items())[: detail.most(_REASONS)]
    for reason, cases in shown:
        names = dict.fromkeys(case.workload for case in cases)
        where = among((case.device for case in cases), targets(result), detail)
        word = status if status in {"not-run", "limit"} else "note"
        heading = _heading(word, some(names, detail.most(2) or len(names)), where)
        yield [heading, prose(_indented(reason))] if reason else [heading]
    yield left_out(len(alike) - len(shown), "")


def _limits(result: Result, detail: Detail) -> Iterator[Block]:
    limits = result.built.limits if result.built else ()
    if not limits:
        yield from _reasons(result, "limit", detail)
    for limit in limits:
        heading = _heading("limit", limit.workload, limit.finding)
        yield [heading, prose(f"  {limit.why}")] if detail >= Detail.USUAL else [heading]


def _changes(result: Result, detail: Detail) -> Iterator[Block]:
    """Yield what differs from the baseline."""
    for heading, changes in (result.changes or {}).items():
        shown = changes[: detail.most(_TESTS)]
        more = left_out(len(changes) - len(shown))
        if detail < Detail.USUAL:
            yield [prose(f"{heading}: {some(changes, 1)}")]
        elif heading in TEST_HEADINGS:
            yield [prose(f"{heading}:"), *(whole(f"  {name}") for name in shown), *more]
        else:
            yield [prose(f"{heading}: {'; '.join(shown)}"), *more]
