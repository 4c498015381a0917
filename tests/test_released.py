"""What users have stored with a released rocsmith still opens, and their commands still work."""

import functools
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rocsmith.lock import model
from rocsmith.report.changes import Baseline
from tests.demo import write_demo
from tests.history import FIRST, RELEASES, SECOND, checkout
from tests.report.commands import QuickCommands
from tests.support import OWN_LIST, REPORTS, rocsmith

FORMATS = ("--gfx", "gfx90a,gfx1102", "--format", "deb,rpm,arch")
LIST_OPTIONS = """
import json
from rocsmith.cli import main
commands = {"": main} | {name: main.get_command(None, name) for name in main.list_commands(None)}
print(json.dumps({
    name: {
        flag: option.is_flag for option in command.params for flag in option.opts if flag[0] == "-"
    }
    for name, command in commands.items()
}))
"""
WRITE_FOLDER = """
from pathlib import Path
from rocsmith.release.manifest import Manifest
from rocsmith.hashing import sha256
from rocsmith.report.folder import Result, reporting
from rocsmith.smoke.cases import Case
with reporting(out := Path("out"), "old") as folder:
    (out / "program-output/gfx1102").mkdir(parents=True)
    (out / "program-output/gfx1102/old.csv").write_text("old")
    (out / "old.deb").write_text("old")
    deb = {"path": "old.deb", "format": "deb", "sha256": sha256(out / "old.deb"), "size": 3}
    (out / "manifest.json").write_text(Manifest(artifacts=[deb]).text())
    case = Case("old", "gfx1102", "pass", device="gfx1102", is_program=True)
    folder.write(Result("old", cases=(case,)))
"""
WRITE_PROJECT = "import pathlib, tests.demo; tests.demo.write_demo(pathlib.Path('project'))"
PRINT_REPORT = """
from rocsmith.{module} import Result
from rocsmith.report import document
from rocsmith.smoke.cases import Case
cases = (
    Case("conv", "gfx1102", "pass", device="gfx1102"),
    Case("conv", "gfx1102", "fail", "hardware", device="gfx1102"),
)
print(document.dumps(document.of_result(Result("old", cases=cases))))
"""
COMMANDS = [
    "release --gfx gfx90a,gfx1102 --format deb --out {tmp} --baseline {out}",
    "release --gfx nothing",
    "build --gfx gfx90a demo",
    "plan --gfx gfx90a",
    "plan --matrix gitlab",
    "verify {out}",
    "publish {out} --repo {tmp}",
    "shell demo -c true",
    "targets",
    "doctor --offline",
    "init {tmp}",
    "completion bash",
    "triage {log}",
]
SLOW_COMMANDS = [
    "release --gfx gfx90a --format deb --shard --out {tmp}",
    "lock --check --offline",
    "audit upstream:rocm-7.2 --gfx gfx1102",
    "smoke upstream:rocm-7.2 --gfx gfx1102 --workload lstm --out {tmp}",
    "precompile upstream:rocm-7.2 --gfx gfx1102 --workload pooling-max --out {tmp}",
]
every_release = pytest.mark.parametrize("commit", RELEASES)
second_in_matrix = pytest.mark.parametrize(
    "commit", [FIRST, pytest.param(SECOND, marks=pytest.mark.matrix)]
)


@pytest.fixture(scope="module")
def source_of(tmp_path_factory):
    """Returns the folder that has a commit's files."""
    return functools.cache(lambda commit: checkout(commit, tmp_path_factory.mktemp(commit)))


def running(source):
    """Return the variables with which Python runs the rocsmith in a folder."""
    return {"PYTHONPATH": f"{source / 'src'}:{source}"}


def python(script, env, cwd):
    return subprocess.check_output([sys.executable, "-c", script], env=os.environ | env, cwd=cwd)


@pytest.fixture(scope="module")
def stored_by(source_of, services, tmp_path_factory):
    """Returns a project, its release and a repository, all made by a commit's own code."""

    @functools.cache
    def stored_by(commit):
        top = tmp_path_factory.mktemp("stored")
        old = running(source_of(commit))
        project, out, repo = top / "project", top / "out", top / "repo"
        python(WRITE_PROJECT, env=old, cwd=top)
        released = rocsmith("release", *FORMATS, "--out", out, cwd=project, env=old)
        assert released.status == 0, released.stderr
        published = rocsmith("publish", out, "--repo", repo, env=old)
        assert published.status == 0, published.stderr
        return SimpleNamespace(project=project, out=out, repo=repo)

    return stored_by


@pytest.fixture
def stored(stored_by, commit):
    return stored_by(commit)


def keys(value, path=""):
    """Return the path of every key in a JSON value, such as .cases.status."""
    found = set()
    if isinstance(value, dict):
        for name, inner in value.items():
            found |= {f"{path}.{name}", *keys(inner, f"{path}.{name}")}
    elif isinstance(value, list):
        for inner in value:
            found |= keys(inner, path)
    return found


@pytest.mark.parametrize(("commit", "count"), [(FIRST, 20), (SECOND, 23)])
def test_every_command_and_flag_is_still_there(source_of, tmp_path, commit, count):
    before = json.loads(python(LIST_OPTIONS, env=running(source_of(commit)), cwd=tmp_path))
    now = json.loads(python(LIST_OPTIONS, env={}, cwd=tmp_path))
    assert len(before) == count
    assert ("run" in before) == (commit == SECOND)
    assert "run" in now
    for command, flags in before.items():
        assert flags.items() <= now[command].items(), command


