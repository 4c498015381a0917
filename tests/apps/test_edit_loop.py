"""`rocsmith test`. The projects in C build in a moment, and launch nothing."""

import os

import pytest

from tests.apps.sample_projects import describe, plant_wave64_bug, statuses, tally, write
from tests.support import check_report, edit, rocsmith

pytestmark = pytest.mark.downloads

PLAIN = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(plain C)
        option(WRONG "" OFF)
        file(GLOB parts part*.c)
        add_executable(check main.c ${parts})
        target_compile_definitions(check PRIVATE WRONG=$<BOOL:${WRONG}>)
        install(TARGETS check)
        enable_testing()
        add_test(NAME check COMMAND check)
    """,
    "main.c": '#include "answer.h"\nint failed;\nint main() { return failed || ANSWER || WRONG; }',
    "answer.h": "#define ANSWER 0\n",
    "part.c": "int part;\n",
}
BREAKER = "extern int failed;\n__attribute__((constructor)) static void f() { failed = 1; }\n"


def run_test(folder, *options):
    return rocsmith("test", "--json", "--out", folder.parent / "out", *options, cwd=folder)


@pytest.fixture
def plain(tmp_path):
    write(folder := tmp_path / "plain", PLAIN)
    tests = {"own": {"run": "ctest", "launches": False}}
    return describe(folder, "plain", build={"cmake": {}, "root": "tools"}, tests=tests)


def test_a_wave64_bug_fails_on_gfx90a_alone_and_its_cure_needs_no_lock(tmp_path):
    folder = describe(tally(tmp_path / "tally"), "tally", requires=["hip"], build={"cmake": {}})
    plant_wave64_bug(folder)
    broken = run_test(folder, "--gfx", "gfx90a,gfx1100")
    assert broken.status == 1
    assert statuses(broken) == {"gfx90a": "fail", "gfx1100": "pass"}
    rows = {test["name"]: test["status"] for test in broken.json["cases"][0]["tests"]}
    assert rows == {"few": "pass", "many": "fail"}
    check_report(broken.json)

    edit(folder / "src/tally.hip", "unsigned votes", "unsigned long long votes")
    cured = run_test(folder, "--gfx", "gfx90a,gfx1100", "--verbose")
    assert cured.status == 0
    assert {case["evidence"] for case in cured.json["cases"]} == {"executed"}
    assert "tally.hip.o" in cured.stderr
    assert "main.cpp.o" not in cured.stderr
    assert "Build hip" not in cured.stderr


def test_no_edit_leaves_an_old_pass(plain):
    assert run_test(plain).status == 0
    assert "Compile" not in run_test(plain, "--verbose").stderr

    edit(plain / "answer.h", "0", "1")
    os.utime(plain / "answer.h", (0, 0))  # As `git stash` or an unpacked archive may leave it.
    assert run_test(plain).status == 1
    edit(plain / "answer.h", "1", "0")

    write(plain, {"part2.c": BREAKER})
    assert run_test(plain).status == 1
    (plain / "part2.c").unlink()
    assert run_test(plain).status == 0

    edit(plain / "CMakeLists.txt", '"" OFF', '"" ON')
    assert run_test(plain).status == 1


def test_a_build_that_fails_shows_its_error_and_can_be_mended(plain):
    edit(plain / "main.c", '"answer.h"', "<png.h>")
    failed = run_test(plain)
    assert failed.status == 1
    assert "png.h: No such file" in failed.stderr
    assert "build.packages" in failed.stderr
    edit(plain / "main.c", "<png.h>", '"answer.h"')
    assert run_test(plain).status == 0


def test_a_project_whose_tests_are_gone_does_not_run_the_old_ones(plain):
    describe(plain, "plain", build={"cmake": {}, "root": "tools"})
    assert run_test(plain).json["cases"]
    edit(plain / "CMakeLists.txt", "enable_testing()", "")
    ran = run_test(plain)
    assert ran.status == 2
    assert "plain has no test" in ran.stderr


@pytest.mark.matrix
def test_a_suite_that_launches_no_kernel_is_no_pass(plain):
    ran = run_test(describe(plain, "plain", build={"cmake": {}, "root": "tools"}))
    assert ran.codes == ["gpu-backend-not-loaded"]


@pytest.mark.matrix
def test_a_suite_that_is_enabled_only_in_a_folder_is_found(tmp_path):
    folder = describe(tally(tmp_path / "tally"), "tally", requires=["hip"], build={"cmake": {}})
    top, _, tests = (folder / "CMakeLists.txt").read_text().partition("enable_testing()")
    inner = f"enable_testing(){tests.replace('tests/', '')}"
    write(
        folder, {"CMakeLists.txt": f"{top}add_subdirectory(tests)", "tests/CMakeLists.txt": inner}
    )
    plant_wave64_bug(folder)
    assert statuses(run_test(folder, "--gfx", "gfx90a,gfx1100")) == {
        "gfx90a": "fail",
        "gfx1100": "pass",
    }


@pytest.mark.matrix
@pytest.mark.parametrize("per_target", [False, True])
def test_a_test_of_the_installed_files_sees_an_edit(tmp_path, per_target):
    place = "$LIBDIR/$GFX/bin" if per_target else "bin"
    run = f"$PREFIX/{place}/tally-cli $(seq 64) | grep -x '64 are positive'"
    folder = describe(
        tally(tmp_path / "tally"),
        "tally",
        requires=["hip"],
        build={"cmake": {}, "per_target": per_target},
        tests={"installed": {"run": run}},
    )
    assert run_test(folder, "--gfx", "gfx90a,gfx1100").status == 0
    plant_wave64_bug(folder)
    broken = run_test(folder, "--gfx", "gfx90a,gfx1100")
    assert statuses(broken) == {"gfx90a": "fail", "gfx1100": "pass"}
