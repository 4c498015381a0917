"""Failures that a recipe declares."""

from collections.abc import Iterable
from dataclasses import replace

from rocsmith.findings import finding
from rocsmith.results.cases import Case
from rocsmith.spec.recipe import Limit


def declared(case: Case, limits: Iterable[Limit]) -> Case:
    """Apply declared limits.

    A limit excuses only its own finding, and fails once the case passes.
    """
    errors = {each.code for each in case.findings if each.severity == "error"}
    for limit in (limit for limit in limits if _covers(limit, case)):
        if errors == {limit.finding}:
            notes = tuple(replace(each, severity="note") for each in case.findings)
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
