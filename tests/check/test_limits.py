"""Which cases a declared limit excuses."""

import pytest

from rocsmith.check.limits import declared
from rocsmith.check.workloads.cases import Case
from rocsmith.findings import finding
from rocsmith.spec.recipe import Limit

LIMIT = Limit(
    workload="gemm", finding="memory-access-fault", why="x", targets=["gfx1201"], executed=True
)


@pytest.mark.parametrize(
    ("target", "evidence", "status"),
    [
        ("gfx1201", "executed", "limit"),
        ("gfx1200", "executed", "fail"),
        ("gfx1201", "compiled", "fail"),
    ],
)
def test_a_failure_is_excused_only_on_the_limits_targets_and_level(target, evidence, status):
    failed = Case("gemm", target, "fail", evidence, findings=(finding(LIMIT.finding, ""),))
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
    assert declared(Case("gemm", target, "pass", evidence), [LIMIT]).status == status
