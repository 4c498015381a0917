"""`publish --conan`, and then a plain Conan client with CMake."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.faults.processes import LOGIN, free_port
from tests.support import TOP, rocsmith

CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(consumer {language})
find_package({package} REQUIRED)
add_executable(consumer {source})
target_link_libraries(consumer PRIVATE {package}::{package})
"""
PROFILE = "[settings]\nos=Linux\narch=x86_64\nbuild_type=Release\n"


@pytest.fixture
def client(remote, inputs, scratch):
    (home := scratch / "conan/profiles").mkdir(parents=True)
    (home / "default").write_text(PROFILE)
    (home.parent / "remotes.json").write_text('{"remotes": []}')
    (work := scratch / "work").mkdir()

    def conan(*words):
        env = os.environ | {"CONAN_HOME": str(home.parent)}
        command = [sys.executable, "-m", "conans.conan", *words]
        return subprocess.run(
            command, cwd=work, env=env, capture_output=True, text=True, check=False
        )

    def build(then="true"):
        sandbox = inputs.sandbox("tools").bind(home.parent, str(home.parent))
        options = "-DCMAKE_PREFIX_PATH=$PWD -DCMAKE_BUILD_TYPE=Release"
        script = f"cmake -S . -B build {options} && make -C build && {then}"
        sandbox = sandbox.bind(work, str(work), writable=True)
        sandbox.run(["sh", "-c", script], cwd=str(work)).check("CMake")

    assert conan("remote", "add", "team", remote.url).returncode == 0
    return SimpleNamespace(conan=conan, build=build, work=work, home=home.parent)


def test_each_recipe_installs_under_its_own_name_with_a_binary_for_each_target(
    small, remote, client
):
    ran = rocsmith("publish", small.project / "dist", "--conan", remote.url, "--json", env=LOGIN)
    assert ran.status == 0, ran.stderr
    assert [
        (package["reference"].partition("#")[0], package["targets"])
        for package in ran.json["conan"]
    ] == [
        ("demo/1.0", []),
        ("user/1.0", ["gfx1030", "gfx1102", "gfx90a"]),
    ]
    assert ran.json["repositories"] == []
    done = client.conan("install", "--requires=user/1.0", "-o", "*:gfx=gfx90a", "-g", "CMakeDeps")
    assert done.returncode == 0, done.stderr
    assert [file.name for file in client.home.glob("p/*/p/share/user/*")] == ["gfx90a"]
    (client.work / "CMakeLists.txt").write_text(
        CMAKE.format(language="C", package="demo", source="main.c")
    )
    (client.work / "main.c").write_text("double demo(double); int main() { return demo(0) != 1; }")
    client.build("build/consumer")
    lacking = client.conan("install", "--requires=user/1.0", "-o", "*:gfx=gfx803")
    assert lacking.returncode == 1
    assert "Missing prebuilt package" in lacking.stderr


def test_a_server_that_refuses_or_does_not_answer_is_named(small, remote):
    for url, fix in (
        (remote.url, "CONAN_PASSWORD"),
        (f"http://127.0.0.1:{free_port()}", "address"),
    ):
        ran = rocsmith("publish", small.project / "dist", "--conan", url)
        assert ran.status == 3, ran.stderr
        assert url in ran.stderr, ran.stderr
        assert fix in ran.stderr, ran.stderr


@pytest.mark.matrix
def test_a_program_builds_against_our_miopen_and_passes(inputs, remote, client, scratch):
    assert rocsmith("release", "--format", "deb", "--out", scratch / "dist").status == 0
    ran = rocsmith("publish", scratch / "dist", "--conan", remote.url, env=LOGIN)
    assert ran.status == 0, ran.stderr
    done = client.conan(
        "install", "--requires=miopen/7.2.4", "-o", "*:gfx=gfx1102", "-g", "CMakeDeps"
    )
    assert done.returncode == 0, done.stderr
    (client.work / "CMakeLists.txt").write_text(
        CMAKE.format(language="CXX", package="miopen", source="main.cpp")
    )
    shutil.copy(TOP / "tests/e2e/consumer/main.cpp", client.work)
    client.build()
    subject = (
        client.home,
        "--base",
        inputs.base_tree.top,
        "--gfx",
        "gfx1102",
        "--out",
        scratch / "out",
    )
    ran = rocsmith("run", *subject, "--json", "--", "build/consumer", cwd=client.work)
    assert ran.status == 0, ran.stdout + ran.stderr
    assert ran.codes == [], ran.stdout + ran.stderr
    assert ran.json["cases"][0]["compiles"] == 0
    hidden = ("--env", "MIOPEN_SYSTEM_DB_PATH=/nowhere", "--json")
    ran = rocsmith("run", *subject, *hidden, "--", "build/consumer", cwd=client.work)
    assert ran.status == 0, ran.stdout
    assert ran.json["cases"][0]["compiles"] > 0, ran.stdout
    assert all(library["path"].startswith(str(client.home)) for library in ran.json["libraries"])