@second_in_matrix
@pytest.mark.parametrize(
    "command",
    [*COMMANDS, *(pytest.param(command, marks=pytest.mark.matrix) for command in SLOW_COMMANDS)],
)
def test_every_json_key_and_exit_status_is_still_there(
    source_of, commit, stored, tmp_path, command
):
    log = tmp_path / "log"
    log.write_text(
        "MIOpenDriver conv -n 1 -c 3 -H 8 -W 8 -k 4 -y 3 -x 3\nHIP version: 6.4.43484\n"
        "rocBLAS error: Cannot read /x/TensileLibrary.dat: Illegal seek for GPU arch : gfx1103\n"
    )

    def run(name, env):
        words = command.format(tmp=tmp_path / name, out=stored.out, log=log).split()
        return rocsmith(*words, "--json", cwd=stored.project, env=env)

    before = run("before", env=running(source_of(commit)))
    now = run("now", env={})
    assert now.status == before.status, now.stderr
    assert keys(before.json) <= keys(now.json)


@every_release
def test_an_old_release_verifies_and_is_published(stored, tmp_path):
    verified = rocsmith("verify", stored.out)
    assert verified.status == 0, verified.stdout + verified.stderr
    published = rocsmith("publish", stored.out, "--repo", tmp_path / "repo", "--json")
    assert [len(repository["added"]) for repository in published.json["repositories"]] == [4, 4, 4]


@every_release
def test_an_old_project_releases_into_its_old_repository_which_keeps_its_packages(stored, tmp_path):
    repo = shutil.copytree(stored.repo, tmp_path / "repo")
    project = write_demo(shutil.copytree(stored.project, tmp_path / "project"), revision=2)
    out = tmp_path / "out"
    released = rocsmith("release", *FORMATS, "--out", out, cwd=project)
    assert released.status == 0, released.stderr
    ran = rocsmith("publish", out, "--repo", repo, "--json")
    assert [len(repository["added"]) for repository in ran.json["repositories"]] == [4, 4, 4]
    index = (repo / "apt/dists/rocsmith/main/binary-amd64/Packages").read_text()
    assert index.count("Version: 1.0~rc1-1") == 4
    assert index.count("Version: 1.0~rc1-2") == 4


@second_in_matrix
def test_an_old_output_folder_is_taken_over_and_its_report_is_a_baseline(stored, tmp_path):
    out = shutil.copytree(stored.out, tmp_path / "out")
    project = write_demo(shutil.copytree(stored.project, tmp_path / "project"), revision=2)
    (out / "mine.txt").write_text("mine")
    words = ("release", "--gfx=gfx90a", "--format=deb", "--out", out, "--baseline", out)
    ran = rocsmith(*words, "--json", cwd=project)
    assert ran.status == 0, ran.stderr
    made = {artifact["path"] for artifact in ran.json["artifacts"]}
    assert {path.name for path in out.iterdir()} == {"mine.txt", OWN_LIST, *REPORTS, *made}
    assert ran.json["changes"]["Lost targets"] == ["gfx1102"]


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_folder_of_the_version_that_first_kept_program_output_is_taken_over(
    source_of, tmp_path, project, monkeypatch
):
    python(WRITE_FOLDER, env=running(source_of(SECOND)), cwd=tmp_path)
    quick = QuickCommands(tmp_path, project, monkeypatch)
    assert quick("run", "new") == 0
    assert quick("merge", "new") == 0
    assert not list(quick.out.rglob("old*"))


@pytest.mark.parametrize(
    ("commit", "module"), [(FIRST, "pipeline.result"), (SECOND, "release.results")]
)
def test_the_cases_of_an_old_report_keep_their_statuses_in_a_baseline(
    source_of, tmp_path, commit, module
):
    script = PRINT_REPORT.format(module=module)
    old = tmp_path / "report.json"
    old.write_bytes(python(script, env=running(source_of(commit)), cwd=tmp_path))
    assert Baseline.read(old).statuses() == {
        ("gfx1102", "conv"): "pass",
        ("gfx1102", "conv (GPU)"): "fail",
    }


@pytest.mark.parametrize("commit", [FIRST])
def test_an_old_release_is_not_uploaded_to_conan_as_files_that_it_never_had(stored, server):
    ran = rocsmith("publish", stored.out, "--conan", server.url)
    assert ran.status == 2
    assert "release again" in ran.stderr


@every_release
def test_an_old_project_opens_and_plans(source_of, project, commit):
    source = source_of(commit)
    for stack in ("rocm-7.2", "rocm-6.4"):
        ran = rocsmith("plan", "--stack", stack, "--json", "--offline", cwd=source)
        assert ran.status == 0, ran.stderr
        assert ran.json["builds"]
    name = model.lock_name("toolbox")
    old, own = model.read(source / name), model.read(project.folder / name)
    assert old.text() == (source / name).read_text()
    for tool in ("xz-utils", "oras"):
        assert old.with_roots_of(own).root(tool) == own.root(tool)
