"""The smoke test of subjects that have no MIOpen."""

import pytest

from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.support import LIBRARIES, TOP, own, remove, rocsmith

GEMMS = [f"--workload={name}" for name in ("gemm", "gemm-fp32-batched", "gemm-bf16")]


def cases(root, *options, gfx="gfx1102"):
    ran = rocsmith("smoke", root, "--gfx", gfx, "--json", *options)
    return ran, [(case["workload"], case["status"]) for case in ran.json["cases"]]


def test_smoke_runs_what_the_subject_has(breakable):
    root = breakable.tree.top
    remove(breakable, f"{LIBRARIES}/libMIOpen*")
    remove(breakable, f"{LIBRARIES}/librocsmith-wrap-miopen*")
    ran, found = cases(root)
    checked = {library["library"]: library["checked"] for library in ran.json["libraries"]}
    assert found == [("gemm", "pass")]
    assert checked["librocblas.so.5"] == "launched"
    assert [status for _, status in cases(root, *GEMMS, "--workload=lstm")[1]] == [
        *["pass"] * 3,
        "not-run",
    ]
    assert rocsmith("smoke", root, "--gfx", "gfx1102", "--workload=lstm").status == 2

    for path in breakable.tree.glob(f"{LIBRARIES}/rocblas/5/library/*Type*.dat"):
        own(breakable, path).write_bytes(b"")
    assert cases(root)[1] == [("gemm", "fail")]
    assert rocsmith("audit", root, "--json").codes == ["tensile-library-missing"]

    remove(breakable, f"{LIBRARIES}/*rocblas*")
    assert cases(root)[1] == [("hip-runtime", "pass")]
    assert cases(root, "--env", "HSA_OVERRIDE_GFX_VERSION=x")[1] == [("hip-runtime", "fail")]


def test_a_1d_convolution_and_channels_last_batch_norm(installed):
    found = cases(installed.tree.top, "--workload=conv-1d", "--workload=batchnorm-nhwc")[1]
    assert found == [("conv-1d", "pass"), ("batchnorm-nhwc", "pass")]


@pytest.mark.matrix
def test_hipblaslt_launches_and_needs_its_mapping(services, scratch):
    lay(
        services.roots.root(
            model.read(TOP / "tests/tools/lockfiles/programs.lock"), "hipblaslt"
        ).top,
        scratch,
    )
    ran, found = cases(scratch, *GEMMS, gfx="gfx90a,gfx1030")
    assert {status for _, status in found} == {"pass"}, ran.json["findings"]
    launched = [
        library["library"] for library in ran.json["libraries"] if library["checked"] == "launched"
    ]
    assert sorted(launched) == ["libhipblaslt.so.1", "librocblas.so.5"]
    assert rocsmith("audit", scratch, "--gfx", "gfx90a,gfx1030").status == 0
    remove(Subject("", Tree(scratch)), "/usr/lib/*/hipblaslt/library/*Mapping*")
    assert rocsmith("audit", scratch, "--gfx", "gfx90a", "--json").codes == [
        "tensile-library-missing"
    ]
