"""Releasing a project's working tree."""

import json
import tarfile
import uuid

import pytest
from debian.debfile import DebFile

from tests.apps.sample_projects import (
    PREFIX,
    commit,
    describe,
    plant_wave64_bug,
    statuses,
    tally,
    write,
)
from tests.apps.test_edit_loop import PLAIN
from tests.support import edit, rocsmith

pytestmark = pytest.mark.downloads


def release(folder, *options):
    return rocsmith("release", "--json", "--format", "deb", *options, cwd=folder)


def files_of(deb):
    with DebFile(deb) as opened:
        return {member.name[1:] for member in opened.data.tgz() if not member.isdir()}


def control_of(deb):
    with DebFile(deb) as opened:
        return opened.debcontrol()


def warnings(ran):
    return {found["code"] for found in ran.json["findings"] if found["severity"] == "warning"}


def test_a_release_records_its_tree_and_never_takes_the_edit_loops_build(tmp_path):
    write(folder := tmp_path / "plain", PLAIN | {"LICENSE": "The terms.\n", ".gitignore": "dist"})
    describe(
        folder,
        "plain",
        summary="Checks $(itself)",
        release={"apps": ["plain"], "prefix": "/opt/plain"},
        build={"cmake": {}, "root": "tools"},
        tests={"own": {"run": "ctest", "launches": False}},
    )
    head = commit(folder)
    edited = f"int edited; // {uuid.uuid4()}\n"  # No earlier run has left this build in the cache.
    write(folder, {"part.c": edited})
    assert rocsmith("test", cwd=folder).status == 0
    ran = release(folder, "--verbose")
    assert ran.status == 0
    assert "Compile plain" in ran.stderr
    assert warnings(ran) == {"uncommitted-changes"}

    deb = folder / "dist/plain_0.3.0-1_amd64.deb"
    assert control_of(deb)["Description"].startswith("Checks $(itself)\n")
    assert {"/opt/plain/bin/check", "/opt/plain/share/doc/plain/plain.LICENSE"} <= files_of(deb)
    recorded = json.loads((folder / "dist/manifest.json").read_text())["trees"]["plain"]
    assert recorded["commit"] == head
    assert recorded["uncommitted_changes"]
    with tarfile.open(folder / "dist/rocsmith-plain.recipes.tar") as tar:
        assert tar.extractfile(".rocsmith/trees/plain/part.c").read() == edited.encode()

    commit(folder)
    assert not warnings(release(folder))


@pytest.mark.matrix
def test_the_packages_are_the_projects_and_rebuild_after_its_tree_has_moved_on(tmp_path):
    folder = describe(tally(tmp_path / "tally"), "tally", requires=["hip"], build={"cmake": {}})
    assert release(folder, "--gfx", "gfx90a,gfx1100").status == 0
    dist = folder / "dist"
    assert "rocsmith-hip-7.2 " in control_of(dist / "tally_0.3.0-1_amd64.deb")["Depends"]
    headers = files_of(dist / "tally-dev_0.3.0-1_amd64.deb")
    assert {f"{PREFIX}/include/tally.h", f"{PREFIX}/lib/x86_64-linux-gnu/libtally.so"} <= headers

    plant_wave64_bug(folder)
    assert rocsmith("verify", dist, "--rebuild", cwd=folder).status == 0
    broken = release(folder, "--gfx", "gfx90a,gfx1100", "--out", tmp_path / "broken")
    assert statuses(broken) == {"gfx90a": "fail", "gfx1100": "pass"}
    assert not list((tmp_path / "broken").glob("*.deb"))


@pytest.mark.matrix
def test_a_project_on_hip_6_4_depends_on_debians_runtime_and_launches_what_ships(tmp_path):
    folder = describe(tally(tmp_path / "tally"), "tally", build={"cmake": {}})
    edit(folder / "recipes/stacks/tally.yaml", "hip-7.2", "hip-6.4")
    (folder / "lockfiles/tally.lock").unlink()
    assert rocsmith("lock", cwd=folder).status == 0
    ran = release(folder)
    assert ran.status == 0
    assert "device-code-not-launched" not in warnings(ran)
    assert "libamdhip64-6" in control_of(folder / "dist/tally_0.3.0-1_amd64.deb")["Depends"]


@pytest.mark.matrix
def test_a_library_that_is_installed_into_plain_lib_is_found(tmp_path):
    folder = tally(tmp_path / "tally")
    rules = "install(TARGETS tally tally-cli LIBRARY DESTINATION lib RUNTIME DESTINATION bin)"
    edit(folder / "CMakeLists.txt", "install(TARGETS tally tally-cli)", rules)
    describe(folder, "tally", requires=["hip"], build={"cmake": {}})
    assert release(folder).status == 0
    assert rocsmith("run", "stack:tally", "--", "tally-cli", "1", cwd=folder).status == 0


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("keys", "package"),
    [({}, "rocsmith-rocm-7.2-tally"), ({"prefix": "/opt/tally"}, "rocsmith-tally")],
)
def test_an_edit_repeats_nothing_of_miopen(tmp_path, keys, package):
    folder = tally(tmp_path / "tally")
    describe(folder, "tally", requires=["hip"], build={"cmake": {}}, summary="Counts")
    stack = {"name": "tally", "based_on": "rocm-7.2", "release": {"recipes": ["tally"], **keys}}
    write(folder, {"recipes/stacks/tally.yaml": json.dumps(stack)})
    edit(folder / "recipes/tally/recipe.yaml", "cmake: {}", "cmake: {}\n  per_target: true")
    (folder / "lockfiles/tally.lock").unlink()
    assert rocsmith("lock", cwd=folder).status == 0
    assert release(folder).status == 0
    control = control_of(folder / f"dist/{package}_0.3.0-1_amd64.deb")
    assert control["Description"].startswith("Counts\n")

    edit(folder / "src/main.cpp", "are positive", f"are above zero, {uuid.uuid4()}")
    again = release(folder, "--verbose")
    assert again.status == 0
    assert again.json["cases"][0]["workload"] == "tally.ctest"
    assert "tally.ctest" in again.stderr
    assert "Precompile" not in again.stderr
    assert "kernel database" not in again.stderr
