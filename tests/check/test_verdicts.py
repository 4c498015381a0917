"""Each level of evidence that was asked for needs a passing case."""

import pytest

from rocsmith.release.results import Result, TestResults
from rocsmith.report import document
from rocsmith.smoke.cases import Case


@pytest.mark.parametrize(
    ("device", "cases", "status"),
    [
        ("virtual", [], "not-run"),
        ("virtual", [("pass", "compiled"), ("not-run", "compiled")], "pass"),
        ("virtual", [("pass", "executed")], "pass"),
        ("cpu", [("pass", "compiled"), ("not-run", "compiled")], "not-run"),
        ("cpu", [("pass", "executed"), ("not-run", "compiled")], "pass"),
        ("gpu", [("pass", "executed"), ("not-run", "hardware")], "not-run"),
        ("gpu", [("pass", "hardware")], "pass"),
    ],
)
def test_a_level_with_no_passing_case_is_no_pass(gfx1102, device, cases, status):
    made = [Case("w", "gfx1102", *each, device="gfx1102") for each in cases]
    tested = TestResults.asking(device, [gfx1102], made)
    verdict = Result("subject").joined(tested)
    assert (verdict.status, tested.failed) == (status, status != "pass")
    assert ("not a pass" in document.evidence(verdict)[-1]) == (status != "pass")


def test_one_targets_pass_does_not_cover_another(project):
    passed = Case("w", "gfx1102", "pass", device="gfx1102")
    tested = TestResults.asking("virtual", project.targets.parse("gfx1102,gfx90a"), [passed])
    assert Result("subject").joined(tested).unreached == (("gfx90a", "compiled"),)
