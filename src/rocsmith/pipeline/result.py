"""The one result type. Every report is made from it."""

from dataclasses import dataclass

from rocsmith.build.conan import Built
from rocsmith.findings import Finding, ranked
from rocsmith.smoke.cases import Case
from rocsmith.spec.recipe import Repair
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
    artifacts: tuple[Artifact, ...] = ()
    error: str | None = None
    """Why the build stopped before anything could be tested."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a recipe declares as a limit stays with its case."""
        counted = (case for case in self.cases if case.status != "limit")
        return ranked([*self.other_findings, *(f for case in counted for f in case.findings)])

    @property
    def sound(self) -> bool:
        return self.error is None and not any(each.severity == "error" for each in self.findings)
