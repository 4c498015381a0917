import json
import math
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from rocsmith.errors import UsageError
from rocsmith.findings import finding
from rocsmith.report import screen
from rocsmith.report.folder import OutputFolder
from rocsmith.results.cases import Case, Comparison
from rocsmith.results.result import Result, TestResults
from rocsmith.results.sections import Artifact
from rocsmith.results.verdict import Observed
from tests.support import REPORTS, TOP, check_report, rocsmith

HOSTILE = "<script>x()</script> ]]> `|` @someone [a](b) \x1b\x00"


def result(project, gfx, statuses, *, version, size):
    def case(workload, status):
        found = (finding("crashed", HOSTILE, target="gfx90a"),) if status == "fail" else ()
        observed = Observed(completed=status == "pass")
        return Case(
            workload, "gfx90a", observed, launches=1, device="gfx90a", findings=found, log=HOSTILE
        )

    return Result(
        HOSTILE,
        project.targets.parse(gfx),
        tested=TestResults(tuple(case(name, status) for name, status in statuses.items())),
        artifacts=(Artifact(f"demo_{version}-1_amd64.deb", "deb", "0" * 64, size),),
    )


@pytest.fixture
def written(project, tmp_path):
    before = {"aa": "pass", "bb": "fail", "cc": "pass", "dd": "pass"}
    with OutputFolder.open(tmp_path, "before") as folder:
        folder.write(result(project, "gfx90a gfx906", before, version="1.0", size=1_000_000))
    after = {"aa": "fail", "bb": "pass", "cc": "not-run", "dd": "pass"}
    with OutputFolder.open(tmp_path, "after", baseline=tmp_path) as folder:
        folder.write(result(project, "gfx90a", after, version="2.0", size=1_500_000))
    return lambda name: (tmp_path / name).read_text()


def test_what_has_changed_since_the_baseline_is_told(written):
    changes = json.loads(written("report.json"))["changes"]
    assert changes == {
        "New failures": ["gfx90a aa"],
        "Lost targets": ["gfx906"],
        "No longer run": ["gfx90a cc"],
        "Fixed": ["gfx90a bb"],
        "Sizes": ["demo.deb: 1.0 MB to 1.5 MB (+50%)"],
    }
    for heading, (line,) in changes.items():
        assert f"**{heading}**\n\n- `{line}`" in written("summary.md")
        assert line in written("report.html")


def test_a_file_that_is_no_report_is_no_baseline(tmp_path):
    with (
        pytest.raises(UsageError, match="is not a report"),
        OutputFolder.open(tmp_path, "", baseline=TOP / "README.md"),
    ):
        pass


