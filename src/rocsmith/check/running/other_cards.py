"""Telling whether a case fails because the machine has other cards."""

from collections.abc import Callable, Sequence

from rocsmith.findings import finding
from rocsmith.results.cases import Case
from rocsmith.spec.targets import Target

BREAKS = "other-gpu-breaks-program"


def compared_with_alone(case: Case, beside: Sequence[Target], alone: Callable[[], Case]) -> Case:
    """Run a failed case again with its card alone, and add a finding if it passes then."""
    if not beside or case.status != "fail" or alone().status != "pass":
        return case
    others = " and ".join(card.name for card in beside)
    detail = f"{case.workload} passes on {case.device} alone, and fails behind {others}."
    return case.with_findings(finding(BREAKS, detail, target=case.target))
