"""Device code that is built from source."""

import json
import re
import shlex
from dataclasses import replace

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.running.recipe_tests import recipe_cases, recipe_tests
from rocsmith.check.workloads.modules import run_modules
from rocsmith.formats import code_objects
from rocsmith.formats.tree import lay
from rocsmith.hashing import sha256
from rocsmith.spec.project import Project
from rocsmith.spec.recipe import Launch
from rocsmith.subjects import layered
from tests.stacks import StackUnderTest
from tests.support import PREFIX, TOP, edit, errors, rocsmith, tar

KERNELS = f"{PREFIX}/share/rocsmith/kernels"


def test_xnack_and_generic_kernels_run_on_the_devices_that_they_are_for(
    inputs, installed, project, scratch
):
    only, table = inputs.only(("kernels",)), project.targets
    for built in only.build(only.project.targets.parse("gfx90a:xnack+ gfx11-generic")):
        lay(built.folder / "target", scratch / "files", PREFIX)
    (scratch / "root").mkdir()
    subject = layered.over("", installed, [scratch / "files"], scratch / "root")

    def run(gfx, pattern):
        (target,), (workload,) = table.parse(gfx), project.workloads(["numerics-conv"])
        cases = run_modules(
            inputs.services.testbeds,
            subject,
            target,
            name="kernels",
            pattern=f"{KERNELS}/{pattern}",
            workload=workload,
            table=table,
            device="virtual",
        )
        return {case.workload: errors(case.findings) or case.launches for case in cases}

    variants = ("", ".gfx90a-xnack+", ".gfx90a-xnack-")
    assert run("gfx90a", "gfx90a/conv2d*") == {
        f"kernels.conv2d{variant}": 1 for variant in variants
    }
    assert run("gfx1151", "gfx11-generic/conv2d*") == {"kernels.conv2d": 1}
    refused = {"kernels.conv2d": {"code-object-missing-for-target"}}
    assert run("gfx1200", "gfx11-generic/conv2d*") == refused


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("true", "gpu-backend-not-loaded", "never started"),
        ("echo no; exit 4", "crashed", "status 4"),
    ],
)
def test_a_recipes_test_must_succeed_and_launch(
    inputs, packaged, installed, gfx1102, script, code, said
):
    kernels = inputs.spec.recipes["kernels"].model_copy(
        update={"tests": {"own": Launch(run=script)}}
    )
    spec = replace(inputs.spec, recipes={**inputs.spec.recipes, "kernels": kernels})
    tests = recipe_tests(replace(inputs, spec=spec), packaged.built, gfx1102)
    (case,) = recipe_cases(inputs.services.testbeds, tests, installed, gfx1102, "cpu")
    assert case.workload == "kernels.own"
    assert case.status == "fail"
    assert case.findings[0].code == code
    assert said in case.findings[0].message


@pytest.mark.matrix
def test_rocrand_has_code_for_its_target_alone(services, project, gfx1102):
    inputs = StackUnderTest.load(services, project, "rocm-6.4")
    packaged = inputs.package([gfx1102], [])
    (built,) = (
        build for build in packaged.built if (build.recipe, build.target) == ("rocrand", "gfx1102")
    )
    folder = "/usr/lib/x86_64-linux-gnu/gfx1102"
    with inputs.installed([gfx1102], []) as subject:
        bundles = code_objects.in_library(subject.tree.host(f"{folder}/librocrand.so.1"))
        assert {str(code) for bundle in bundles for code in bundle} == {"gfx1102"}
        script, files = f"LD_LIBRARY_PATH={folder} /tmp/tests/bin/generate", built.folder / "test"
        own, other = (
            run_program(
                services.testbeds.virtual(subject, target).bind(files, "/tmp/tests"),
                Program(("sh", "-c", script)),
                "cpu",
            )
            for target in project.targets.parse("gfx1102 gfx90a")
        )
    assert own.status == "pass"
    assert own.launches >= 3
    assert errors(other.findings) == {"code-object-missing-for-target"}
    assert other.launches == 0


