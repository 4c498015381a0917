"""The one result type. Every report is made from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rocsmith.audit.device_code import Coverage
from rocsmith.build.conan import Built
from rocsmith.findings import Finding, ranked
from rocsmith.smoke.cases import Case, Evidence
from rocsmith.smoke.suite import Device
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


_EVIDENCE_OF: dict[Device, Evidence] = {"virtual": "compiled", "cpu": "executed", "gpu": "hardware"}
Asked = tuple[tuple[str, Evidence], ...]
"""Devices, each with a level of evidence that it must reach."""


def unreached(asked: Asked, cases: Sequence[Case]) -> Asked:
    """Return the levels that have no passing case. A kernel that was run was also compiled."""
    ran = [case for case in cases if case.status in {"pass", "limit"}]
    reached = {(case.device, level) for case in ran for level in ("compiled", case.evidence)}
    return tuple(each for each in dict.fromkeys(asked) if each not in reached)


@dataclass(frozen=True)
class Tested:
    cases: tuple[Case, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Those that belong to no case."""
    asked: Asked = ()

    @classmethod
    def asking(cls, device: Device, targets: Iterable[Target], cases: Iterable[Case]) -> "Tested":
        """Cases of which at least one must pass on each target, with the device's evidence."""
        return cls(tuple(cases), (), tuple((str(each), _EVIDENCE_OF[device]) for each in targets))

    def __add__(self, other: "Tested") -> "Tested":
        findings = self.findings + other.findings
        return Tested(self.cases + other.cases, findings, self.asked + other.asked)

    @property
    def failed(self) -> bool:
        found = (*self.findings, *(each for case in self.cases for each in case.findings))
        errors = any(each.severity == "error" for each in found)
        return errors or bool(unreached(self.asked, self.cases))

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
    asked: Asked = ()

    def joined(self, tested: Tested) -> "Result":
        findings = (*self.other_findings, *tested.findings)
        cases, asked = self.cases + tested.cases, self.asked + tested.asked
        return replace(self, cases=cases, other_findings=findings, asked=asked)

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
