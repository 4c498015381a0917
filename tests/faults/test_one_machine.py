"""No fault may leave a wrong or partial artifact, or a process. Downloads are in tests/lock."""

import json
import random
import shutil
import signal
import subprocess
import time

import pytest

from rocsmith.hashing import sha256
from rocsmith.lock import model
from tests.demo import write_demo
from tests.faults.processes import sound_artifacts, started, strays, until
from tests.support import OWN_LIST, REPORTS, TOP, edit, rocsmith

DIES_AT_A_PACKAGE = """\
import sys
sys.path.append(sys.argv[1])
from rocsmith.cli import main
from tests.faults.processes import die_at
die_at(3, f"{sys.argv[2]}/rocsmith-", events=["os.rename"])
main(sys.argv[3:])
"""


def releasing(small, home, out, project=None):
    command = ("-m", "rocsmith", "release", *small.options, "--out", out)
    return started(*command, env={"ROCSMITH_HOME": home}, cwd=project or small.project)


def finishes(small, home, out):
    with releasing(small, home, out) as child:
        assert child.wait() == 0
    assert sound_artifacts(out) == small.artifacts


def test_a_release_that_is_killed_while_it_delivers_leaves_only_whole_artifacts(
    small, services, scratch
):
    home, out = services.cache.home, scratch / "out"
    hashes = {artifact["path"]: artifact["sha256"] for artifact in small.artifacts}
    command = ("-c", DIES_AT_A_PACKAGE, TOP, out, "release", *small.options, "--out", out)
    with started(*command, cwd=small.project) as child:
        assert child.wait() == -signal.SIGKILL
    delivered = {file.name: sha256(file) for file in out.iterdir() if file.name in hashes}
    assert 0 < len(delivered) < len(hashes)
    assert delivered.items() <= hashes.items()
    assert "manifest.json" not in delivered
    assert json.loads((out / "report.json").read_text())["status"] == "error"
    finishes(small, home, out)


@pytest.mark.matrix
def test_after_kill_9_a_rerun_gives_the_same_bytes(small, new_home, scratch):
    points, began = 20, time.monotonic()
    finishes(small, new_home("timed"), scratch / "timed-out")
    whole, seeded = time.monotonic() - began, random.Random(8)
    hashes = {artifact["path"]: artifact["sha256"] for artifact in small.artifacts}
    for point in range(points):
        home, out = new_home(f"home-{point}"), scratch / f"out-{point}"
        with releasing(small, home, out):
            time.sleep(whole * (point + seeded.random()) / points)
        until(lambda home=home: not strays(home), seconds=5)
        assert all(
            sha256(file) == hashes[file.name] for file in out.glob("*") if file.name in hashes
        )
        finishes(small, home, out)
        assert not list(home.glob("tmp/*"))


@pytest.mark.matrix
def test_two_releases_at_once_in_one_home(small, new_home, scratch):
    home = new_home("home")
    with releasing(small, home, scratch / "a") as one, releasing(small, home, scratch / "b") as two:
        assert one.wait() == 0
        assert two.wait() == 0
    assert sound_artifacts(scratch / "a") == sound_artifacts(scratch / "b") == small.artifacts


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_every_build_at_once(small, new_home, scratch, number):
    project, home = write_demo(scratch / "project"), new_home("home")
    edit(project / "recipes/user/recipe.yaml", "mkdir -p", "touch /dest/begun; sleep 600; mkdir -p")
    with releasing(small, home, scratch / "out", project) as child:
        until(lambda: list(home.glob("tmp/*/build/dest/begun")))
        child.send_signal(number)
        assert child.wait(30) == 130
    until(lambda: not strays(home), seconds=5)
    assert not list(home.glob("tmp/*"))
    assert {path.name for path in (scratch / "out").iterdir()} == {OWN_LIST, *REPORTS}


@pytest.mark.matrix
@pytest.mark.parametrize("full", ["out", "home/cache/packages", "home/cache/texts"])
def test_a_full_disk_is_named_and_a_rerun_recovers(small, new_home, scratch, full):
    home, out, seen = new_home("home"), scratch / "out", scratch / "seen"
    (scratch / full).mkdir(parents=True)
    script = 'full=$1 seen=$2; shift 2; mount -t tmpfs -osize=16k none "$full"; '
    script += 'unshare --map-user=1000 --map-group=1000 "$@"; '
    script += 'status=$?; cp -a "$full" "$seen"; exit $status'
    before = (
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
        scratch / full,
        seen,
    )
    arguments = ("release", *small.options, "--out", out)
    ran = rocsmith(*arguments, cwd=small.project, env={"ROCSMITH_HOME": home}, before=before)
    assert ran.status == 3, ran.stderr
    assert "Free some space" in ran.stderr, ran.stderr
    hashes = {artifact["path"]: artifact["sha256"] for artifact in small.artifacts}
    assert all(sha256(file) == hashes[file.name] for file in seen.rglob("*") if file.name in hashes)
    assert not strays(home)
    shutil.copytree(seen, scratch / full, dirs_exist_ok=True)
    finishes(small, home, out)


@pytest.mark.matrix
def test_a_corrupt_store_entry_is_never_used(small, services, new_home, scratch):
    home, lock = new_home("home"), model.read(small.project / "lockfiles/rocm-7.2.lock")
    (home / "cache/bases").unlink()
    package = next(package for package in lock.root("base") if package.name == "base-files")
    entry, mirror = home / "store" / package.sha256, scratch / "mirror"
    (mirror / package.path).parent.mkdir(parents=True)
    shutil.move(entry, mirror / package.path)
    entry.write_bytes((mirror / package.path).read_bytes()[:-9] + b"corrupted")
    there = {"cwd": small.project, "env": {"ROCSMITH_HOME": home}}
    ran = rocsmith("release", *small.options, "--offline", "--out", scratch / "out", **there)
    assert ran.status == 3
    assert f"{package.path} is damaged in the store" in ran.stderr
    assert {path.name for path in (scratch / "out").iterdir()} == {OWN_LIST, *REPORTS}
    ran = rocsmith("release", *small.options, "--mirror", mirror, "--out", scratch / "out", **there)
    assert ran.status == 0
    assert sound_artifacts(scratch / "out") == small.artifacts


def test_the_search_for_strays_finds_one(scratch):
    with subprocess.Popen(["sh", "-c", "read line", scratch], stdin=subprocess.PIPE) as child:
        assert until(lambda: strays(scratch)) == [str(child.pid)]
