"""The stacks beside rocm-7.2, and the cards that another's code serves."""

import json
import re
import shutil
import time

import pytest
import yaml

from rocsmith.check.running.recipe_tests import recipe_cases, recipe_tests
from rocsmith.device import probe
from rocsmith.formats.tree import Tree, lay
from rocsmith.slim import folders
from rocsmith.slim.trees import Trimmer
from rocsmith.spec.project import Project
from rocsmith.subjects.subject import Subject
from tests.e2e.test_images import loaded
from tests.stacks import StackUnderTest
from tests.support import LIBRARIES, PREFIX, TOP, remove, rocsmith, set_release

pytestmark = pytest.mark.matrix
MAKE_MODEL = "/opt/rocsmith/llama/libexec/llama.cpp/make-test-model -a '^llama$' -o /tmp"


def release(out, *words, cwd=TOP):
    ran = rocsmith("release", *words, "--out", out, "--json", cwd=cwd)
    assert ran.status == 0, ran.stdout[-3000:] + ran.stderr[-3000:]
    assert ran.codes == [], ran.stdout[-3000:] + ran.stderr[-3000:]
    return ran.json


def executed(report):
    cases = (case for case in report["cases"] if case["evidence"] == "executed")
    return {case["workload"] for case in cases if case["status"] == "pass"}


def codes(report):
    return {finding["code"] for finding in report["findings"]}


@pytest.mark.parametrize(("gfx", "code"), [("gfx1031", "gfx1030"), ("gfx1103", "gfx1102")])
def test_a_served_card_needs_no_variable_and_passes_none_on(scratch, installed, project, gfx, code):
    report = release(scratch / "dist", "--gfx", gfx, "--format=deb")
    assert {"served-by-other-code", "only-fallback-solvers"} <= codes(report)
    debs = [deb for deb in (scratch / "dist").glob("*.deb") if "-dev" not in deb.name]
    assert {deb.name.split("_")[0].split("-")[-1] for deb in debs} == {"7.2", gfx, code}
    gemm = probe.workload_command(installed, *project.workloads(["gemm"]))
    words = ("--gfx", gfx, "--json", "--out", scratch / "run")
    words += ("--", "sh", "-c", '"$@" && env', "sh", *gemm)
    (case,) = rocsmith("run", *debs, *words).json["cases"]
    assert case["status"] == "pass"
    assert case["reason"] == f"The device runs as {code}, whose code serves it."
    assert "HSA_OVERRIDE" not in (scratch / "run" / case["log"]).read_text()
    own = f"--env=HSA_OVERRIDE_GFX_VERSION={gfx[3:5]}.{gfx[5]}.{gfx[6]}"
    assert rocsmith("run", *debs, own, *words).status == 1


@pytest.fixture(scope="module")
def math(services, project):
    return StackUnderTest.load(services, project, "rocm-7.2-math")


@pytest.mark.parametrize("gfx", ["gfx1100", "gfx90a"])
def test_each_library_passes_and_fails_without_its_targets_files(math, services, scratch, gfx):
    target, table = math.project.targets.named(gfx), math.project.targets
    tests = {test.name: test for test in recipe_tests(math, math.build([target]), target)}
    names = ["hipblas.gemm-and-lu", "hipblaslt.matmul", "hipfft.transform", "hiprand.generate"]
    sound = math.staged([target], scratch / "sound")

    def statuses(subject, chosen):
        cases = recipe_cases(services.testbeds, map(tests.get, chosen), subject, target, "virtual")
        return [case.status for case in cases]

    assert statuses(sound, [*names, "rocminfo.agents"]) == ["pass"] * 5
    lay(sound.tree.top, scratch / "broken")
    broken = Subject("", Tree(scratch / "broken"), sound.own_folders)
    remove(broken, f"{LIBRARIES}/rocblas/5/library/*{gfx}*")
    remove(broken, f"{LIBRARIES}/hipblaslt/library/*{gfx}*")
    assert statuses(broken, names) == ["fail", "fail", "pass", "pass"]

    # These two have no data files. rocRAND's code is inside it, and rocFFT compiles its own.
    remove(broken, f"{LIBRARIES}/libhiprtc*")
    (fat := scratch / "fat").mkdir()
    for path in broken.tree.glob(f"{LIBRARIES}/librocrand.so.*.*"):
        broken.tree.host(path).rename(fat / path.rpartition("/")[2])
    cuts = Trimmer.of(services.cache, services.sandboxes, table, ["gfx803"]).cuts(fat, scratch)
    folders.write_shared(cuts, broken.tree.host(LIBRARIES))
    assert statuses(broken, names[2:]) == ["fail", "fail"]


def test_one_library_installs_alone_beside_the_packages_of_rocm_7_2(math, inputs, gfx1102, scratch):
    bundles = math.package([gfx1102], [])
    assert bundles.common.key == inputs.package([gfx1102], []).common.key
    (own,) = (
        bundle for bundle in bundles.targets if bundle.name == "rocsmith-rocm-7.2-hipfft-gfx1102"
    )
    math.install([math.deb(bundle) for bundle in (own, *own.required)], scratch)
    libraries = Tree(scratch).names(LIBRARIES)
    assert "libhipfft.so.0" in libraries
    assert "librocsolver.so.0" not in libraries


