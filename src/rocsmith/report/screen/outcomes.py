"""The table of a result's cases, in their order. Cases with the same outcome share a row."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from rocsmith.report.layout import title_of
from rocsmith.report.screen.detail import Block, Detail, among, counted, left_out, targets
from rocsmith.report.terminal import tabulated
from rocsmith.results import rows
from rocsmith.results.cases import Case
from rocsmith.results.result import Result

T = TypeVar("T")
_HEADERS = ("Case", "Status", "Evidence", "Tests", "Targets")
_ALL_HEADERS = ("Target", "Case", "Status", "Evidence", "Compiles", "Launches", "Finding")
_LEAST_ROWS = 3
_FEW_ROWS = 6
_MOST_ROWS = 20


def table(result: Result, detail: Detail) -> Block:
    cases = result.cases
    if not cases:
        return []
    if detail is Detail.ALL:
        return [tabulated(_ALL_HEADERS, map(_whole_row, cases))]
    groups = _grouped(cases, lambda case: (title_of(case), *_outcome(case), _tests([case])))
    if len(groups) > _FEW_ROWS or detail < Detail.USUAL:
        groups = _with_workloads_joined(groups)
    if len(groups) > _FEW_ROWS and detail < Detail.USUAL:
        groups = _grouped(cases, lambda case: (case.is_program, *_outcome(case)))
    shown = groups
    if detail is Detail.LEAST and len(groups) > _LEAST_ROWS + 1:
        shown = groups[:_LEAST_ROWS]
    elif len(groups) > _MOST_ROWS:
        shown = sorted(groups, key=lambda group: group[0].status == "pass")[:_MOST_ROWS]
    every = targets(result)
    body = [
        (
            _name(group),
            *_outcome(group[0]),
            _tests(group),
            among((case.device for case in group), every, detail),
        )
        for group in shown
    ]
    used = [at for at in range(len(_HEADERS)) if any(row[at] for row in body)]
    headers, *cells = ([row[at] for at in used] for row in (_HEADERS, *body))
    return [tabulated(headers, cells), *left_out(len(groups) - len(shown), "")]


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _with_workloads_joined(groups: Sequence[list[Case]]) -> list[list[Case]]:
    """Join the workloads that have one outcome on the same targets, unless they have failed."""

    def key(group: list[Case]) -> Hashable:
        first = group[0]
        if first.is_program or first.tests or first.status == "fail":
            return id(group)
        return _outcome(first), frozenset(case.device for case in group)

    return [[case for group in alike for case in group] for alike in _grouped(groups, key)]


def _outcome(case: Case) -> tuple[str, str]:
    return case.status, "sampled" if case.sampled else case.evidence


def _name(cases: Sequence[Case]) -> str:
    names = {case.workload for case in cases}
    if len({title_of(case) for case in cases}) == 1:
        return title_of(cases[0])
    if len(names) == 1:
        return cases[0].workload
    if cases[0].is_program:
        return f"{cases[0].workload} and {len(names) - 1} more"
    runs = {(case.workload, case.device) for case in cases}
    is_each_on_each_target = len(runs) == len(names) * len({case.device for case in cases})
    return (
        counted(len(names), "workload") if is_each_on_each_target else counted(len(cases), "case")
    )


def _tests(cases: Sequence[Case]) -> str:
    """Count the tests of each of the cases, or of them all if they differ."""
    each = [rows.counted(case.tests) for case in cases]
    is_same = len({case.workload for case in cases}) == 1 and all(one == each[0] for one in each)
    count = each[0] if is_same else rows.counted(test for case in cases for test in case.tests)
    said = ", ".join(f"{count[key]:,} {key}" for key in rows.SHOWN_STATUSES if count[key])
    return said if is_same or not said else f"{said} in all"


def _whole_row(case: Case) -> tuple[object, ...]:
    code = case.findings[0].code if case.findings else ""
    return case.device, title_of(case), *_outcome(case), case.compiles, case.launches, code
