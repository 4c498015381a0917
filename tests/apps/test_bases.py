"""`rocsmith test --base`: building and testing with a ROCm that is not the stack's."""

import json
import shutil
import subprocess
import time

import pytest

from rocsmith.formats.tree import remove
from rocsmith.subjects.stamps import stamp
from tests.apps import foreign
from tests.support import edit, rocsmith, tar

matrix = pytest.mark.matrix


@pytest.fixture
def votes(tmp_path):
    return foreign.write_project(tmp_path / "votes")


@pytest.fixture
def root(services, project, scratch):
    return foreign.make_root(services, project, scratch / "root")


@pytest.fixture
def prefix(services, project, scratch):
    return foreign.make_prefix(services, project, scratch / "therock")


def run(votes, base, gfx="gfx1100", env=None):
    options = ("--base", base, "--gfx", gfx, "--out", votes.parent / "out", "--json")
    return rocsmith("test", "--verbose", *options, cwd=votes, env=env)


def statuses(ran):
    assert "cases" in ran.json, ran.stderr
    return {case["target"]: case["status"] for case in ran.json["cases"]}


def refusal(ran):
    assert ran.status == 2, ran.stderr
    return ran.json["error"]["message"]


def packed(archive, folder, *members):
    subprocess.run(["tar", "-cf", archive, "-C", folder, *members], check=True)
    return archive


def image_of(root, archive, variables):
    """Write a root as `docker save` would."""
    (parts := archive.with_suffix("")).mkdir()
    packed(parts / "layer.tar", root, ".")
    layer = subprocess.check_output(["sha256sum", parts / "layer.tar"], text=True).split()[0]
    config = {"architecture": "amd64", "os": "linux", "config": {"Env": variables}}
    config["rootfs"] = {"type": "layers", "diff_ids": [f"sha256:{layer}"]}
    (parts / "config.json").write_text(json.dumps(config))
    manifest = [{"Config": "config.json", "Layers": ["layer.tar"]}]
    (parts / "manifest.json").write_text(json.dumps(manifest))
    return packed(archive, parts, ".")


def test_a_wave64_bug_fails_only_on_gfx90a_in_a_root_with_opt_rocm(votes, root):
    edit(votes / "votes.hip", "unsigned long long votes", "unsigned votes")
    assert statuses(run(votes, root, "gfx90a,gfx1100")) == {"gfx90a": "fail", "gfx1100": "pass"}


@pytest.mark.parametrize(
    ("removed", "cause"),
    [
        (["usr/bin/cmake"], "has no cmake, which the recipe votes"),
        pytest.param(["opt/rocm-*/bin", "opt/rocm-*/lib/llvm-22"], "no HIP compiler", marks=matrix),
    ],
    ids=["cmake", "compiler"],
)
def test_a_root_that_lacks_a_tool_is_refused(votes, root, removed, cause):
    for path in [path for pattern in removed for path in root.glob(pattern)]:
        remove(path)
    assert cause in refusal(run(votes, root))


@pytest.mark.parametrize(
    ("removed", "cause"),
    [
        ("include/hip", "not HIP's headers"),
        pytest.param("lib/**/libamdhip64*", "has no HIP runtime", marks=matrix),
        pytest.param("**/bin", "has no HIP compiler", marks=matrix),
    ],
)
def test_the_stack_does_not_make_up_for_what_a_prefix_lacks(votes, prefix, removed, cause):
    for path in list(prefix.glob(removed)):
        remove(path)
    assert cause in refusal(run(votes, prefix))


@matrix
@pytest.mark.parametrize(
    "removed", ["include/hip/amd_detail", "lib/llvm-22/lib/clang/22/amdgcn", "lib/**/libhsa-run*"]
)
def test_a_prefix_with_a_part_missing_never_passes(votes, prefix, removed):
    for path in list(prefix.glob(removed)):
        remove(path)
    assert run(votes, prefix).status != 0


