"""Starting a broken runtime with a known workaround, so that its failure hides no wrong result."""

from dataclasses import dataclass, replace

from rocsmith.check.running import self_test
from rocsmith.check.running.self_test import StartFailure
from rocsmith.device.testbed import Testbed
from rocsmith.knowledge import known
from rocsmith.results.cases import Case

_VARIABLES: dict[str, dict[str, str]] = known("check/workloads/workarounds.yaml")


@dataclass(frozen=True)
class Workaround:
    """Variables that start a runtime which has failed to start as it ships."""

    variables: dict[str, str]
    failure: StartFailure

    def failing(self, case: Case) -> Case:
        """Add the failure to a case that ran with the variables. Its own findings come first."""
        settings = " ".join(f"{name}={value}" for name, value in self.variables.items())
        case = case.noting(f"It ran with {settings}, without which the runtime does not start.")
        findings = (*case.findings, *self.failure.findings)
        return replace(case, findings=findings, log=self.failure.log + case.log)


def workaround_for(bed: Testbed, failure: StartFailure) -> Workaround | None:
    """Return the target's workaround, if it has one and the runtime starts with it."""
    variables = _VARIABLES.get(bed.target.name)
    if not variables or self_test.start_failure(bed.setting(variables)):
        return None
    return Workaround(variables, failure)