@pytest.mark.matrix
def test_the_vendored_frugally_deep_is_compiled_in_beside_another(inputs_64, checkers):
    stack = inputs_64.spec.stack
    roots = Project(TOP / "tests/tools").stack("checkers").stack.roots | stack.roots
    stack = stack.model_copy(update={"roots": roots})

    def reader(root, script=""):
        """The line before the script fails the build if the root is not as the test means it."""
        recipe = inputs_64.spec.recipes["model-reader"]
        script = f"{script}\n{recipe.build.script}"
        build = recipe.build.model_copy(update={"root": root, "script": script})
        recipes = {recipe.name: recipe.model_copy(update={"build": build})}
        spec, lock = (
            replace(inputs_64.spec, stack=stack, recipes=recipes),
            inputs_64.lock.with_roots_of(checkers),
        )
        (built,) = replace(inputs_64, spec=spec, lock=lock).build(["gfx1102"])
        return sha256(built.folder / "common/bin/rocsmith-model-reader")

    differs = "[ $(cat /usr/include/fdeep/*.hpp | md5sum | cut -c-32) != "
    differs += "$(cat frugally-deep/include/fdeep/*.hpp | md5sum | cut -c-32) ]"
    assert reader("other-reader", f"[ -f /usr/include/fdeep/fdeep.hpp ]; {differs}") == reader(
        "tools"
    )


CMAKE = """
cmake_minimum_required(VERSION 3.21)
project(saxpy CXX)
find_package(hip REQUIRED)
include(GNUInstallDirs)
add_library(saxpy SHARED saxpy.cpp)
set_target_properties(saxpy PROPERTIES SOVERSION 1 PUBLIC_HEADER saxpy.h)
target_link_libraries(saxpy PRIVATE hip::device)
add_executable(saxpy-check check.cpp)
target_link_libraries(saxpy-check saxpy hip::host)
install(TARGETS saxpy saxpy-check)
"""
SAXPY = {
    "CMakeLists.txt": CMAKE,
    "LICENSE": "The terms of saxpy.\n",
    "saxpy.h": "void saxpy(float a, const float *x, float *y, int count);\n",
    "saxpy.cpp": """
        #include <hip/hip_runtime.h>
        __global__ void kernel(float a, const float *x, float *y) {
            y[threadIdx.x] += a * x[threadIdx.x];
        }
        void saxpy(float a, const float *x, float *y, int count) { kernel<<<1, count>>>(a, x, y); }
        """,
    "check.cpp": """
        #include <hip/hip_runtime.h>
        #include "saxpy.h"
        int main() {
            float *data;
            if (hipMalloc(&data, 512)) return 1;
            saxpy(2, data, data + 64, 64);
            return hipGetLastError();
        }""",
}


@pytest.mark.matrix
def test_the_manual_takes_a_new_library_from_a_tarball_to_installed_packages(inputs, scratch):
    section = (TOP / "docs/recipes.md").read_text().split("\n## ")[1]
    (recipe,), (commands,) = (
        re.findall(rf"```{kind}\n(.*?)```", section, re.S) for kind in ("yaml", "sh")
    )
    (folder := scratch / "project").mkdir()
    for line in commands.splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "rocsmith":
            ran = rocsmith(*words[1:], cwd=folder)
            assert ran.status == 0, ran.stdout + ran.stderr
        if words[:2] == ["rocsmith", "init"]:
            (own := folder / "recipes/saxpy").mkdir()
            (own / "recipe.yaml").write_text(recipe)
            members = [(f"saxpy-1.0/{name}", text.encode()) for name, text in SAXPY.items()]
            (own / "saxpy-1.0.tar.gz").write_bytes(tar(members, "w:gz"))
            edit(folder / "recipes/stacks/rocm-7.2.yaml", "kernels]", "kernels, saxpy]")
    cases = json.loads((folder / "dist/report.json").read_text())["cases"]
    assert [case["status"] for case in cases if case["workload"] == "saxpy.check"] == ["pass"] * 2

    (root := scratch / "root").mkdir()
    inputs.install(sorted(folder.glob("dist/*.deb")), root)
    assert (root / PREFIX[1:] / "include/saxpy.h").exists()
    for target in ("gfx90a", "gfx1102"):
        library = root / PREFIX[1:] / f"lib/x86_64-linux-gnu/{target}/libsaxpy.so.1"
        assert [set(map(str, bundle)) for bundle in code_objects.in_library(library)] == [{target}]
