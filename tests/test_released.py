"""What users have stored with a released rocsmith still opens, and their commands still work."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rocsmith.formats.archives import unpack_tar
from rocsmith.lock import model
from tests.demo import write_demo
from tests.report.commands import QuickCommands
from tests.support import OWN_LIST, REPORTS, TOP, rocsmith

RELEASED, FIRST_FORMAT_1 = "e0012ef", "cb74972"
FORMATS = ("--gfx", "gfx90a,gfx1102", "--format", "deb,rpm,arch")
LIST_OPTIONS = """
import json
from rocsmith.cli import main
commands = {"": main} | {name: main.get_command(None, name) for name in main.list_commands(None)}
print(json.dumps({
    name: {flag: each.is_flag for each in command.params for flag in each.opts if flag[0] == "-"}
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


def checkout(commit, folder):
    command = ["git", "archive", f"--output={folder / 'old.tar'}", commit]
    if subprocess.run(command, cwd=TOP, capture_output=True, check=False).returncode:
        pytest.skip("This checkout has no history.")
    unpack_tar(folder / "old.tar", folder)
    return folder


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The variables with which Python runs the released rocsmith."""
    top = checkout(RELEASED, tmp_path_factory.mktemp("released"))
    return {"PYTHONPATH": f"{top / 'src'}:{top}"}


def python(script, env, cwd):
    return subprocess.check_output([sys.executable, "-c", script], env=os.environ | env, cwd=cwd)


@pytest.fixture(scope="module")
def stored(old, services, tmp_path_factory):
    """A project, its release and a repository, all made by the released rocsmith."""
    top = tmp_path_factory.mktemp("stored")
    python("import pathlib, tests.demo; tests.demo.write_demo(pathlib.Path('project'))", old, top)
    project, out, repo = top / "project", top / "out", top / "repo"
    assert rocsmith("release", *FORMATS, "--out", out, cwd=project, env=old).status == 0
    assert rocsmith("publish", out, "--repo", repo, env=old).status == 0
    return SimpleNamespace(project=project, out=out, repo=repo)


def keys(value, path=""):
    if isinstance(value, dict):
        return {
            k
            for name, each in value.items()
            for k in (f"{path}.{name}", *keys(each, f"{path}.{name}"))
        }
    return {key for each in value for key in keys(each, path)} if isinstance(value, list) else set()


def test_every_command_and_flag_is_still_there(old, tmp_path):
    before, now = (json.loads(python(LIST_OPTIONS, env, tmp_path)) for env in (old, {}))
    assert (len(before), "run" in before, "run" in now) == (20, False, True)
    for command, flags in before.items():
        assert flags.items() <= now[command].items(), command


@pytest.mark.parametrize(
    "command",
    [
        "release --gfx gfx90a,gfx1102 --format deb --out {tmp} --baseline {out}",
        "release --gfx gfx90a --format deb --shard --out {tmp}",
        "release --gfx nothing",
        "build --gfx gfx90a demo",
        "plan --gfx gfx90a",
        "plan --matrix gitlab",
        "lock --check --offline",
        "verify {out}",
        "publish {out} --repo {tmp}",
        "shell demo -c true",
        "targets",
        "doctor --offline",
        "init {tmp}",
        "completion bash",
        "triage {log}",
        "audit upstream:rocm-7.2 --gfx gfx1102",
        "smoke upstream:rocm-7.2 --gfx gfx1102 --workload lstm --out {tmp}",
        "precompile upstream:rocm-7.2 --gfx gfx1102 --workload pooling-max --out {tmp}",
    ],
)
def test_every_json_key_and_exit_status_is_still_there(old, stored, tmp_path, command):
    (log := tmp_path / "log").write_text(
        "MIOpenDriver conv -n 1 -c 3 -H 8 -W 8 -k 4 -y 3 -x 3\nHIP version: 6.4.43484\n"
        "rocBLAS error: Cannot read /x/TensileLibrary.dat: Illegal seek for GPU arch : gfx1103\n"
    )

    def run(name, env):
        words = command.format(tmp=tmp_path / name, out=stored.out, log=log).split()
        return rocsmith(*words, "--json", cwd=stored.project, env=env)

    before, now = run("before", old), run("now", {})
    assert (now.status, keys(before.json) - keys(now.json)) == (before.status, set()), now.stderr


def test_an_old_repository_takes_a_new_release_and_keeps_its_packages(stored, tmp_path):
    repo, project = (
        shutil.copytree(each, tmp_path / each.name) for each in (stored.repo, stored.project)
    )
    write_demo(project, revision=2)
    assert rocsmith("release", *FORMATS, "--out", tmp_path / "out", cwd=project).status == 0
    ran = rocsmith("publish", tmp_path / "out", "--repo", repo, "--json")
    assert [len(each["added"]) for each in ran.json["repositories"]] == [4, 4, 4]
    index = (repo / "apt/dists/rocsmith/main/binary-amd64/Packages").read_text()
    assert [index.count(f"Version: 1.0~rc1-{revision}") for revision in (1, 2)] == [4, 4]


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_folder_of_the_version_that_first_kept_program_output_is_taken_over(
    tmp_path, project, monkeypatch
):
    (tmp_path / "old").mkdir()
    python(
        WRITE_FOLDER, {"PYTHONPATH": str(checkout("4f0d7e9", tmp_path / "old") / "src")}, tmp_path
    )
    quick = QuickCommands(tmp_path, project, monkeypatch)
    assert quick("run", "new") == 0
    assert quick("merge", "new") == 0
    assert not list(quick.out.rglob("old*"))


def test_an_old_output_folder_is_taken_over(stored, tmp_path):
    out, project = (shutil.copytree(p, tmp_path / p.name) for p in (stored.out, stored.project))
    words = ("release", "--gfx=gfx90a", "--format=deb", "--out", out)
    (out / "mine.txt").write_text("mine")
    ran = rocsmith(*words, "--json", cwd=write_demo(project, revision=2))
    assert ran.status == 0, ran.stderr
    made = {artifact["path"] for artifact in ran.json["artifacts"]}
    assert {path.name for path in out.iterdir()} == {"mine.txt", OWN_LIST, *REPORTS, *made}


def test_an_old_release_is_not_uploaded_to_conan_as_files_that_it_never_had(stored):
    ran = rocsmith("publish", stored.out, "--conan", "http://127.0.0.1:1")
    assert (ran.status, "release again" in ran.stderr) == (2, True)


@pytest.mark.parametrize("commit", [FIRST_FORMAT_1, RELEASED])
def test_an_old_project_opens_and_plans(tmp_path, project, commit):
    checkout(commit, tmp_path)
    for stack in ("rocm-7.2", "rocm-6.4"):
        ran = rocsmith("plan", "--stack", stack, "--json", "--offline", cwd=tmp_path)
        assert (ran.status, bool(ran.json["builds"])) == (0, True), ran.stderr
    old, own = (model.read(top / model.lock_name("toolbox")) for top in (tmp_path, project.folder))
    assert old.text() == (tmp_path / model.lock_name("toolbox")).read_text()
    assert old.with_roots_of(own).root("xz-utils") == own.root("xz-utils")
