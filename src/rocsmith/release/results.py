"""The one result type. Every report is made from it."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from rocsmith.audit.device_code import CardSupport
from rocsmith.audit.survey import Checked, Coverage, coverage_of
from rocsmith.build.tasks import FinishedBuild
from rocsmith.device.testbed import Device
from rocsmith.device.virtual import TOP
from rocsmith.execution.graph import TaskFailedError
from rocsmith.findings import Finding, ranked
from rocsmith.formats.tree import Tree
from rocsmith.slim.sizes import Slimmed
from rocsmith.smoke.cases import Case, Evidence
from rocsmith.spec.recipe import Limit, Repair
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


@dataclass(frozen=True)
class Artifact:
    path: str
    """Relative to the output folder."""
    format: str
    sha256: str
    size: int


@dataclass(frozen=True)
class RecipeVersion:
    recipe: str
    version: str
    sources: tuple[str, ...]
    """Each source that it is made from, with its version."""


_EVIDENCE_OF: dict[Device, Evidence] = {"virtual": "compiled", "cpu": "executed", "gpu": "hardware"}
Asked = tuple[tuple[str, Evidence], ...]
"""Devices, each with a level of evidence that it must reach."""


def unreached(asked: Asked, cases: Sequence[Case]) -> Asked:
    """Return the levels that have no passing case. A kernel that was run was also compiled."""
    ran = [case for case in cases if case.status in {"pass", "limit"}]
    reached = {(case.device, level) for case in ran for level in ("compiled", case.evidence)}
    return tuple(each for each in dict.fromkeys(asked) if each not in reached)


@dataclass(frozen=True)
class TestResults:
    __test__ = False  # pytest would take it for a test by its name.

    cases: tuple[Case, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The findings that belong to no case."""
    asked: Asked = ()
    coverage: tuple[Coverage, ...] = ()

    @classmethod
    def asking(
        cls, device: Device, targets: Iterable[Target], cases: Iterable[Case]
    ) -> "TestResults":
        """Require at least one of the cases to pass on each target, with the device's evidence."""
        return cls(tuple(cases), (), tuple((str(each), _EVIDENCE_OF[device]) for each in targets))

    def __add__(self, other: "TestResults") -> "TestResults":
        findings = self.findings + other.findings
        return TestResults(
            self.cases + other.cases,
            findings,
            self.asked + other.asked,
            self.coverage + other.coverage,
        )

    @property
    def failed(self) -> bool:
        found = (*self.findings, *(each for case in self.cases for each in case.findings))
        errors = any(each.severity == "error" for each in found)
        return errors or bool(unreached(self.asked, self.cases))

    def passed(self) -> "TestResults":
        if self.failed:
            raise CasesFailedError(self)
        return self


def used_by(cases: Sequence[Case], files: Tree) -> tuple[Coverage, ...]:
    """Describe the libraries that some cases loaded, or that launched their kernels."""
    launchers = {path for case in cases for path in case.launchers}
    paths = sorted({path for case in cases for path in case.libraries}, key=posixpath.basename)
    return tuple(
        coverage_of(files, path, "launched" if path in launchers else "loaded")
        for path in paths
        if not path.startswith(f"{TOP}/")
    )


def _merged(rows: Iterable[Coverage]) -> tuple[Coverage, ...]:
    """Keep one row for each file, with the furthest that it was checked."""
    merged: dict[str, Coverage] = {}
    for row in rows:
        old = merged.setdefault(row.path, row)
        checked = max(old.checked, row.checked, key=get_args(Checked).index)
        tensile = old.tensile if row.tensile is None else (*(old.tensile or ()), *row.tensile)
        targets = tuple(dict.fromkeys((*old.targets, *row.targets)))
        merged[row.path] = replace(
            old, checked=checked, targets=targets, tensile=tensile and tuple(dict.fromkeys(tensile))
        )
    return tuple(merged.values())


class CasesFailedError(TaskFailedError):
    """Ends a task whose tests did not pass, so that its result is not kept."""

    def __init__(self, tested: TestResults) -> None:
        super().__init__(tested)
        self.tested = tested


@dataclass(frozen=True)
class Result:
    """What a check or a release has found. `status` is the verdict."""

    subject: str
    targets: tuple[Target, ...] = ()
    workloads: tuple[Workload, ...] = ()
    cases: tuple[Case, ...] = ()
    other_findings: tuple[Finding, ...] = ()
    """The findings that belong to no case."""
    builds: tuple[FinishedBuild, ...] = ()
    repairs: tuple[tuple[str, Repair], ...] = ()
    """Each repair, after the name of its recipe."""
    limits: tuple[Limit, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    cards: tuple[CardSupport, ...] = ()
    """From `audit`: each known card, with the libraries that have nothing for it."""
    unjudged: tuple[str, ...] = ()
    """Sentences about files that could not be read."""
    packages: tuple[str, ...] = ()
    """NAME=VERSION of each package that apt took for --base debian:SUITE."""
    databases: str | None = None
    """Where in the subject the kernel databases among the artifacts belong."""
    artifacts: tuple[Artifact, ...] = ()
    error: str | None = None
    """Why the build stopped before anything could be tested."""
    asked: Asked = ()
    excluded: tuple[tuple[str, str, str], ...] = ()
    """From `build`: (recipe, target, reason) for each recipe that was not built for a target."""
    out: Path | None = None
    """The folder that has the reports, the logs and the artifacts, if they were written."""
    changes: Mapping[str, Sequence[str]] | None = None
    """What differs from the baseline, if one was given."""
    components: tuple[RecipeVersion, ...] = ()
    slimmed: Slimmed | None = None
    """From `slim`: the sizes, and what was written."""

    def joined(self, tested: TestResults) -> "Result":
        findings = (*self.other_findings, *tested.findings)
        cases, asked = self.cases + tested.cases, self.asked + tested.asked
        coverage = _merged([*self.coverage, *tested.coverage])
        return replace(self, cases=cases, other_findings=findings, asked=asked, coverage=coverage)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return ranked([*self.other_findings, *(f for case in self.cases for f in case.findings)])

    @property
    def status(self) -> Literal["pass", "fail", "not-run"]:
        """The verdict is "not-run" if a device has no passing case at a level asked for."""
        if self.error or any(each.severity == "error" for each in self.findings):
            return "fail"
        return "not-run" if self.unreached else "pass"

    @property
    def unreached(self) -> Asked:
        every: Asked = tuple((case.device, "compiled") for case in self.cases)
        return unreached(self.asked + every, self.cases)
