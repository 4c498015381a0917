"""Building, testing and releasing Python projects, with the real back ends, pip and auditwheel."""

import json
import zipfile

import pytest
from debian.debfile import DebFile

from rocsmith.formats import elf
from rocsmith.spec.project import Project
from rocsmith.spec.recipe_defaults import completed
from tests.apps.sample_projects import commit, describe, plant_wave64_bug, statuses, tally, write
from tests.support import edit, rocsmith

pytestmark = pytest.mark.downloads

PROJECT = """
[project]
name = "tally"
version = "0.3.0"
scripts = {tally-count = "tally:main"}
"""
MODULE = """
#include <Python.h>
%s
static PyObject *count(PyObject *self, PyObject *length) {
    static int ones[1000];
    for (int i = 0; i < 1000; i++) ones[i] = 1;
    return PyLong_FromLong(tally(ones, PyLong_AsLong(length)));
}
static PyMethodDef methods[] = {{"count", count, METH_O, ""}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", "", -1, methods};
PyMODINIT_FUNC PyInit__core(void) { return PyModule_Create(&module); }
"""
PACKAGE = {
    "tally/__init__.py": "from ._core import count\ndef main():\n    print(count(100))\n",
    "tests/test_count.py": """
import subprocess, tally
def test_function():
    assert tally.count(100) == 100
def test_script():
    assert subprocess.check_output("tally-count") == b"100\\n"
""",
}
BACK_ENDS = {
    "scikit_build_core.build": {
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(tally CXX HIP)
            find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
            python_add_library(_core MODULE WITH_SOABI src/module.cpp src/tally.hip)
            target_include_directories(_core PRIVATE include)
            install(TARGETS _core DESTINATION tally)
        """
    },
    "mesonpy": {
        "meson.build": """
project('tally', 'cpp')
python = import('python').find_installation(pure: false)
kernels = custom_target(input: 'src/tally.hip', output: 'tally.o', command: [find_program('hipcc'),
  '-O2', '-fPIC', '-I', meson.current_source_dir() / 'include', '-c', '@INPUT@', '-o', '@OUTPUT@'])
python.extension_module('_core', 'src/module.cpp', kernels, include_directories: 'include',
  dependencies: meson.get_compiler('cpp').find_library('amdhip64'), install: true, subdir: 'tally')
python.install_sources('tally/__init__.py', subdir: 'tally')
"""
    },
    "setuptools.build_meta": {
        "setup.py": """
import subprocess, setuptools
subprocess.check_call("hipcc -O2 -fPIC -Iinclude -c src/tally.hip -o tally.o".split())
core = setuptools.Extension("tally._core", ["src/module.cpp"], ["include"],
    extra_objects=["tally.o"], libraries=["amdhip64"])
setuptools.setup(packages=["tally"], ext_modules=[core])
"""
    },
}
DEBIANS = {
    "scikit_build_core.build": ["python3-scikit-build-core"],
    "mesonpy": ["python3-mesonpy"],
    "setuptools.build_meta": [],
}
IN_C = PACKAGE | {
    "pyproject.toml": PROJECT,
    "setup.py": """
import setuptools
core = setuptools.Extension("tally._core", ["module.c"], libraries=["yaml"],
    runtime_library_dirs=["/build/lib"])
setuptools.setup(packages=["tally"], ext_modules=[core])
""",
    "module.c": MODULE % '#include "tally.h"',
    "tally.h": """
#include <yaml.h>
static int tally(const int *numbers, int length) { return *yaml_get_version_string() ? length : 0; }
""",
    "LICENSE": "SPDX-License-Identifier: MIT\n",
    ".gitignore": "dist\n",
}


def locked(folder):
    assert rocsmith("lock", cwd=folder).status == 0
    return folder


def in_hip(folder, back_end):
    tally(folder)
    system = f'[build-system]\nrequires = ["ninja"]\nbuild-backend = "{back_end}"\n'
    own = {"pyproject.toml": system + PROJECT, "src/module.cpp": MODULE % '#include "tally.h"'}
    write(folder, PACKAGE | own | BACK_ENDS[back_end])
    build = {"python": {}, "packages": DEBIANS[back_end]}
    return locked(describe(folder, "tally", requires=["hip"], build=build))


def in_c(folder):
    """A project that links libyaml, and has no kernel."""
    write(folder, IN_C)
    describe(
        folder,
        "tally",
        release={"apps": ["tally"], "prefix": "/opt/tally"},
        build={"python": {}, "root": "tools", "packages": ["grep", "libyaml-dev"]},
        depends=["libyaml-0-2"],
        tests={"own": {"run": "pytest", "launches": False}},
    )
    return locked(folder)


def run_test(folder, *options):
    return rocsmith("test", "--json", "--out", folder.parent / "out", *options, cwd=folder)


def release(folder, formats, *options):
    return rocsmith("release", "--json", "--format", formats, *options, cwd=folder)


def by_workload(ran):
    return {case["workload"]: case["status"] for case in ran.json["cases"]}


def test_a_stack_with_no_python_project_has_no_wheel(tmp_path):
    ran = rocsmith("release", "--stack", "hip-7.2", "--format", "wheel", cwd=tmp_path)
    assert ran.status == 2
    assert "has no Python project" in ran.stderr


def test_completing_a_python_recipe_again_changes_nothing(tmp_path):
    write(tmp_path, IN_C)
    describe(tmp_path, "tally", build={"python": {}}, depends=["python3-numpy"])
    recipe = Project(tmp_path).stack("tally").recipes["tally"]
    assert completed(recipe, is_app=True, roots=frozenset({"apps"})) == recipe
    assert recipe.depends == ("python3", "python3-numpy")


@pytest.mark.matrix
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_wave64_bug_fails_on_gfx90a_alone(tmp_path, back_end):
    folder = in_hip(tmp_path / "tally", back_end)
    sound = run_test(folder, "--gfx", "gfx90a,gfx1100")
    assert statuses(sound) == {"gfx90a": "pass", "gfx1100": "pass"}
    plant_wave64_bug(folder)
    broken = run_test(folder, "--gfx", "gfx90a,gfx1100")
    assert statuses(broken) == {"gfx90a": "fail", "gfx1100": "pass"}


@pytest.mark.matrix
def test_setuptools_does_not_miss_an_edited_header(tmp_path):
    folder = in_c(tmp_path / "tally")
    assert run_test(folder).status == 0
    edit(folder / "tally.h", "? length", "? 7")
    assert by_workload(run_test(folder)) == {"tally.own": "fail"}


@pytest.mark.matrix
def test_a_wheel_is_repaired_tested_recorded_and_made_again(tmp_path):
    commit(folder := in_c(tmp_path / "tally"))
    ran = release(folder, "deb,wheel")
    names = ("tally.import", "tally.own", "tally.wheel.import", "tally.wheel.own")
    assert by_workload(ran) == dict.fromkeys(names, "pass")

    (wheel,) = (folder / "dist").glob("tally-0.3.0-cp313-cp313-manylinux*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(files := tmp_path / "files")
    (core,) = files.glob("tally/_core*.so")
    assert elf.dynamic(core).search_path == ("$ORIGIN/../tally.libs",)
    bill = json.loads((folder / "dist/rocsmith-tally.cdx.json").read_text())
    assert "pkg:pypi/tally@0.3.0" in {part.get("purl") for part in bill["components"]}
    assert "libyaml-0-2" in {part["name"] for part in bill["components"]}
    with DebFile(folder / "dist/tally_0.3.0-1_amd64.deb") as deb:
        depends = deb.debcontrol()["Depends"]
    assert "python3 (>= 3.13~), python3 (<< 3.14~)" in depends
    assert "pytest" not in depends
    assert rocsmith("verify", "--rebuild", "dist", cwd=folder).status == 0

    # The packages get a file that the wheel lacks.
    edit(folder / "tally/__init__.py", "from ._core", "from . import late\nfrom ._core")
    script = "script: touch $DESTDIR/usr/lib/python3/dist-packages/tally/late.py"
    edit(folder / "recipes/tally/recipe.yaml", "  root: tools", f"  root: tools\n  {script}")
    broken = release(folder, "wheel")
    assert by_workload(broken)["tally.own"] == "pass"
    assert by_workload(broken)["tally.wheel.own"] == "fail"
    assert not list((folder / "dist").glob("*.whl"))


@pytest.mark.matrix
def test_the_wheel_installs_in_the_image_and_uses_its_rocm(tmp_path):
    folder = in_hip(tmp_path / "tally", "scikit_build_core.build")
    assert release(folder, "oci,wheel", "--gfx", "gfx90a").status == 0
    (wheel,), (image,) = (folder / "dist").glob("*.whl"), (folder / "dist").glob("runtime-*.tar")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if ".libs/" in name]
    script = f"""
        tally-count && pip install dist/{wheel.name}
        python3 -P -c 'import tally; assert "site-packages" in tally.__file__'
        pytest tests
    """
    ran = rocsmith("run", image, "--gfx", "gfx90a", "--", "sh", "-ec", script, cwd=folder)
    assert ran.status == 0
