"""Running a suite on a target, and keeping what has been done so that a run can be resumed."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from rocsmith import atomic
from rocsmith.formats.tree import remove
from rocsmith.hashing import digest
from rocsmith.lock import model
from rocsmith.results.rows import Row
from suites.catalogue import LOCK, Suite
from suites.programs import GoogleTests, Order

_MOST_ATTEMPTS = 20
_T = TypeVar("_T")


@dataclass
class Record:
    """What is known of one suite on one target."""

    tests: dict[str, Row] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    """Each finding that is an error, as "CODE: DETAIL", unless it only sums up failed tests."""
    left: list[str] | None = None
    """The tests that the next attempt runs. None stands for all."""
    attempts: int = 0
    seconds: float = 0
    instructions: int = 0

    @property
    def is_finished(self) -> bool:
        return self.left == [] or self.attempts == _MOST_ATTEMPTS


def folder_of(suite: Suite, out: Path) -> Path:
    """Return the folder of a suite's results. A changed sample or package starts a new one."""
    packages = [package.sha256 for package in model.read(LOCK).packages_of(suite.root)]
    return out / f"{suite.name}-{digest([repr(suite), packages])[:8]}"


def order_of(tests: GoogleTests, folder: Path) -> Order:
    if order := _read(Order, folder / "order.json"):
        return order
    order = tests.order(_emptied(folder / "listing"))
    _write(order, folder / "order.json")
    return order


def record_of(target: str, folder: Path) -> Record:
    return _read(Record, folder / f"{target}.json") or Record()


def finish(tests: GoogleTests, target: str, folder: Path) -> Record:
    """Run what is left. After a crash, the tests that it did not reach run in a new process."""
    record, order = record_of(target, folder), order_of(tests, folder)
    while not record.is_finished:
        began, work = time.monotonic(), _emptied(folder / f"{target}-{record.attempts + 1}")
        case, rows = tests.attempt(target, order, record.left, work)
        record.tests |= {row.name: row for row in rows}
        # The few tests that are left after a crash may all skip themselves, and launch nothing.
        ignored = {"test-failed", "gpu-backend-not-loaded"} if record.left else {"test-failed"}
        record.errors += [
            f"{found.code}: {found.detail}"
            for found in case.findings
            if found.severity == "error" and found.code not in ignored
        ]
        record.left = unreached(rows)
        record.attempts += 1
        record.seconds += time.monotonic() - began
        record.instructions += case.instructions
        _write(record, folder / f"{target}.json")
    return record


def unreached(rows: Sequence[Row]) -> list[str]:
    """Return the tests with no verdict that are worth another attempt.

    One that follows a test which ended well, or starts the run, is itself what stopped its program.
    """
    return [
        row.name
        for before, row in itertools.pairwise(rows)
        if row.status == "not-run" and before.status in {"fail", "not-run"}
    ]


def _emptied(folder: Path) -> Path:
    if folder.exists():
        remove(folder)
    folder.mkdir(parents=True)
    return folder


def _read(kind: type[_T], path: Path) -> _T | None:
    return TypeAdapter(kind).validate_json(path.read_bytes()) if path.exists() else None


def _write(value: object, path: Path) -> None:
    with atomic.replacing(path) as new:
        new.write_bytes(TypeAdapter(type(value)).dump_json(value))
