"""The tests of a report's cases, laid out for any kind of report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rocsmith.report.layout import title_of
from rocsmith.results.cases import Case
from rocsmith.results.rows import SHOWN_STATUSES, Row, RowStatus, counted
from rocsmith.results.verdict import Evidence

COUNT_HEADERS = ("Target", "Evidence", "Tests", *SHOWN_STATUSES)
_NOISE = re.compile(
    r"CTest says: "
    r"|:\d:[\w.]+ *:\d+ *:"  # HIP's log.
    r"|MIOpen(\(\w+\))?: (Info|Warning)"
    r"|(rocBLAS|rocblaslt|hipBLASLt) (info|warning)"
    r"|\S*amdgpu\.ids: No such file"
    r"|LoadLib\(.*\) failed"
    r"|Warning: (Resource leak detected|Agent creation failed)"
)
"""The starts of lines that a runtime or a test runner adds to a test's output."""


@dataclass(slots=True)
class Across:
    """One test on every target that has it."""

    name: str
    rows: dict[str, Row] = field(default_factory=dict)
    """By the device."""

    def devices(self, status: RowStatus) -> list[str]:
        return [device for device, row in self.rows.items() if row.status == status]

    @property
    def failure(self) -> str:
        """The message of its first failure, with the test's own lines before the runtime's."""
        message = next((row.message for row in self.rows.values() if row.status == "fail"), "")
        return "\n".join(sorted(message.splitlines(), key=lambda line: bool(_NOISE.match(line))))


def evidence_of(case: Case) -> Evidence:
    """Return the evidence of a case's passed tests. They have computed even if others have not."""
    return case.observed.level if case.launches else "none"


def counts(cases: Sequence[Case]) -> list[tuple[str, ...]]:
    """Return the table of each target's tests, whose columns are COUNT_HEADERS."""
    tests: dict[tuple[str, str], list[Row]] = {}
    for case in (case for case in cases if case.tests):
        tests.setdefault((case.device, evidence_of(case)), []).extend(case.tests)
    table = []
    for (device, evidence), rows in tests.items():
        count = counted(rows)
        numbers = (len(rows), *(count[status] for status in SHOWN_STATUSES))
        table.append((device, evidence, *(f"{number:,}" for number in numbers)))
    return table


def grouped(cases: Sequence[Case]) -> tuple[dict[str, list[Across]], dict[str, list[Across]]]:
    """Return the tests that fail, and the others, under headings. Empty ones are left out."""
    some: list[Across] = []
    every: list[Across] = []
    not_run: list[Across] = []
    others: list[Across] = []
    for test, devices in _across_targets(cases):
        if failing := test.devices("fail"):
            (some if len(failing) < devices else every).append(test)
        else:
            (not_run if test.devices("not-run") else others).append(test)
    is_one_target = len({case.device for case in cases}) == 1
    failed = {
        "Tests that fail on only some targets": some,
        "Tests that fail" if is_one_target else "Tests that fail on every target": every,
    }
    rest = {"Tests that were not run": not_run, "Tests that pass or skip": others}
    return _filled(failed), _filled(rest)


def _filled(groups: dict[str, list[Across]]) -> dict[str, list[Across]]:
    return {heading: tests for heading, tests in groups.items() if tests}


def _across_targets(cases: Sequence[Case]) -> list[tuple[Across, int]]:
    """Return each test, with the number of targets that its program has run on."""
    by_title: dict[str, list[Case]] = {}
    for case in cases:
        by_title.setdefault(title_of(case), []).append(case)
    suites = {title: runs for title, runs in by_title.items() if any(run.tests for run in runs)}
    found: list[tuple[Across, int]] = []
    for title, runs in suites.items():
        tests: dict[str, Across] = {}
        for case in runs:
            for row in case.tests:
                if row.name not in tests:
                    tests[row.name] = Across(
                        f"{title}: {row.name}" if len(suites) > 1 else row.name
                    )
                tests[row.name].rows[case.device] = row
        devices = len({case.device for case in runs})
        found += ((test, devices) for test in tests.values())
    return found
