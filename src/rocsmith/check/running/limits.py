"""Known limits: failures that a recipe declares, and that do not fail a release."""

from collections.abc import Iterable
from dataclasses import replace

from rocsmith.findings import finding
from rocsmith.results.cases import Case
from rocsmith.spec.recipe import Limit


def declared(case: Case, limits: Iterable[Limit]) -> Case:
    """Apply the declared limits to a case.

    A limit excuses only the finding that it names. A case that passes despite a limit fails, so
    that the limit gets removed.
    """
    errors = {found.code for found in case.findings if found.severity == "error"}
    for limit in (limit for limit in limits if _covers(limit, case)):
        if errors == {limit.finding}:
            notes = tuple(replace(found, severity="note") for found in case.findings)
            return replace(case, findings=notes).observing(limit=limit.why)
        if case.status == "pass":
            outlived = finding(
                "limit-outlived", f"The workload is {case.workload}.", target=case.target
            )
            return case.with_findings(outlived)
    return case


def _covers(limit: Limit, case: Case) -> bool:
    if not limit.holds_for(case.target):
        return False
    return limit.workload == case.workload and (case.evidence == "executed" or not limit.executed)
