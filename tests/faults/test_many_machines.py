"""On Dask workers, from shards or with a remote, a release is the one that one machine makes."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from tests.demo import write_demo
from tests.faults.processes import LOGIN, free_port, sound_artifacts, strays, until
from tests.support import TOP, edit, rocsmith

# Stands where the driver would. The demo stack has no kernel, so nothing is run on it.
A_GPU = """\
from rocsmith.device import gpu
gpu.find = lambda: [gpu.Gpu("gfx1030", 0)]
"""
COUNT_CONAN = """\
import atexit, json, sys
from rocsmith.cli import main
commands = []
sys.addaudithook(lambda event, details: event == "subprocess.Popen" and commands.append(details[1]))

@atexit.register
def report():
    started = [command for command in commands if "rocsmith.engine.conan_service" in command]
    print(json.dumps({"processes": len(started), "imported": "conan" in sys.modules}))

main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    options = ("--gfx", "gfx900,gfx1102,gfx1151")
    out = tmp_path_factory.mktemp("real")
    ran = rocsmith("release", *options, "--out", out, "--json")
    assert ran.status == 0, ran.stderr
    shutil.rmtree(out)
    return SimpleNamespace(
        project=TOP, formats=(), options=options, artifacts=ran.json["artifacts"]
    )


@pytest.fixture(params=["small", pytest.param("real", marks=pytest.mark.matrix)])
def stack(request):
    return request.getfixturevalue(request.param)


def release(stack, home, *options, env=LOGIN):
    options = ("--out", home.with_suffix(".out"), "--json", *options)
    return rocsmith("release", *options, cwd=stack.project, env={"ROCSMITH_HOME": home, **env})


@pytest.mark.matrix
def test_two_workers_give_the_same_bytes_though_one_is_killed(stack, cluster, remote, new_home):
    first, second, own = (new_home(n, bare=stack.project == TOP) for n in ("one", "two", "own"))
    with cluster.worker(first) as doomed, cluster.worker(second):

        def kill_in_mid_task():
            until(lambda: list(remote.folder.glob("data/*target-builds")) and strays(first), 3000)
            doomed.kill()

        threading.Thread(target=kill_in_mid_task, daemon=True).start()
        options = ("--scheduler", cluster.address, "--remote", remote.url, "--verbose")
        ran = release(stack, own, *stack.options, *options)
        assert ran.status == 0, ran.stderr
        assert doomed.poll() == -9, ran.stderr
    assert sound_artifacts(own.with_suffix(".out")) == stack.artifacts
    assert not any(f"\n{step} " in ran.stderr for step in ("Build", "Precompile", "Install"))
    assert not any(map(strays, (first, second, own)))


def test_shards_merge_into_the_same_bytes(stack, new_home, scratch):
    plan = rocsmith("plan", *stack.options[:2], "--matrix", "github", cwd=stack.project)
    shards = json.loads(plan.stdout)["include"]
    for shard in shards:
        options = ("--stack", shard["stack"], "--gfx", shard["gfx"], *stack.formats, "--shard")
        ran = rocsmith("release", *options, "--out", scratch / shard["name"], cwd=stack.project)
        assert ran.status == 0, ran.stderr
    folders, out = [scratch / shard["name"] for shard in reversed(shards)], scratch / "merged"
    there = {"cwd": scratch, "env": {"ROCSMITH_HOME": new_home("home", bare=stack.project == TOP)}}
    ran = rocsmith("merge", *folders, "--out", out, "--verbose", **there)
    assert ran.status == 0, ran.stderr
    assert len(shards) == 3, ran.stderr
    assert sound_artifacts(out) == stack.artifacts
    assert not re.findall(r"(?m)^(?:[A-Z].* for gfx|Install ).*", ran.stderr)

    assert "is a shard" in rocsmith("verify", folders[0], "--rebuild").stderr
    with next(folders[0].glob("tests-*")).open("ab") as file:
        file.write(b"x")
    ran = rocsmith("merge", *folders, "--out", out, **there)
    assert ran.status == 1
    assert "is damaged" in ran.stderr
    assert sound_artifacts(out / "previous") == stack.artifacts


