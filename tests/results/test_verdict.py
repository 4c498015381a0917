"""A status follows from what was observed, and a pass needs evidence."""

from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.findings import finding
from rocsmith.results.cases import Case, joined
from rocsmith.results.result import CasesFailedError, Result, TestResults
from rocsmith.results.sections import Audited, Built
from rocsmith.results.verdict import Level, Observed, Status

ERROR, WARNING = finding("crashed", "It did."), finding("lds-race", "They do.")
CARDS = st.sampled_from(["gfx90a", "gfx1102"])
LEVELS = st.sampled_from(get_args(Level))


def mostly(value, other):
    """Return a strategy that favours `value`, as fully random cases would seldom pass."""
    return st.sampled_from([value] * 5 + [other])


CASES = st.builds(
    Case,
    workload=st.just("w"),
    target=st.just("gfx"),
    device=CARDS,
    observed=st.builds(
        Observed,
        level=LEVELS,
        completed=mostly(True, False),
        needs_launch=mostly(True, False),
        used_subject=mostly(True, False),
        obstacle=mostly("", "Something is not modelled."),
        limit=mostly("", "It is known."),
    ),
    launches=mostly(3, 0),
    instructions=mostly(100, 0),
    findings=st.lists(mostly(WARNING, ERROR), max_size=2).map(tuple),
)
RESULTS = st.builds(
    Result,
    subject=st.just("subject"),
    tested=st.builds(
        TestResults,
        cases=st.lists(CASES, max_size=4).map(tuple),
        asked=st.lists(st.tuples(CARDS, LEVELS), max_size=2).map(tuple),
        findings=st.just(()),
        coverage=st.just(()),
    ),
    audited=mostly(None, Audited()),
    built=mostly(None, Built()),
)


def rank(status):
    return get_args(Status).index(status)


def case(status="pass", level="compiled", card="gfx1102"):
    observed = Observed(level, completed=status == "pass")
    return Case("w", card, observed, launches=1, instructions=1, device=card)


@given(CASES)
def test_a_case_passes_only_on_evidence_about_the_subject(made):
    seen = made.observed
    has_run = made.launches and (made.instructions or seen.level != "executed")
    has_evidence = seen.completed and seen.used_subject and (has_run or not seen.needs_launch)
    is_clear = ERROR not in made.findings and not seen.obstacle and not seen.limit
    assert (made.status == "pass") == bool(has_evidence and is_clear)


@given(CASES)
def test_a_case_claims_no_more_than_ran(made):
    assert (made.evidence == "none") == (made.launches == 0)
    assert made.evidence != "executed" or made.instructions > 0
    assert made.evidence in {"none", "compiled", made.observed.level}


@given(CASES)
def test_an_error_fails_any_case_and_a_warning_changes_nothing(made):
    assert made.with_findings(ERROR).status == "fail"
    assert made.with_findings(WARNING).status == made.status


@given(st.lists(CASES.map(lambda made: made.observing(limit="")), min_size=2, max_size=3))
def test_joined_runs_are_no_better_than_the_worst(runs):
    runs = [run.observing(used_subject=True) for run in runs]
    assert rank(joined(runs).status) <= min(rank(run.status) for run in runs)


@given(RESULTS)
def test_a_command_passes_only_with_evidence_for_every_card(result):
    passed = [made for made in result.cases if made.status in {"pass", "limit"}]
    if result.status == "pass":
        assert passed or result.audited or result.built
        assert {made.device for made in passed} >= {made.device for made in result.cases}
        for card, level in result.tested.asked:
            levels = {made.observed.level for made in passed if made.device == card}
            assert levels if level == "compiled" else level in levels
    else:
        assert result.status == "fail" or "not a pass" in result.evidence[-1]


@given(RESULTS, CASES)
def test_adding_an_error_never_improves_a_command(result, made):
    for added in (TestResults(findings=(ERROR,)), TestResults((made.with_findings(ERROR),))):
        assert result.joined(added).status == "fail"
    assert replace(result, error="It stopped.").status == "fail"


def test_an_empty_result_is_no_pass():
    assert Result("subject").status == "not-run"


def test_a_status_cannot_be_set():
    with pytest.raises((TypeError, ValueError), match="init=False"):
        replace(case("not-run"), status="pass")


@pytest.mark.parametrize(
    ("device", "cases", "status"),
    [
        ("virtual", [], "not-run"),
        ("virtual", [("pass", "compiled"), ("not-run", "compiled")], "pass"),
        ("virtual", [("pass", "executed")], "pass"),
        ("auto", [("pass", "compiled")], "pass"),
        ("cpu", [("pass", "compiled"), ("not-run", "compiled")], "not-run"),
        ("cpu", [("pass", "executed"), ("not-run", "compiled")], "pass"),
        ("gpu", [("pass", "executed"), ("not-run", "hardware")], "not-run"),
        ("gpu", [("pass", "hardware")], "pass"),
    ],
)
def test_a_level_with_no_passing_case_is_no_pass(gfx1102, device, cases, status):
    tested = TestResults.asking(device, [gfx1102], [case(*kind) for kind in cases])
    result = Result("subject").joined(tested)
    assert result.status == status
    assert ("not a pass" in result.evidence[-1]) == (status != "pass")
    if status != "pass":
        with pytest.raises(CasesFailedError):
            tested.passed()


def test_one_targets_pass_does_not_cover_another(project):
    tested = TestResults.asking("virtual", project.targets.parse("gfx1102,gfx90a"), [case()])
    said = Result("subject").joined(tested).evidence[-1]
    assert said == "This is not a pass: no case passed on gfx90a at the level compiled."


@pytest.mark.parametrize(("level", "is_advised"), [("compiled", True), ("executed", False)])
def test_a_pass_with_nothing_computed_says_how_to_check_the_results(level, is_advised):
    result = Result("subject", tested=TestResults((case(level=level),)))
    assert ("use --device cpu" in result.evidence[-1]) == is_advised
