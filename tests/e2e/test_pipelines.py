"""The shell steps of the Action and of the examples, and a release from a mirror that is unkind."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml

from rocsmith.lock import model
from tests.apps import foreign
from tests.demo import write_demo
from tests.support import TOP, edit, rocsmith

ACTION = yaml.safe_load((TOP / "action.yml").read_bytes())


def bash(script, folder, variables):
    path = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    files = {name: str(folder / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    env = os.environ | files | {"PATH": path, "RUNNER_TEMP": str(folder)} | variables
    return subprocess.call(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env)


def run_step(folder, name, inputs, **variables):
    """Run a step of the Action, and return its status and its outputs."""
    given = {key: declared.get("default") for key, declared in ACTION["inputs"].items()} | inputs
    step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == name)
    named = {key: re.search(r"inputs\.(\w+)", value) for key, value in step["env"].items()}
    env = {key: str(given[found[1]]) for key, found in named.items() if found}
    (outputs := folder / "GITHUB_OUTPUT").write_text("")
    status = bash(step["run"], folder, env | variables)
    return status, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def act(folder, **inputs):
    status, outputs = run_step(folder, "check", inputs)
    return status, f"status={outputs['status']}"


def test_the_actions_cache_key_changes_with_rocsmith_the_base_and_the_lock(tmp_path):
    def key(**inputs):
        place = {"GITHUB_ACTION_PATH": str(tmp_path / "action")}
        return run_step(tmp_path, "key", {"command": "test", **inputs}, **place)[1]["key"]

    for folder in ("action/src", "action/lockfiles", "lockfiles"):
        (tmp_path / folder).mkdir(parents=True)
    keys = [key(), key(base="debian:sid/hipcc")]
    assert key() == keys[0]
    for file in ("action/src/cli.py", "action/lockfiles/tools.lock", "lockfiles/mine.lock"):
        (tmp_path / file).write_text("new")
        keys.append(key())
    assert len(set(keys)) == len(keys)


def test_the_action_saves_its_cache_after_a_failure_and_again_when_it_has_grown(tmp_path):
    def saved():
        return run_step(tmp_path, "stored", {}, KEY="k", STORE=str(tmp_path / "store"))[1]

    assert saved() == {}
    (tmp_path / "store").mkdir()
    (tmp_path / "store/first").touch()
    partial = saved()
    assert partial["key"].startswith("k-")
    (tmp_path / "store/second").touch()
    assert saved() != partial
    assert all(step["if"].startswith("always()") for step in ACTION["runs"]["steps"][-2:])


@pytest.mark.parametrize("name", ["github.yaml", "github-shards.yaml"])
def test_a_workflow_needs_no_variable_and_runs_on_the_default_branch(name):
    text = (TOP / "examples" / name).read_text()
    assert set(re.findall(r"vars\.(\w+)", text)) <= {"ROCSMITH_MIRROR", "ROCSMITH_REMOTE"}
    triggers = yaml.safe_load(text)[True]  # YAML 1.1 reads "on" as true.
    assert "main" in triggers["push"]["branches"]


@pytest.mark.matrix
def test_the_example_tests_and_releases_a_project_with_empty_variables(
    services, tmp_path, monkeypatch
):
    def run(job, **inputs):
        (step,) = (step for step in jobs[job]["steps"] if "rocsmith@" in step.get("uses", ""))
        return act(tmp_path, **step["with"] | inputs)

    jobs = yaml.safe_load((TOP / "examples/github.yaml").read_bytes())["jobs"]
    foreign.write_project(tmp_path)
    edit(tmp_path / "votes.hip", "#ifndef FROM_THE_BASE", "#define FROM_THE_BASE 100\n#if 0")
    (tmp_path / "rocsmith").symlink_to(sys.prefix)
    (tmp_path / ".gitignore").write_text("/rocsmith\nGITHUB_*\n")
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    monkeypatch.setenv("ROCSMITH_MIRROR", os.environ.get("ROCSMITH_MIRROR", ""))
    monkeypatch.setenv("ROCSMITH_REMOTE", "")
    assert run("test", device="cpu", recipes="votes") == (0, "status=pass")
    # The program takes the first card, for which it has no code.
    assert run("test", beside="gfx1036") == (1, "status=fail")
    assert "other-gpu-breaks-program" in (tmp_path / "rocsmith-reports/report.json").read_text()
    assert run("release", gfx="gfx90a", options="--format=deb") == (0, "status=pass")
    assert list(tmp_path.glob("dist/*votes*.deb"))


def test_the_action_passes_fails_and_writes_a_summary(installed, tmp_path):
    (tmp_path / "rocsmith").symlink_to(sys.prefix)
    subject = {"subject": installed.tree.top, "gfx": "gfx1102"}
    assert act(tmp_path, command="audit", **subject) == (0, "status=pass")
    assert ": pass" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    script = "test '*  $x' = \"*  \\$x\"\nexit 4"
    assert act(tmp_path, command="run", run=script, **subject) == (1, "status=fail")
    assert "status 4" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    assert act(tmp_path, command="audit", subject="nowhere") == (2, "status=error")
    gemm = "--workload\ngemm"
    assert act(tmp_path, command="smoke", options=gemm, beside="gfx1150", **subject) == (
        0,
        "status=pass",
    )
    assert "listed gfx1150 first" in (tmp_path / "rocsmith-reports/report.json").read_text()


@pytest.mark.matrix
def test_the_action_installs_rocsmith_and_slims(installed, scratch, tmp_path):
    step = ACTION["runs"]["steps"][0]["run"].partition("# Ubuntu")[0]
    assert bash(step, tmp_path, {"GITHUB_ACTION_PATH": str(TOP)}) == 0
    inputs = {"subject": installed.tree.top, "gfx": "gfx1102", "options": "--workload\ngemm"}
    assert act(tmp_path, command="slim", out=scratch / "slim", **inputs) == (0, "status=pass")


@pytest.fixture
def checkout(services, tmp_path):
    """A small project. What would change this machine or reach a service only notes its words."""
    folder = write_demo(tmp_path / "checkout")
    assert rocsmith("lock", cwd=folder).status == 0
    (folder / "bin").mkdir()
    for name in ("pipx", "sudo", "gh"):
        (folder / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >>{name}.words\n')
        (folder / "bin" / name).chmod(0o755)
    return folder


@pytest.mark.matrix
def test_the_steps_of_the_github_example_make_a_release(checkout):
    jobs = yaml.safe_load((TOP / "examples/github-shards.yaml").read_bytes())["jobs"]

    def run(job, **variables):
        for script in (step["run"] for step in jobs[job]["steps"] if "run" in step):
            assert bash(script, checkout, variables) == 0, script

    run("plan", GFX="gfx90a,gfx1100")
    matrix = json.loads((checkout / "GITHUB_OUTPUT").read_text().removeprefix("matrix="))
    for shard in matrix["include"]:
        run("shard", **{f"SHARD_{key.upper()}": value for key, value in shard.items()})
    run("merge", GITHUB_REF_NAME="v1")
    assert (checkout / "gh.words").read_text().count(".deb") == 4


@pytest.mark.matrix
def test_the_steps_of_the_gitlab_example_make_a_release(checkout, services, server):
    def put(request):
        sizes[request.path] = len(request.rfile.read(int(request.headers["Content-Length"])))
        request.send_response(201)
        request.end_headers()

    def run(job, **variables):
        # The store is the other tests' too.
        for script in (line for line in job["script"] if line != "rocsmith clean --store"):
            assert bash(script, checkout, variables) == 0, script

    sizes, server.RequestHandlerClass.do_PUT = {}, put
    (checkout / "gitlab-shards.yaml").symlink_to(TOP / "examples/gitlab-shards.yaml")
    run(yaml.safe_load((TOP / "examples/gitlab.yaml").read_bytes())["plan"], GFX="gfx90a,gfx1100")
    child = yaml.safe_load((checkout / "pipeline.yaml").read_bytes())
    for shard in child["shard"]["parallel"]["matrix"]:
        run(child[".shard"], **shard)
    job = {"CI_PROJECT_ID": "1", "CI_COMMIT_TAG": "v1", "CI_JOB_TOKEN": "t"}
    run(child["merge"], CI_API_V4_URL=server.url, **job)
    made = {path.name: path.stat().st_size for path in checkout.glob("dist/*") if path.is_file()}
    assert {path.rpartition("/")[2]: size for path, size in sizes.items()} == made


@pytest.mark.matrix
def test_a_mirror_that_throttles_and_cuts_gives_a_release(checkout, services, server, scratch):
    locks = (model.read(checkout / "lockfiles/rocm-7.2.lock"), services.toolbox)
    pinned = {f"/{p.path}": p for lock in locks for p in lock.packages.values()}
    sent, cut = Counter(), set()

    def serve(request):
        package, start = pinned[request.path], int(request.headers.get("Range", "bytes=0-")[6:-1])
        data = services.roots.store.verified(package).read_bytes()[start:]
        request.send_response(206 if start else 200)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        if package.size > 1e7 and not start:
            cut.add(request.path)
            data = data[: len(data) // 2]
        sent[request.path] += request.wfile.write(data)

    def throttle(request):
        request.send_response(429)
        request.send_header("Retry-After", "2")
        request.end_headers()

    assert rocsmith("release", "--format=deb", cwd=checkout).status == 0
    server.faults = {
        path: [throttle] * (index % 40 == 0) + [serve] * 2 for index, path in enumerate(pinned)
    }
    options = ("--format=deb", "--mirror", server.url, "--out", "cold")
    ran = rocsmith("release", *options, cwd=checkout, env={"ROCSMITH_HOME": scratch})
    assert ran.status == 0, ran.stderr
    assert cut, ran.stderr
    assert sent == {path: pinned[path].size for path in sent}
    assert sum(server.requests.values()) > len(sent) + len(cut)
    assert len({(checkout / out / "SHA256SUMS").read_text() for out in ("dist", "cold")}) == 1