def test_junit_counts_no_case_that_was_not_run_as_a_pass(written):
    top = ElementTree.fromstring(written("junit.xml"))
    assert [top.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert "<script>" in top.find(".//testcase[@name='aa']/failure[@type='crashed']").text


def test_the_page_needs_nothing_else_and_text_stays_text(written):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            seen.append((tag, dict(attributes)))

    seen = []
    Tags().feed(written("report.html"))
    assert not {tag for tag, _ in seen} & {"script", "link", "img"}
    links = {attributes["href"] for _, attributes in seen if "href" in attributes}
    assert links == {f"#{attributes['id']}" for _, attributes in seen if "id" in attributes}
    assert len(links) == 4
    assert written("summary.md").startswith("## `` <script>x()</script> ]]> `|` @someone")


@pytest.mark.parametrize("name", sorted(REPORTS))
def test_no_report_has_a_raw_control_character(written, name):
    assert not re.search("[\x00\x1b]", written(name))


def test_the_summary_spells_out_control_characters(written):
    assert r"\x1b\x00" in written("summary.md")


def test_the_examples_fit_their_schemas_with_the_plan_added(tmp_path):
    shards = rocsmith("plan", "--gfx", "gfx90a,gfx90a:xnack+,gfx1102", "--matrix", "gitlab").stdout
    assert shards.count("SHARD_NAME") == 2
    assert "SHARD_GFX: gfx90a,gfx90a:xnack+" in shards
    child, broken = tmp_path / "child.yaml", tmp_path / "broken.yaml"
    child.write_text((TOP / "examples/gitlab-shards.yaml").read_text() + shards)
    broken.write_text(child.read_text().replace("parallel:", "parallels:"))

    def fits(schema, *files):
        command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
        return subprocess.run([*command, *files], check=False).returncode == 0

    assert fits("github-workflows", *TOP.glob("examples/github*.yaml"))
    assert fits("gitlab-ci", TOP / "examples/gitlab.yaml", child)
    assert not fits("gitlab-ci", broken)
    assert fits("github-actions", TOP / "action.yml")


@pytest.mark.matrix
@pytest.mark.skipif(not shutil.which("micromamba"), reason="actionlint comes from micromamba.")
def test_actionlint_accepts_the_workflow_and_the_action(tmp_path):
    create = ["micromamba", "create", "-qy", "-p", tmp_path / "env", "-c", "conda-forge"]
    subprocess.run([*create, "actionlint"], check=True)
    sound, broken = TOP / "examples/github-shards.yaml", tmp_path / "broken.yaml"
    broken.write_text(sound.read_text().replace("needs.plan.outputs", "needs.other.outputs"))
    # actionlint reads an Action through a workflow of its repository.
    (tmp_path / ".git").mkdir()
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(TOP / "action.yml", tmp_path)
    step = re.search(r"```yaml\n(.*?)```", (TOP / "docs/pipelines.md").read_text(), re.S)[1]
    for name, key in {"using": "gfx"}.items() | {"misusing": "gpu"}.items():
        steps = yaml.safe_load(
            step.replace("OWNER/rocsmith@COMMIT", "./").replace("gfx:", f"{key}:")
        )
        job = {"runs-on": "ubuntu-24.04", "steps": steps}
        (workflows / name).write_text(yaml.safe_dump({"on": "push", "jobs": {"check": job}}))
    example = (TOP / "examples/github.yaml").read_text()
    (workflows / "app").write_text(example.replace("OWNER/rocsmith@COMMIT", "./"))
    files = (sound, broken, workflows / "using", workflows / "misusing", workflows / "app")
    statuses = [subprocess.call([tmp_path / "env/bin/actionlint", f], cwd=tmp_path) for f in files]
    assert statuses == [0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rel", "release"),
        ("smoke --gfx gfx90a,gfx115", "gfx90a,gfx1151"),
        ("plan --stack rocm-6", "rocm-6.4"),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(rocsmith completion bash)"
        COMP_WORDS=(rocsmith {typed}) COMP_CWORD={len(typed.split())}
        _rocsmith_completion rocsmith; echo "${{COMPREPLY[@]}}" """
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"  # noqa: PTH120
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, check=True
    )
    assert offered in done.stdout.decode().split()


def test_a_report_with_changes_fits_the_published_schema(written):
    report = json.loads(written("report.json"))
    check_report(report)
    with pytest.raises(jsonschema.ValidationError):
        check_report(report | {"status": "fine"})


def test_the_json_keeps_an_infinite_error_and_a_name_that_is_not_utf_8(tmp_path):
    compared = Comparison(stage="forward", solver="direct", tensor="y", error=math.inf)
    case = Case("conv", "gfx90a", device="gfx90a", comparisons=(compared,))
    with OutputFolder.open(tmp_path, "") as folder:
        folder.write(Result("caf\udce9", tested=TestResults((case,))))
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["subject"] == "caf\udce9"
    assert report["cases"][0]["comparisons"][0]["error"] == math.inf


def test_a_log_that_would_replace_an_input_is_written_and_shown_elsewhere(
    project, tmp_path, capsys
):
    taken = tmp_path / "logs/gfx90a/aa.log"
    taken.parent.mkdir(parents=True)
    taken.write_text("mine")
    with OutputFolder.open(tmp_path, "", inputs=[taken]) as folder:
        failed = folder.write(result(project, "gfx90a", {"aa": "fail"}, version="1.0", size=1))
    screen.show(failed)
    report = json.loads((tmp_path / "report.json").read_text())
    assert taken.read_text() == "mine"
    assert report["cases"][0]["log"] == "logs-2/gfx90a/aa.log"
    assert (tmp_path / "logs-2/gfx90a/aa.log").read_text() == HOSTILE
    assert f"Log: {tmp_path}/logs-2/gfx90a/aa.log" in capsys.readouterr().out


def test_hundreds_of_passes_are_one_row_and_a_failure_keeps_its_own(project, capsys):
    statuses = {f"w{number}": "pass" for number in range(300)} | {"odd-one": "fail"}
    screen.show(result(project, "gfx90a", statuses, version="1.0", size=1))
    shown = capsys.readouterr().out
    assert re.search(r"300 workloads +pass +compiled +gfx90a", shown)
    assert "odd-one" in shown
    assert "w17" not in shown
