"""Titles, groups and tables that several kinds of report share."""

from collections.abc import Iterable
from itertools import groupby
from typing import Protocol

from rich.filesize import decimal

from rocsmith.findings import Finding
from rocsmith.results.sections import LibrarySize, Slimmed
from rocsmith.results.verdict import Judged

SIZE_HEADERS = ("Library", "Before", "After", "Left")


class TitledCase(Judged, Protocol):
    """A case of this run or of a baseline."""

    @property
    def workload(self) -> str: ...
    @property
    def kernel_db(self) -> bool: ...


def title_of(case: TitledCase) -> str:
    """Return a title that is unique among the cases of one target."""
    title = case.workload
    if not case.kernel_db:
        title += " (no kernel db)"
    if "hardware" in {case.evidence, case.observed.level}:
        title += " (GPU)"
    return title


def by_code(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group ranked findings by their severity and code."""
    groups = groupby(findings, key=lambda finding: (finding.severity, finding.code))
    return [list(group) for _, group in groups]


def size_rows(slimmed: Slimmed) -> list[tuple[str, str, str, str]]:
    """Return the table of a slimmed subject's sizes, whose columns are SIZE_HEADERS."""
    total = LibrarySize("total", before=slimmed.before, after=slimmed.after)
    return [
        (row.library, decimal(row.before), decimal(row.after), f"{row.after / row.before:.0%}")
        for row in (*slimmed.libraries, total)
        if row.before
    ]
