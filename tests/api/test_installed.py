"""The examples of docs/api.md, run as written with a wheel installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from rocsmith.release import manifest
from tests import history
from tests.apps.sample_projects import commit, git
from tests.demo import write_demo
from tests.programs import building
from tests.support import TOP


@pytest.fixture(params=["today", pytest.param(history.SECOND, marks=pytest.mark.matrix)])
def example(request):
    """Returns the example with a file name, from today's docs or from those of a release."""
    if request.param == "today":
        page = (TOP / "docs/api.md").read_text()
    else:
        page = history.file_at(request.param, "docs/api.md")

    def example(name):
        (found,) = re.findall(rf"```python\n(# {name}\n.*?)```", page, re.S)
        return found

    return example


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    top = tmp_path_factory.mktemp("wheel")
    return environment(top, wheel(top))


def wheel(top):
    build = (sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={top}")
    subprocess.run(build, cwd=TOP, check=True)
    (built,) = top.glob("*.whl")
    return built


def git_url(top):
    """Commit the tracked files, as they are now, to a new repository. Return its URL."""
    for name in git(TOP, "ls-files", "-z").split("\0")[:-1]:
        if (TOP / name).exists():
            (top / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(TOP / name, top / "repository" / name)
    commit(top / "repository")
    return f"git+file://{top}/repository"


def environment(top, requirement):
    """Return what runs a new environment's Python. It has this one's packages but for rocsmith."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", top / "venv"], check=True)
    own = top / "venv/bin/python"
    (site,) = top.glob("venv/lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "rocsmith" not in package.name and not (site / package.name).exists():
            (site / package.name).symlink_to(package)

    def python(*words, cwd):
        env = os.environ | {"PATH": f"{own.parent}:{os.defpath}"}
        env.pop("PYTHONPATH", None)
        return subprocess.run(
            [own, *map(str, words)], cwd=cwd, env=env, capture_output=True, text=True, check=False
        )

    options = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile")
    installed = python("-m", "pip", "install", *options, requirement, cwd=top)
    assert installed.returncode == 0, installed.stderr
    return python


def test_the_wheel_is_the_same_rocsmith_as_the_checkout(python, tmp_path):
    script = "from rocsmith.release import manifest; print(manifest.__file__, manifest.builder())"
    file, builder = python("-c", script, cwd=tmp_path).stdout.split()
    assert not Path(file).is_relative_to(TOP)
    assert builder == manifest.builder()


def test_the_plugin_imports_nothing_more_in_a_run_that_does_not_use_it(python, tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_unused():\n"
        "    loaded = {name for name in sys.modules if 'rocsmith' in name}\n"
        "    assert loaded == {'rocsmith', 'rocsmith.pytest_plugin'}\n"
        "def test_no_subject(rocsmith_gpu):\n"
        "    assert False\n"
    )
    assert "1 passed, 1 skipped" in python("-m", "pytest", cwd=tmp_path).stdout


@pytest.mark.matrix
def test_the_api_example(python, example, packaged, tmp_path):
    (tmp_path / "check.py").write_text(example("check.py"))
    done = python("check.py", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stderr == ""
    assert done.stdout.startswith("fail\n")
    assert "jit-cxx-headers-missing" in done.stdout
    assert done.stdout.endswith("pass conv-3x3 executed\n")


def test_the_pytest_example_runs_for_each_target_and_shows_findings(
    python, example, inputs, installed, tmp_path
):
    (tmp_path / "test_gpu.py").write_text(example("test_gpu.py"))
    shutil.copytree(building.scenes(inputs), tmp_path, dirs_exist_ok=True)
    (tmp_path / "infer").write_text("#!/bin/sh\nexec ./scenes launch\n")
    (tmp_path / "infer").chmod(0o755)
    options = ("--rocsmith-subject", installed.tree.top, "--rocsmith-gfx", "gfx1102,gfx1201")
    options += ("--rocsmith-beside", "gfx1150")
    said = python("-m", "pytest", "-rA", *options, cwd=tmp_path).stdout
    assert sorted(re.findall(r"^(PASSED|FAILED) \S*test_gpu.py::(\S+)", said, re.M)) == [
        ("FAILED", "test_miopen_convolves[gfx1201]"),
        ("FAILED", "test_my_program[gfx1201]"),
        ("PASSED", "test_miopen_convolves[gfx1102]"),
        ("PASSED", "test_my_program[gfx1102]"),
    ], said
    assert "error  code-object-missing-for-target" in said
    assert "The driver listed gfx1150 first." in said
    assert "libscenes.so has code for 2 targets, but not for gfx1201" in said


def test_the_nox_example_releases_a_stack(python, example, services, tmp_path):
    project = write_demo(tmp_path / "project")
    (project / "noxfile.py").write_text(example("noxfile.py"))
    done = python("-m", "nox", "-s", "release", "--", "gfx90a", cwd=project)
    assert done.returncode == 0, done.stderr
    assert list(project.glob("dist/*-gfx90a_*.deb"))


@pytest.mark.matrix
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_command_releases_outside_the_checkout(source, services, tmp_path):
    python = environment(tmp_path, source(tmp_path))
    shutil.rmtree(tmp_path / "repository", ignore_errors=True)
    project = write_demo(tmp_path / "project")
    script = "from rocsmith.release import manifest; print(manifest.__file__, manifest.builder())"
    file, builder = python("-c", script, cwd=project).stdout.split()
    assert Path(file).is_relative_to(tmp_path / "venv")
    assert builder == manifest.builder()
    command = tmp_path / "venv/bin/rocsmith"
    done = python(command, "release", "--gfx", "gfx90a", cwd=project)
    assert done.returncode == 0, done.stderr
    assert list(project.glob("dist/*-gfx90a_*.deb"))
    assert python(command, "verify", "dist", cwd=project).returncode == 0
    # With no project, the stacks and locks come from the installed package.
    planned = python(command, "plan", "--gfx", "gfx1102", cwd=tmp_path)
    assert planned.returncode == 0, planned.stderr
