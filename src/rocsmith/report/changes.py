"""What has changed since an earlier report, the baseline."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import Field
from rich.filesize import decimal

from rocsmith.errors import UsageError
from rocsmith.findings import Severity
from rocsmith.report.document import SCHEMA, Report, ReportModel
from rocsmith.report.layout import title_of
from rocsmith.results.rows import Row
from rocsmith.results.sections import Artifact
from rocsmith.results.verdict import Evidence, Observed, Status

_NOTABLE_SHARE = 0.01
_NOTABLE_BYTES = 10_000
TEST_HEADINGS = _FAILING, _NOT_RUN, _GONE, _FIXED, _NEW = (
    "Tests that newly fail",
    "Tests that no longer run",
    "Tests that are gone",
    "Tests that are fixed",
    "New tests",
)


class _ComparedCase(ReportModel):
    workload: str
    device: str
    kernel_db: bool
    status: Status
    evidence: Evidence
    observed: Observed = Field(default_factory=Observed)
    tests: tuple[Row, ...] | None = None
    """None in a report from before cases had tests."""


class _ComparedFinding(ReportModel):
    code: str
    severity: Severity
    target: str | None


class _ComparedTarget(ReportModel):
    name: str


class Baseline(ReportModel):
    """The keys of a report that are compared.

    A stored report is not read as a `Report`: that would derive each status anew, from
    observations that an older report lacks, and would refuse the workloads of a newer one.
    """

    cases: tuple[_ComparedCase, ...]
    findings: tuple[_ComparedFinding, ...]
    targets: tuple[_ComparedTarget, ...]
    artifacts: tuple[Artifact, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a report.json, or the one in a folder."""
        file = path / "report.json" if path.is_dir() else path
        try:
            content = json.loads(file.read_bytes())
            if content["schema"] != SCHEMA:
                raise UsageError(f"{file} has schema {content['schema']}.", fix="Upgrade rocsmith.")
            return cls.model_validate(content)
        except OSError as error:
            raise UsageError(f"Cannot read the baseline {file}: {error.strerror}.") from None
        except (ValueError, LookupError, TypeError):
            raise UsageError(f"{file} is not a report.json of rocsmith.") from None

    def statuses(self) -> dict[tuple[str, str], Status]:
        """Return the status of each case, by its device and title."""
        return {(case.device, title_of(case)): case.status for case in self.cases}

    def errors(self) -> set[tuple[str, str]]:
        """Return the target and the code of each error."""
        errors = (finding for finding in self.findings if finding.severity == "error")
        return {(finding.target or "", finding.code) for finding in errors}

    def target_names(self) -> set[str]:
        return {target.name for target in self.targets}

    def sizes(self) -> dict[str, int]:
        return {_unversioned(artifact): artifact.size for artifact in self.artifacts}


def _unversioned(artifact: Artifact) -> str:
    """Return a name for an artifact that stays the same across versions and targets."""
    name = re.sub(r"[_-]\d[^_-]*-\d+[._-](amd64|x86_64)\.", ".", artifact.path)
    return f"{name.partition('-')[0]} image" if artifact.format == "oci" else name


def changes(old: Baseline, report: Report) -> dict[str, list[str]]:
    """Return the changes as lines under headings. Empty headings are left out."""
    new = Baseline.model_validate(report, from_attributes=True)
    before, now = old.statuses(), new.statuses()
    targets = new.target_names()
    failing = [case for case, status in now.items() if status == "fail"]
    failed = [case for case, status in before.items() if status == "fail"]
    passed = [
        (device, title)
        for (device, title), status in before.items()
        if status == "pass" and _processor_of(device) in targets
    ]
    found = {
        "New failures": [" ".join(case) for case in failing if before.get(case) != "fail"],
        "New errors": [" ".join(error).strip() for error in sorted(new.errors() - old.errors())],
        "Lost targets": sorted(old.target_names() - targets),
        "No longer run": [
            " ".join(case) for case in passed if now.get(case, "not-run") == "not-run"
        ],
        "Fixed": [" ".join(case) for case in failed if now.get(case) == "pass"],
        **_test_changes(old, new),
        "New targets": sorted(targets - old.target_names()),
        "Sizes": list(_size_changes(old.sizes(), new.sizes())),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _test_changes(old: Baseline, new: Baseline) -> dict[str, list[str]]:
    """Compare the tests of each case that both reports have."""
    earlier = {(case.device, title_of(case)): case.tests for case in old.cases}
    is_one_program = len({title_of(case) for case in new.cases}) == 1
    found: dict[str, list[str]] = {heading: [] for heading in TEST_HEADINGS}
    for case in new.cases:
        if (tests := earlier.get((case.device, title_of(case)))) is None:
            continue
        before = {test.name: test.status for test in tests}
        now = {test.name: test.status for test in case.tests or ()}
        where = case.device if is_one_program else f"{case.device} {title_of(case)}:"
        for name in before | now:
            if heading := _heading(before.get(name), now.get(name)):
                found[heading].append(f"{where} {name}")
    return found


def _heading(before: str | None, now: str | None) -> str | None:
    """Return the heading for a test's two statuses. None stands for no such test."""
    if now == before:
        return None
    if now == "fail":
        return _FAILING
    if not (before and now):
        return _NEW if now else _GONE
    if now == "pass":
        return _FIXED if before == "fail" else None
    return _NOT_RUN if before in {"pass", "fail"} else None


def _processor_of(device: str) -> str:
    """Strip the features and compute units from a device such as gfx90a:xnack-@110."""
    return device.partition(":")[0].partition("@")[0]


def _size_changes(old: dict[str, int], new: dict[str, int]) -> Iterator[str]:
    for name in sorted(old.keys() & new.keys()):
        growth = new[name] - old[name]
        if abs(growth) > max(_NOTABLE_BYTES, _NOTABLE_SHARE * old[name]):
            share = growth / max(old[name], 1)
            yield f"{name}: {decimal(old[name])} to {decimal(new[name])} ({share:+.0%})"
