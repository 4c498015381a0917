"""Which cases a declared limit excuses."""

import pytest

from rocsmith.check.running.limits import declared
from rocsmith.findings import finding
from rocsmith.results.cases import Case
from rocsmith.results.verdict import Observed
from rocsmith.spec.recipe import Limit

LIMIT = Limit(
    workload="gemm", finding="memory-access-fault", why="x", targets=["gfx1201"], executed=True
)


def passing(target, level):
    return Case("gemm", target, Observed(level, completed=True), launches=1, instructions=1)


@pytest.mark.parametrize(
    ("target", "evidence", "status"),
    [
        ("gfx1201", "executed", "limit"),
        ("gfx1200", "executed", "fail"),
        ("gfx1201", "compiled", "fail"),
    ],
)
def test_a_failure_is_excused_only_on_the_limits_targets_and_level(target, evidence, status):
    failed = passing(target, evidence).with_findings(finding(LIMIT.finding, ""))
    assert declared(failed, [LIMIT]).status == status


@pytest.mark.parametrize(
    ("target", "evidence", "status"),
    [
        ("gfx1201", "executed", "fail"),
        ("gfx1200", "executed", "pass"),
        ("gfx1201", "compiled", "pass"),
    ],
)
def test_a_pass_outlives_the_limit_only_on_its_targets_and_level(target, evidence, status):
    assert declared(passing(target, evidence), [LIMIT]).status == status
