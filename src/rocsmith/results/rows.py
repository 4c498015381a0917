"""A row: one of the tests that a program has reported."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

RowStatus = Literal["fail", "not-run", "pass", "skip"]
"""Of several runs of one test, the one whose status comes first here is kept."""
SHOWN_STATUSES: tuple[RowStatus, ...] = ("pass", "fail", "skip", "not-run")
LONGEST_MESSAGE = 1000


@dataclass(frozen=True, slots=True)
class Row:
    """One test of a program."""

    name: str
    """Unique in its case. If two programs have a test of one name, each is "PROGRAM: NAME"."""
    status: RowStatus
    """A test that skips or disables itself is "skip". A pass is at its case's level."""
    message: str = ""
    """Why it did not pass, in at most 1,000 characters."""


def bounded(message: str) -> str:
    message = message.strip()
    return message if len(message) <= LONGEST_MESSAGE else f"{message[: LONGEST_MESSAGE - 3]}..."


def counted(rows: Iterable[Row]) -> Counter[RowStatus]:
    return Counter(row.status for row in rows)
