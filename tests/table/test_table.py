"""The runner behind `./nox -s suites`: its samples, its resuming and its objections."""

import shutil
from dataclasses import replace

import pytest

from rocsmith.formats.tree import lay
from rocsmith.lock import model
from rocsmith.results.rows import Row
from suites import catalogue, programs, running, sampling, table
from suites.catalogue import Fault, Suite
from suites.running import Record
from tests.programs import building
from tests.support import TOP

SUITE = Suite(
    name="small",
    title="Small",
    kind="gtest",
    root="frameworks",
    folder="/opt/tests",
    programs="host",
    targets=("gfx1102",),
    shared=10,
    own=0,
    only=("Ending",),
    environment={"END": "crash"},
)


def record(*rows, errors=()):
    return Record({row.name: row for row in rows}, list(errors), left=[])


def test_the_tests_after_a_crash_run_in_a_new_process(services, inputs, scratch, tmp_path):
    lock = model.read(TOP / "tests/tools/lockfiles/frameworks.lock")
    lay((frameworks := services.roots.root(lock, "frameworks")).top, scratch)
    shutil.copytree(building.suites(inputs, frameworks), scratch / "opt/tests")
    tests = programs.GoogleTests(SUITE, scratch)

    done = running.finish(tests, "gfx1102", tmp_path)

    assert {name: row.status for name, row in done.tests.items()} == {
        "host: Ending.Before": "pass",
        "host: Ending.Skips": "skip",
        "host: Ending.Fails": "fail",
        "host: Ending.Here": "fail",
        "host: Ending.After": "pass",
    }
    assert done.attempts == 2
    shutil.rmtree(scratch / "opt/tests")
    assert running.finish(tests, "gfx1102", tmp_path) == done


def test_a_test_that_stops_its_program_with_no_verdict_is_not_tried_again():
    rows = [Row("first", "pass"), Row("stops", "not-run"), Row("last", "not-run")]
    assert running.unreached(rows) == ["last"]


def test_targets_share_some_tests_and_divide_the_rest():
    suite = replace(SUITE, targets=("gfx906", "gfx1100"), shared=2, own=2, always=("z",))
    assert sampling.share_of("gfx906", suite, "abcdef") == [*"zabce"]
    assert sampling.share_of("gfx1100", suite, "abcdef") == [*"zabdf"]


def test_a_sample_takes_a_rare_kind_before_a_common_one_again():
    kinds = {"common": [f"common/{n}" for n in range(100)], "rare": ["rare/0"]}
    assert "rare/0" in sampling.spread(kinds, 2)
    assert sampling.spread(kinds, 20) == sampling.spread(dict(reversed(kinds.items())), 20)


def test_a_case_of_ggml_fails_if_any_of_its_runs_does():
    log = (
        "  ABS(type=f16): \x1b[1;32mOK\x1b[0m\n"
        "[ADD] ERR = 0.5 > 0.1   ADD(ne=[1,2]): \x1b[1;31mFAIL\x1b[0m\n"
        "  ADD(ne=[1,2]): OK\n"
        "  SGN(type=f16): not supported [ROCm0]\n"
    )
    assert programs.ggml_rows(log) == [
        Row("ABS(type=f16)", "pass"),
        Row("ADD(ne=[1,2])", "fail", "[ADD] ERR = 0.5 > 0.1"),
        Row("SGN(type=f16)", "skip"),
    ]


def test_a_fault_explains_only_its_own_failures_on_its_own_targets():
    fault = Fault("SGEMM is wrong", ("small",), "gemm_f32", ("gfx803",))
    sound, wrong = Row("dot", "pass"), Row("gemm_f32", "fail", "differs")
    records = {
        ("small", "gfx803"): record(sound, wrong, errors=["wait-missing: in dot"]),
        ("small", "gfx906"): record(sound, wrong),
    }
    assert table.explained(records, [fault]) == {"SGEMM is wrong": 1}
    assert list(table.objections(records, [fault])) == [
        "Unexplained in small on gfx803: wait-missing: in dot",
        "Unexplained in small on gfx906: gemm_f32: differs",
    ]


@pytest.mark.parametrize(("lacking", "objections"), [(2, 0), (3, 1)])
def test_98_of_100_tests_need_a_verdict(lacking, objections):
    rows = [Row(str(n), "not-run" if n < lacking else "pass") for n in range(100)]
    records = {("small", "gfx1102"): record(*rows, Row("skips", "skip"))}
    assert len(list(table.objections(records, []))) == objections


def test_the_table_has_a_cell_for_each_target():
    records = {
        ("small", "gfx1100"): record(Row("a", "pass"), Row("b", "fail")),
        ("small", "gfx906"): record(Row("a", "pass"), Row("c", "skip")),
    }
    assert table.markdown([SUITE], records).splitlines() == [
        "| Target | Small |",
        "| --- | --- |",
        "| gfx906 | 1 |",
        "| gfx1100 | 1, **1 fail** |",
        "",
        "3 tests ran 4 times: 2 pass, 1 fail, 1 skip themselves, and 0 have no verdict.",
    ]


def test_each_fault_has_its_section_in_the_docs():
    page = (TOP / "docs/suites.md").read_text()
    titles = {fault.title for fault in catalogue.faults()}
    assert titles
    assert [title for title in titles if f"\n### {title}\n" not in page] == []
