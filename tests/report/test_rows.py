"""The tests of a case in each report, and the reading of a program's JUnit XML."""

import json
import os
import pickle
from xml.etree import ElementTree

import pytest
from pydantic import TypeAdapter

from rocsmith.check.running.suites import junit
from rocsmith.report import screen, steps, terminal
from rocsmith.report.folder import OutputFolder
from rocsmith.results.cases import Case
from rocsmith.results.result import Result, TestResults
from rocsmith.results.rows import Row
from rocsmith.results.verdict import Observed
from tests.support import check_report

ODD = "<b>`odd`|\x1b[31m" + "long" * 30
BOMB = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><testsuite name="&c;"/>'


def case(device, tests):
    rows = tuple(Row(name, status, "why") for name, status in tests.items())
    ran = Observed(level="executed", completed=True)
    return Case("suite", device, ran, device=device, launches=1, instructions=1, tests=rows)


def written(out, *cases, baseline=None):
    with OutputFolder.open(out, "subject", baseline=baseline) as folder:
        return folder.write(Result("subject", tested=TestResults(cases)))


@pytest.fixture
def result(tmp_path):
    first = case("gfx90a", {"everywhere": "fail", ODD: "pass", "fine": "pass", "late": "not-run"})
    second = case("gfx1100", {"everywhere": "fail", ODD: "fail", "fine": "skip", "late": "pass"})
    return written(tmp_path, first, second)


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ("pass skip", "pass"),
        ("pass fail", "fail"),
        ("pass not-run", "not-run"),
        ("skip", "not-run"),
    ],
)
def test_a_case_that_reports_success_is_judged_by_its_tests(statuses, verdict):
    assert case("gfx90a", {status: status for status in statuses.split()}).status == verdict


def test_the_terminal_shows_counts_and_first_what_fails_on_some_targets(result, capsys):
    screen.show(result)
    lines = capsys.readouterr().out.splitlines()
    assert "suite  fail    executed  2 pass, 1 fail, 1 not-run  gfx90a" in lines
    odd = lines.index(f"  {terminal.escaped(ODD)}")
    assert lines[odd + 1] == "    on gfx1100"
    assert odd < lines.index("  everywhere")
    screen.show(result, verbose=True)
    lines = capsys.readouterr().out.splitlines()
    assert ["gfx90a", "executed", "4", "2", "1", "0", "1"] in [line.split() for line in lines]


def test_every_report_has_the_tests_as_text(result):
    report = json.loads((result.out / "report.json").read_text())
    check_report(report)
    assert report["status"] == "fail"
    assert report["cases"][1]["tests"][1] == {"name": ODD, "status": "fail", "message": "why"}
    suite = ElementTree.parse(result.out / "junit.xml").find("testsuite[@name='gfx1100']")
    assert len(suite.findall("testcase[@classname='gfx1100.suite']")) == 4
    assert suite.find("testcase[@name='everywhere']/failure").text == "why"
    page = (result.out / "report.html").read_text()
    assert page.index("&lt;b&gt;`odd`") < page.index("everywhere") < page.index(">fine<")
    assert "| `gfx90a` | executed | 4 | 2 | 1 | 0 | 1 |" in (result.out / "summary.md").read_text()


def test_a_baseline_names_the_tests_that_changed(tmp_path):
    before = {"breaks": "pass", "mended": "fail", "skips": "pass", "gone": "pass", "same": "fail"}
    after = {"breaks": "fail", "mended": "pass", "skips": "skip", "new": "pass", "same": "fail"}
    written(tmp_path, case("gfx90a", before))
    assert written(tmp_path, case("gfx90a", after), baseline=tmp_path).changes == {
        "Tests that newly fail": ["gfx90a breaks"],
        "Tests that no longer run": ["gfx90a skips"],
        "Tests that are gone": ["gfx90a gone"],
        "Tests that are fixed": ["gfx90a mended"],
        "New tests": ["gfx90a new"],
    }


def test_a_log_gets_the_running_test_only_now_and_then(monkeypatch, capsys):
    shown = steps.TerminalProgress()
    with shown.step("suite", None):
        shown.status("suite", "early")
        monkeypatch.setattr(steps, "_STATUS_SECONDS", 0)
        shown.status("suite", "now a.test")
    assert capsys.readouterr().err.splitlines()[0] == "suite: now a.test"


def test_tests_survive_the_forms_of_the_cache_and_of_workers(result):
    stored = TypeAdapter(TestResults)
    assert stored.validate_json(stored.dump_json(result.tested)).cases == result.cases
    assert pickle.loads(pickle.dumps(result.tested)).cases == result.cases


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\0\1",
        BOMB,
        "<testsuite><testcase name='a'>",
        "<testsuite failures='10'><testcase name='a'/></testsuite>",
        "<?xml version='1.0' encoding='none'?><testsuite/>",
        pytest.param("<testsuite>" * 1000, id="deep"),
    ],
)
def test_xml_that_cannot_be_trusted_is_damaged(tmp_path, text):
    (tmp_path / "a.xml").write_text(text)
    (file,) = junit.files_in(tmp_path)
    assert file.damage


def test_only_the_folders_own_junit_files_are_read(tmp_path):
    text = f"<testsuite><testcase name='a'><failure>{'x' * 10**6}</failure></testcase></testsuite>"
    (out := tmp_path / "out").mkdir()
    (tmp_path / "outside.xml").write_text(text)
    (out / "link.xml").symlink_to("../outside.xml")
    (out / "folder").symlink_to(tmp_path)
    (out / "other.xml").write_text("<svg/>")
    (out / "results").write_text(text)
    os.mkfifo(out / "pipe.xml")
    link, other, results = junit.files_in(out)
    assert link.rows == []
    assert "leads out" in link.damage
    assert not other.is_junit
    assert results.rows == [Row("a", "fail", "x" * 1000)]
