"""The main job, through the command line."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from rocsmith.formats.tree import Tree
from rocsmith.hashing import sha256
from rocsmith.spec.project import Project
from rocsmith.subjects import images
from rocsmith.subjects.installed import install_over
from rocsmith.subjects.subject import Subject
from tests.e2e import containers
from tests.packaging.bills import check_bill
from tests.support import (
    LIBRARIES,
    OWN_LIST,
    PREFIX,
    REPORTS,
    TOP,
    check_report,
    edit,
    rocsmith,
    set_release,
)

pytestmark = pytest.mark.downloads


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    ran = rocsmith("release", "--gfx", "gfx1102", "--out", out)
    assert ran.status == 0, ran.stdout + ran.stderr
    report = json.loads((out / "report.json").read_text())
    yield SimpleNamespace(out=out, ran=ran, report=report, image=next(out.glob("runtime-*.tar")))
    shutil.rmtree(out)


def test_a_release_has_three_packages_an_image_and_a_true_report(release, project):
    check_report(release.report)
    artifacts = release.report["artifacts"]
    assert [(file["format"], file["path"].partition("_")[0]) for file in artifacts[:4]] == [
        ("deb", "rocsmith-rocm-7.2"),
        ("deb", "rocsmith-rocm-7.2-dev"),
        ("deb", "rocsmith-rocm-7.2-gfx1102"),
        ("oci", "runtime-rocm-7.2-gfx1102.tar"),
    ]
    assert all(sha256(release.out / file["path"]) == file["sha256"] for file in artifacts)
    cases = {(case["workload"], case["kernel_db"]): case for case in release.report["cases"]}
    for workload in project.workloads(["default"]):
        shipped, hidden = cases[workload.name, True], cases[workload.name, False]
        assert shipped["status"] == "pass"
        assert shipped["evidence"] == "compiled"
        assert shipped["compiles"] == 0
        assert hidden["status"] == "pass"
        assert min(hidden["launches"], shipped["launches"]) > 0
        assert (hidden["compiles"] > 0) == (workload.op != "gemm")
        assert (release.out / hidden["log"]).stat().st_size > 0
    for evidence in ("compiled", "executed"):
        passes = sum(
            case["evidence"] == evidence and not case["sampled"] for case in release.report["cases"]
        )
        said = "an interpreter ran the" if evidence == "executed" else "the kernels were only"
        assert f"In {passes} cases, {said}" in release.ran.stdout
    assert release.ran.stdout.splitlines()[-1].startswith("PASS  ")
    assert "No GPU ran them" in release.ran.stdout
    assert {"ConvDirectNaiveConvFwd", "GemmFwdRest"} <= {*cases["conv-3x3", True]["solvers"]}
    assert "warning  only-fallback-solvers" in release.ran.stdout


def test_a_second_run_builds_nothing_even_offline_and_after_a_comment(release, own_project):
    edit(own_project / "recipes/hip/recipe.yaml", "repairs:", "# A comment.\nrepairs:")
    options = ("--gfx", "rx7600", "--offline", "--json", "--verbose")
    ran = rocsmith("release", *options, cwd=own_project)
    assert ran.status == 0
    assert ran.stderr == ""
    assert all(build["cached"] for build in ran.json["builds"])
    assert ran.json["artifacts"] == release.report["artifacts"]
    shutil.rmtree(own_project / "dist")


def test_our_kernels_ship_for_the_target_and_have_been_launched(installed, release):
    launched = {
        c["workload"] for c in release.report["cases"] if c["launches"] and c["status"] == "pass"
    }
    for name in ("conv2d", "lstm"):
        assert {f"kernels.{name}", f"kernels.{name}.gfx11-generic"} <= launched
        code = installed.tree.host(f"{PREFIX}/share/rocsmith/kernels/gfx1102/{name}.hsaco")
        assert b"amdgcn-amd-amdhsa--gfx1102" in code.read_bytes()


def test_debians_packages_fail(tmp_path):
    ran = rocsmith("smoke", "upstream:rocm-7.2", "--gfx", "gfx1102", "--json", "--out", tmp_path)
    assert ran.status == 1
    assert ran.codes[0] == "dlopen-name-missing"
    assert "kernel-source-missing" in ran.codes


def test_the_stack_compiles_only_what_was_not_precompiled(release, tmp_path):
    (tmp_path / "new.yaml").write_text(
        "workloads: [{name: new, op: conv, input: [4, 6, 20, 20], filter: [8, 6, 5, 5]}]"
    )
    workloads = ("--workload", "default", "--workload", tmp_path / "new.yaml")
    ran = rocsmith(
        "smoke", "stack:rocm-7.2", "--gfx=gfx1102", "--device=virtual", *workloads, "--json"
    )
    assert ran.status == 0
    *shipped, new = ran.json["cases"]
    assert {(case["status"], case["compiles"]) for case in shipped} == {("pass", 0)}
    assert new["workload"] == "new"
    assert new["status"] == "pass"
    assert new["compiles"] > 0


def test_a_cmake_project_builds_against_the_packages_and_runs(release, inputs, gfx1102, scratch):
    services, root, build = inputs.services, scratch / "root", scratch / "build"
    root.mkdir()
    build.mkdir()
    inputs.install(sorted(release.out.glob("*.deb")), root)
    script = f". {PREFIX}/bin/activate && cmake -S /source -B . && make"
    sandbox = (
        inputs.sandbox("tools").bind(root / "opt", "/opt").bind(build, "/build", writable=True)
    )
    sandbox = sandbox.bind(Path(__file__).with_name("consumer"), "/source")
    sandbox.run(["sh", "-c", script], cwd="/build").check("CMake")

    bed = services.testbeds.virtual(Subject("", Tree(root)), gfx1102).bind(build, "/build")
    assert not bed.sandbox.environment
    done, seen = bed.run(["/build/consumer"], timeout=300)
    assert done.status == 0
    assert "convolved" in done.output.splitlines()
    assert seen.kernels
    assert not seen.faults


def test_the_image_is_a_sound_oci_layout(release):
    with tarfile.open(release.image) as archive:

        def blob(descriptor):
            data = archive.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}").read()
            assert f"sha256:{hashlib.sha256(data).hexdigest()}" == descriptor["digest"]
            assert len(data) == descriptor["size"]
            return data

        (entry,) = json.load(archive.extractfile("index.json"))["manifests"]
        name = entry["annotations"]["io.containerd.image.name"]
        assert name == "docker.io/rocsmith/runtime:rocm-7.2-gfx1102"
        manifest = json.loads(blob(entry))
        assert len(json.loads(blob(manifest["config"]))["rootfs"]["diff_ids"]) == 4
        assert [blob(layer)[:2] for layer in manifest["layers"]] == [b"\x1f\x8b"] * 4


def test_the_workloads_pass_inside_the_image(
    release, engine, services, project, installed, gfx1102
):
    with release.image.open("rb") as archive:
        (image,) = engine.images.load(archive)

    def run(workload, **variables):
        return containers.run_workload(
            engine,
            image=image.id,
            services=services,
            subject=installed,
            target=gfx1102,
            workload=workload,
            variables=variables,
            read_only=True,
            tmpfs={"/tmp": ""},
        )

    try:
        assert image.tags == ["rocsmith/runtime:rocm-7.2-gfx1102"]
        assert image.attrs["Size"] < 700e6
        assert release.image.stat().st_size < 350e6
        listed = containers.run(engine, image.id, ["ldconfig", "-p"]).output
        assert f"=> {LIBRARIES}/libMIOpen.so.1\n" in listed
        assert listed.index("/lib/x86_64-linux-gnu/libz.so.1") < listed.index(
            f"{LIBRARIES}/libz.so"
        )
        sources = ["cat", "/etc/apt/sources.list.d/debian.sources"]
        assert re.search(
            r"/\d{8}T\d{6}Z\nSuites: trixie", containers.run(engine, image.id, sources).output
        )
        for case in map(run, project.workloads(["default"])):
            assert case.status == "pass", case.log
            assert case.compiles == 0, case.log
        case = run(*project.workloads(["lstm-dropout"]), MIOPEN_SYSTEM_DB_PATH="/mnt")
        assert case.status == "pass", case.log
        assert case.compiles > 0, case.log
    finally:
        engine.images.remove(image.id, force=True)


def test_the_bill_of_materials_has_every_vendored_library(release, inputs):
    components = {
        component["bom-ref"].partition("@")[0]: component
        for component in check_bill(inputs.services, release.out)
    }
    assert components["system-libraries:pkg:deb/debian/zlib1g"]["licenses"] == [
        {"license": {"name": "Zlib"}}
    ]
    miopen = components["miopen:pkg:deb/debian/libmiopen1"]
    assert any(
        entry["value"].startswith("kernel-source-missing: ") for entry in miopen["properties"]
    )
    assert rocsmith("verify", release.out).status == 0


def repairs():
    """Each takes a release to show, so all but one are in the matrix."""
    for stack in ("rocm-7.2", "rocm-6.4"):
        for recipe in Project.at(TOP).stack(stack).recipes.values():
            for index, repair in enumerate(recipe.repairs):
                quick = (stack, repair.cures) == ("rocm-7.2", "jit-cxx-headers-missing")
                marks = [] if quick else [pytest.mark.matrix]
                title = f"{recipe.name}-{index}-{repair.cures}"
                yield pytest.param(stack, recipe.name, index, id=title, marks=marks)


@pytest.mark.parametrize(("stack", "name", "index"), list(repairs()))
def test_a_release_without_a_repair_fails_with_its_finding(
    release, own_project, stack, name, index
):
    file = own_project / f"recipes/{name}/recipe.yaml"
    recipe = yaml.safe_load(file.read_bytes())
    repair = recipe["repairs"].pop(index)
    file.write_text(yaml.safe_dump(recipe))
    if stack == "rocm-6.4":
        set_release(own_project, stack, recipes=["miopen-models"])
    out = shutil.copytree(release.out, own_project / "dist", copy_function=os.link)
    (out / "mine.txt").write_text("not rocsmith's")

    gfx = repair.get("targets", ["gfx1010" if "gfx1010" in repair["why"] else "gfx1102"])[0]
    usual = "conv-3x3" if repair["cures"] == "kernel-source-missing" else "lstm-dropout"
    workload = repair.get("shown_by", [usual])[0]
    options = ("--stack", stack, "--gfx", gfx, "--workload", workload, "--json")
    ran = rocsmith("release", *options, cwd=own_project)
    assert ran.status == 1
    assert ran.codes[0] == repair["cures"]
    assert ran.json["artifacts"] == []
    assert {path.name for path in out.iterdir()} == {
        "logs",
        "mine.txt",
        "previous",
        OWN_LIST,
        *REPORTS,
    }
    assert json.loads((out / "report.json").read_text()) == ran.json


def test_the_release_audits_cleanly_as_packages_and_as_an_image(release):
    for subject in (sorted(release.out.glob("*.deb")), [release.image]):
        ran = rocsmith("audit", *subject, "--json")
        (note,) = ran.json["findings"]
        assert ran.status == 0
        assert note["severity"] == "note"
        assert "gfx1101 gfx1151" in note["message"]
        assert [target["name"] for target in ran.json["targets"]] == ["gfx1102"]


def test_the_release_lists_its_limits(release):
    assert {limit["finding"] for limit in release.report["limits"]} == {"index-overflow"}
    assert "limit  lstm-long-batch-training  index-overflow" in release.ran.stdout


def test_the_release_runs_the_workload_that_shows_a_repair(release):
    statuses = {case["workload"]: case["status"] for case in release.report["cases"]}
    assert statuses["lstm-huge-batch"] == "pass"


def test_apt_installs_the_development_package_in_the_runtime_image(release, services, scratch):
    image = images.from_archive(services.cache, release.image)
    (deb,) = release.out.glob("*-dev_*.deb")
    install_over(scratch, services.sandboxes, image.tree, [deb])
    assert Tree(scratch).exists(f"{PREFIX}/include/miopen/miopen.h")


def test_dpkg_knows_the_files_of_the_stack_in_the_image(release, services):
    image = images.from_archive(services.cache, release.image)
    sandbox = services.sandboxes.sandbox(image.tree)
    owner = sandbox.run(["dpkg", "--search", "gfx1102.kdb"]).check("dpkg")
    assert owner.startswith("rocsmith-rocm-7.2-gfx1102: ")
    assert sandbox.run(["dpkg", "--verify", "rocsmith-rocm-7.2-gfx1102"]).check("dpkg") == ""
    assert sandbox.run(["dpkg", "--audit"]).check("dpkg") == ""


@pytest.mark.parametrize("source", [TOP, f"git+{TOP.as_uri()}"], ids=["wheel", "git"])
def test_installed_outside_the_checkout_it_releases_in_an_empty_folder(release, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == TOP:
        subprocess.run([*pip, "wheel", *alone, "--wheel-dir", tmp_path, TOP], check=True)
        (source,) = tmp_path.glob("*.whl")
    elif not (TOP / ".git").exists():
        pytest.skip("This is no git checkout.")
    subprocess.run([*pip, "install", *alone, "--target", tmp_path / "site", source], check=True)
    assert (tmp_path / "site/rocsmith/data/lockfiles/rocm-7.2.lock").is_file()

    (empty := tmp_path / "empty").mkdir()
    ran = rocsmith("release", "--gfx", "gfx1102", cwd=empty, env={"PYTHONPATH": tmp_path / "site"})
    assert ran.status == 0, ran.stderr
    assert len(list(empty.glob("dist/*.deb"))) == 3
    shutil.rmtree(empty)
