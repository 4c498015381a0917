"""The one result type. Every report is made from it."""

from dataclasses import dataclass, replace
from typing import Literal

from rocsmith.audit.device_code import Coverage
from rocsmith.build.conan import Built
from rocsmith.findings import Finding, ranked
from rocsmith.smoke.cases import Case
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
class Tested:
    cases: tuple[Case, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Those that belong to no case."""

    def __add__(self, other: "Tested") -> "Tested":
        return Tested(self.cases + other.cases, self.findings + other.findings)

    @property
    def failed(self) -> bool:
        found = (*self.findings, *(each for case in self.cases for each in case.findings))
        return any(each.severity == "error" for each in found)

    def passed(self) -> "Tested":
        if self.failed:
            raise CasesFailedError(self)
        return self


class CasesFailedError(Exception):
    """Ends a task whose tests did not pass, so that its result is not kept."""

    def __init__(self, tested: Tested) -> None:
        super().__init__(tested)
        self.tested = tested


@dataclass(frozen=True)
class Result:
    subject: str
    targets: tuple[Target, ...] = ()
    workloads: tuple[Workload, ...] = ()
    cases: tuple[Case, ...] = ()
    other_findings: tuple[Finding, ...] = ()
    """Those that belong to no case."""
    builds: tuple[Built, ...] = ()
    repairs: tuple[tuple[str, Repair], ...] = ()
    """Each with its recipe's name."""
    limits: tuple[Limit, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    databases: str | None = None
    """Where in the subject the kernel databases among the artifacts belong."""
    artifacts: tuple[Artifact, ...] = ()
    error: str | None = None
    """Why the build stopped before anything could be tested."""

    def joined(self, tested: Tested) -> "Result":
        findings = (*self.other_findings, *tested.findings)
        return replace(self, cases=(*self.cases, *tested.cases), other_findings=findings)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return ranked([*self.other_findings, *(f for case in self.cases for f in case.findings)])

    @property
    def status(self) -> Literal["pass", "fail", "not-run"]:
        """ "not-run" if no workload fitted one of the devices, which is then not tested at all."""
        if self.error or any(each.severity == "error" for each in self.findings):
            return "fail"
        ran = {case.device for case in self.cases if case.status != "not-run"}
        return "pass" if all(case.device in ran for case in self.cases) else "not-run"