@matrix
@pytest.mark.parametrize(
    ("system", "cause"), [("meson", "has no meson"), ("python", "lacks build and installer")]
)
def test_a_root_without_the_build_system_is_refused(votes, root, system, cause):
    edit(votes / "recipes/votes/recipe.yaml", "cmake: {}", f"{system}: {{}}")
    assert rocsmith("lock", cwd=votes).status == 0
    assert cause in refusal(run(votes, root))


@matrix
def test_only_a_changed_base_is_built_in_again(votes, prefix, scratch):
    # Another test's new link to a shared file would count as a change.
    own = shutil.copytree(prefix, scratch / "a prefix: mine", symlinks=True)
    before = stamp(own)
    assert "Compile votes" in run(votes, own).stderr
    again = run(votes, own)
    assert statuses(again) == {"gfx1100": "pass"}
    assert "Compile votes" not in again.stderr
    assert stamp(own) == before

    foreign.rewrite_unseen(foreign.header(own), "FROM_THE_BASE 100", "FROM_THE_BASE 101")
    assert statuses(run(votes, own)) == {"gfx1100": "fail"}


@matrix
@pytest.mark.parametrize("has_top_folder", [False, True])
def test_a_tarball_of_a_prefix_is_a_base(votes, prefix, scratch, has_top_folder):
    inside = (scratch, prefix.name) if has_top_folder else (prefix, ".")
    assert statuses(run(votes, packed(scratch / "rocm.tar", *inside))) == {"gfx1100": "pass"}


@matrix
def test_a_test_of_the_installed_files_runs_over_a_prefix(votes, prefix):
    with (votes / "recipes/votes/recipe.yaml").open("a") as recipe:
        recipe.write("tests: {installed: {run: $PREFIX/bin/votes}}\n")
    assert statuses(run(votes, prefix)) == {"gfx1100": "pass"}


@matrix
def test_an_image_builds_with_its_variables_and_a_new_one_builds_again(
    votes, root, scratch, engine
):
    (root / "opt/rocm").unlink()
    (root / foreign.VERSIONED).rename(root / "sdk")
    (root / "extra").mkdir()
    (root / "extra/extra.h").touch()
    edit(votes / "votes.hip", "#ifndef", "#include <extra.h>\n#ifndef")
    variables = ["PATH=/sdk/bin:/usr/bin", "CPATH=/extra"]
    archive = image_of(root, scratch / "first.tar", variables)
    assert statuses(run(votes, archive)) == {"gfx1100": "pass"}

    with archive.open("rb") as file:
        (image,) = engine.images.load(file)
    try:
        assert statuses(run(votes, f"docker:{image.id}")) == {"gfx1100": "pass"}
    finally:
        image.remove()

    foreign.rewrite_unseen(foreign.header(root / "sdk"), "FROM_THE_BASE 100", "FROM_THE_BASE 101")
    image_of(root, scratch / "second.tar", variables).replace(archive)
    assert statuses(run(votes, archive)) == {"gfx1100": "fail"}


@matrix
def test_debians_packages_are_a_base(votes, services):
    edit(votes / "votes.hip", "#ifndef FROM_THE_BASE", "#define FROM_THE_BASE 100\n#if 0")
    assert statuses(run(votes, "debian:sid/cmake,hipcc,make")) == {"gfx1100": "pass"}


@pytest.mark.parametrize("top", ["", "./", "rocm-7.2/", "dist/rocm/"])
def test_a_tarball_of_a_prefix_is_a_subject_at_opt_rocm(services, tmp_path, top):
    (archive := tmp_path / "rocm.tar.xz").write_bytes(tar([(f"{top}lib/libamdhip64.so.7", b"")]))
    ran = rocsmith("audit", archive, "--gfx=gfx90a", "--json")
    assert "/opt/rocm/lib/libamdhip64.so.7 is empty" in ran.stdout


def test_a_stamp_sees_an_edit_that_keeps_the_size_and_the_time(tmp_path):
    (file := tmp_path / "hip.h").write_text("old")
    before = stamp(tmp_path)
    assert stamp(tmp_path) == before
    time.sleep(0.02)  # The clock of a file system is coarse.
    foreign.rewrite_unseen(file, "old", "new")
    assert stamp(tmp_path) != before