def test_a_library_that_no_test_launches_is_a_warning(own_project, scratch):
    file = own_project / "recipes/hiprand/recipe.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_bytes()) | {"tests": {}}))
    keys = {"prefix": PREFIX + "-own", "recipes": ["hiprand"], "packages": {}, "workloads": []}
    set_release(own_project, "rocm-7.2-math", **keys)
    report = release(scratch, "--stack=rocm-7.2-math", "--format=deb", cwd=own_project)
    (found,) = (
        finding for finding in report["findings"] if finding["code"] == "device-code-not-launched"
    )
    assert "librocrand" in found["message"]


@pytest.mark.parametrize("gfx", ["gfx1100", "gfx1031"])
def test_llama_releases_and_its_image_serves_from_the_cpu(scratch, engine, gfx):
    report = release(scratch / "dist", "--stack=llama", "--gfx", gfx)
    assert "device-code-not-launched" not in codes(report)
    assert {"llama-check.logits", "llama.llama-check.logits"} <= executed(report)
    (archive,) = (scratch / "dist").glob("llama-*.tar")
    assert archive.stat().st_size < 400e6
    script = f"{MAKE_MODEL} && llama-bench -m /tmp/llama-dense.gguf -p 32 -n 8 -r 1"
    for beside in ([], ["--beside=gfx1036"], ["--beside=gfx1150"]):
        options = ("--gfx", gfx, *beside, "--device=virtual", "--json")
        ran = rocsmith("run", archive, *options, "--", "sh", "-c", script)
        assert ran.status == 0
        (case,) = ran.json["cases"]
        assert case["launches"] - sum(card["launches"] for card in case["beside"]) > 500

    body = json.dumps({"prompt": [1, 2, 3], "n_predict": 4})
    request = f"POST /completion HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ask = ["bash", "-c", 'exec 3<>/dev/tcp/127.0.0.1/8080; printf %s "$0" >&3; cat <&3', request]
    settings = {"LLAMA_ARG_HOST": "127.0.0.1", "LLAMA_ARG_MODEL": "/tmp/llama-dense.gguf"}
    with loaded(engine, archive) as image:
        command = ["sh", "-c", f'{MAKE_MODEL} && exec "$@"', "sh", *image.attrs["Config"]["Cmd"]]
        server = engine.containers.run(
            image.id, command, detach=True, environment=settings, network_mode="none"
        )
        try:
            deadline = time.monotonic() + 60
            while b" 200 OK" not in (answer := server.exec_run(ask).output):
                assert time.monotonic() < deadline, answer + server.logs()[-3000:]
                time.sleep(0.5)
        finally:
            server.remove(force=True)
    assert json.loads(answer.partition(b"\r\n\r\n")[2])["tokens_predicted"] > 0


def test_migraphx_releases_and_runs_its_models_in_the_trimmed_image(scratch):
    report = release(scratch, "--stack=migraphx", "--gfx=gfx1100")
    passed = {case["workload"] for case in report["cases"] if case["status"] == "pass"}
    assert "migraphx.migraphx.resnet" in passed
    assert {"migraphx.migraphx.small", "migraphx.migraphx.lstm"} <= executed(report)


def repairs():
    """The recipes that rocm-7.2 and rocm-6.4 have too are tried here in their new company."""
    for stack in ("llama", "migraphx"):
        for recipe in Project.at(TOP).stack(stack).recipes.values():
            for index, repair in enumerate(recipe.repairs):
                if stack == "llama" and repair.cures == "kernel-db-stale":
                    continue  # That repair is for MIOpen, which llama lacks.
                yield pytest.param(
                    stack, recipe.name, index, id=f"{stack}-{recipe.name}-{index}-{repair.cures}"
                )


@pytest.mark.parametrize(("stack", "name", "index"), list(repairs()))
def test_a_release_without_a_repair_fails_with_its_finding(own_project, stack, name, index):
    file = own_project / f"recipes/{name}/recipe.yaml"
    recipe = yaml.safe_load(file.read_bytes())
    repair = recipe["repairs"].pop(index)
    file.write_text(yaml.safe_dump(recipe))
    if stack == "llama" and name != "ggml-hip":
        # A change below ggml would have it compiled again, which these faults do not need.
        set_release(own_project, stack, recipes=["hiprtc-check", name], workloads=[])
    gfx = repair.get("targets", ["gfx1100" if stack == "migraphx" else "gfx1201"])[0]
    options = ["--stack", stack, "--gfx", gfx, "--format=deb", "--json"]
    if stack == "migraphx":
        options.append("--workload=resnet-1x1")
    ran = rocsmith("release", *options, cwd=own_project)
    shutil.rmtree(own_project / "dist")
    assert ran.status == 1, ran.codes
    assert repair["cures"] in ran.codes, ran.codes


def test_the_docs_take_a_python_program_to_a_trimmed_tested_image(tmp_path, scratch):
    section = (TOP / "docs/images.md").read_text().partition("## Your own image")[2]
    assert rocsmith("init", cwd=tmp_path).status == 0
    for name, text in re.findall(r"```\w*\n# (\S+)\n(.*?)```", section, re.DOTALL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert rocsmith("lock", "--stack=mine", cwd=tmp_path).status == 0
    report = release(scratch, "--stack=mine", "--gfx=gfx1102", "--format=oci", cwd=tmp_path)
    (case,) = (case for case in report["cases"] if case["workload"] == "serve.multiplies")
    assert case["status"] == "pass"
    assert case["launches"] > 0
    assert (scratch / "serve-mine-gfx1102-trimmed.tar").is_file()
