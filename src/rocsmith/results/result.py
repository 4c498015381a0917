"""The one result type. Every report is made from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rocsmith.engine.tasks import TaskFailedError
from rocsmith.findings import Finding, ranked
from rocsmith.results import verdict
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage, merged
from rocsmith.results.sections import Artifact, Audited, Built, Precompiled, Slimmed
from rocsmith.results.verdict import LEVEL_OF, Asked, Device
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

UNTESTED = "This release ran no test: its stack has no workloads, and its recipes no tests."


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
        """Return results that need a passing case on each target, at the device's level."""
        return cls(tuple(cases), (), tuple((str(target), LEVEL_OF[device]) for target in targets))

    def __add__(self, other: "TestResults") -> "TestResults":
        return TestResults(
            self.cases + other.cases,
            self.findings + other.findings,
            self.asked + other.asked,
            merged(self.coverage + other.coverage),
        )

    @property
    def all_findings(self) -> tuple[Finding, ...]:
        return ranked([*self.findings, *(found for case in self.cases for found in case.findings)])

    def passed(self) -> "TestResults":
        """Return self, or raise CasesFailedError if a test did not pass. No tests is a pass."""
        status = verdict.of_command(self.all_findings, self.asked, self.cases, worked_on_files=True)
        if status != "pass":
            raise CasesFailedError(self)
        return self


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
    tested: TestResults = TestResults()
    error: str | None = None
    """Why the build stopped before anything could be tested."""
    packages: tuple[str, ...] = ()
    """NAME=VERSION of each package that apt took for --base debian:SUITE."""

    audited: Audited | None = None
    built: Built | None = None
    precompiled: Precompiled | None = None
    slimmed: Slimmed | None = None

    artifacts: tuple[Artifact, ...] = ()
    out: Path | None = None
    """The folder that has the reports, the logs and the artifacts, if they were written."""
    log_paths: tuple[str, ...] = ()
    """The path of each case's log below `out`, in the order of `cases`."""
    changes: Mapping[str, Sequence[str]] | None = None
    """What differs from the baseline, if one was given."""

    def joined(self, tested: TestResults) -> "Result":
        return replace(self, tested=self.tested + tested)

    @property
    def cases(self) -> tuple[Case, ...]:
        return self.tested.cases

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.tested.all_findings

    @property
    def status(self) -> Literal["pass", "fail", "not-run"]:
        """The verdict: "not-run" if nothing was checked, or a card lacks a required pass."""
        if self.error:
            return "fail"
        return verdict.of_command(
            self.findings, self.tested.asked, self.cases, worked_on_files=self._worked_on_files
        )

    @property
    def evidence(self) -> list[str]:
        """Sentences on what was run and what was not."""
        has_failed = self.status == "fail"
        if said := list(verdict.sentences(self.tested.asked, self.cases, has_failed=has_failed)):
            return said
        if self.artifacts:
            return [UNTESTED] if self.built and self.built.builds else []
        if self.error:
            return []
        if self._worked_on_files or has_failed:
            return ["Only files were read. Nothing was run."]
        return ["This is not a pass: nothing was checked."]

    @property
    def _worked_on_files(self) -> bool:
        return any(section is not None for section in (self.audited, self.built, self.slimmed))