@pytest.mark.matrix
def test_whole_releases_merge_too_unless_they_differ(small, scratch):
    def part(name, gfx, project=small.project):
        options = ("--gfx", gfx, *small.formats, "--out", scratch / name)
        assert rocsmith("release", *options, cwd=project).status == 0
        return scratch / name

    first, second = part("a", "gfx90a,gfx1102"), part("b", "gfx1030")
    assert rocsmith("merge", first, second, "--out", scratch / "out").status == 0
    assert sound_artifacts(scratch / "out") == small.artifacts
    other = part("c", "gfx1030", write_demo(scratch / "project", revision=2))
    ran = rocsmith("merge", first, other, "--out", scratch / "out")
    assert ran.status == 2
    assert "differ in their recipes" in ran.stderr


def test_a_remote_is_a_teams_cache_and_damage_in_it_is_passed_over(small, remote, new_home):
    options = ("--gfx", "gfx1102", "--format", "deb", "--remote", remote.url)
    first = release(small, new_home("first"), *options)
    assert first.status == 0
    assert [build["cached"] for build in first.json["builds"]] == [False] * 3
    stored = next(remote.folder.glob("data/rocsmith-target-builds/**/conan_export.tgz"))
    stored.write_bytes(stored.read_bytes()[:200])
    reader = release(small, new_home("reader"), *options, env={})
    assert [build["cached"] for build in reader.json["builds"]] == [True, True, False], (
        reader.stderr
    )
    assert {build["compiles"] for build in reader.json["builds"]} == {"no"}
    assert reader.json["artifacts"] == first.json["artifacts"]
    assert "only read" in reader.stderr


def test_a_local_hit_that_the_remote_is_known_to_have_starts_no_conan(small, remote, new_home):
    home = new_home("home")

    def conan_use(*options):
        command = [sys.executable, "-c", COUNT_CONAN, "build", "--jobs=1", *options]
        variables = os.environ | LOGIN | {"ROCSMITH_HOME": str(home)}
        done = subprocess.run(
            command, cwd=small.project, env=variables, capture_output=True, text=True, check=True
        )
        return json.loads(done.stdout.splitlines()[-1])

    assert conan_use() == {"processes": 0, "imported": False}
    assert conan_use("--remote", remote.url) == {"processes": 1, "imported": False}
    assert len(list(remote.folder.glob("data/rocsmith-compiled/*"))) == 2
    assert conan_use("--remote", remote.url) == {"processes": 0, "imported": False}
    assert not strays(home)


def test_a_remote_that_does_not_answer_is_the_machines_fault(small, new_home):
    ran = release(small, new_home("home"), "--remote", f"http://127.0.0.1:{free_port()}")
    assert ran.status == 3
    assert "Cannot use the Conan remote" in ran.stderr


@pytest.mark.matrix
def test_hardware_tests_go_to_the_worker_with_the_gpu_and_never_wait_for_one(
    small, cluster, remote, new_home, scratch
):
    (scratch / "a_gpu.py").write_text(A_GPU)
    own, options = new_home("own"), ("--scheduler", cluster.address, "--remote", remote.url)
    with (
        cluster.worker(new_home("plain")),
        cluster.worker(new_home("gpu"), f"--preload={scratch}/a_gpu.py"),
    ):
        lacking = release(small, own, *small.options, "--hardware=gfx90a", *options)
        assert lacking.status == 3
        assert "No worker has a gfx90a" in lacking.stderr
        ran = release(small, own, "--gfx=gfx1030", "--format=deb", *options)
        assert ran.status == 0, ran.stderr
        assert "hardware gfx1030: done by gpu" in ran.stderr, ran.stderr

        broken = SimpleNamespace(project=write_demo(scratch / "project"))
        edit(broken.project / "recipes/user/recipe.yaml", "mkdir -p", "echo oops; exit 7; mkdir -p")
        failed = release(broken, own, "--format=deb", *options)
    assert failed.status == 1
    assert "oops" in failed.stderr
    assert sound_artifacts(own.with_suffix(".out")) == []
