"""Small samples of other people's test suites, which check their own results."""

from dataclasses import replace

import pytest

from rocsmith.build.tensile_repairs import omit_parts
from rocsmith.formats.tree import lay, remove
from rocsmith.results.rows import counted
from suites import catalogue, programs, running, table
from tests.support import PREFIX

pytestmark = pytest.mark.matrix

SUITES = {suite.name: suite for suite in catalogue.suites()}
# One target of each family.
FAMILIES = ["gfx803", "gfx906", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"]
SELECT = "test_device_select: RocprimDeviceSelectTests/0.Flagged"
SGEMM_CASES = [
    "CONV_1D_DW(ne_input=[64,16,1,1],ne_kernel=[7,1,16,1],type_kernel=bf16,stride=1,padding=3,"
    "dilation=1)",
    "MUL_MAT(type_a=f32,type_b=f32,m=64,n=17,k=9,bs=[1,1],nr=[1,1],per=[0,1,2,3],k_v=0,o=1,"
    "src_overlap=0,m_v=0,pad=0)",
    "MUL_MAT_ID(type_a=bf16,type_b=f32,n_mats=16,n_used=16,b=0,m=50,n=200,k=64,amax=1.000000,"
    "m_v=0,ids_offset=0)",
]


def opened(name, count):
    return programs.opened(replace(SUITES[name], shared=count, own=0))


def failed(record):
    return [row.name for row in record.tests.values() if row.status == "fail"]


@pytest.mark.parametrize(
    ("name", "gfx"),
    [
        (name, gfx)
        for name in ("rocblas", "ggml")
        for gfx in FAMILIES
        if gfx in SUITES[name].targets
    ],
)
def test_a_sample_of_500_has_no_unexplained_failure(tmp_path, name, gfx):
    record = running.finish(opened(name, 500), gfx, tmp_path)
    assert list(table.objections({(name, gfx): record}, catalogue.faults())) == []
    assert counted(record.tests.values())["pass"] >= 450


@pytest.mark.parametrize("name", ["rocrand", "rocfft", "miopen"])
def test_a_sample_of_5_has_no_unexplained_failure(tmp_path, name):
    record = running.finish(opened(name, 5), "gfx1102", tmp_path)
    assert list(table.objections({(name, "gfx1102"): record}, catalogue.faults())) == []
    assert record.instructions > 0


@pytest.mark.parametrize("gfx", ["gfx803", "gfx90a", "gfx942"])
def test_our_repairs_of_rocblas_leave_only_its_check_for_denormals(
    inputs, project, scratch, tmp_path, gfx
):
    tests, library = programs.opened(SUITES["rocblas"]), "lib/x86_64-linux-gnu/rocblas/5/library"
    ours = inputs.only(("rocblas",)).staged([project.targets.named(gfx)], scratch / "ours")
    lay(tests.root, root := scratch / "root")
    remove(root / "usr" / library)
    lay(ours.tree.host(f"{PREFIX}/{library}"), root / "usr" / library)
    record = running.finish(replace(tests, root=root), gfx, tmp_path)
    assert [name for name in failed(record) if "check_numerics" not in name] == []
    assert counted(record.tests.values())["pass"] >= 1100


def test_ggmls_products_on_gfx803_are_right_without_the_assembly_kernels(scratch, tmp_path):
    tests, library = opened("ggml", 0), "usr/lib/x86_64-linux-gnu/rocblas/4.4.1/library"
    lay(tests.root, root := scratch / "root")
    assert omit_parts(root / library, "TensileLibrary_Type_SS_*_gfx803")
    order = programs.Order(SGEMM_CASES, as_run=SGEMM_CASES)
    for status, subject in {"fail": tests, "pass": replace(tests, root=root)}.items():
        (folder := tmp_path / status).mkdir()
        _, rows = subject.attempt("gfx803", order, SGEMM_CASES, folder)
        assert [row.status for row in rows] == [status] * len(SGEMM_CASES)


def test_rocprims_select_fails_only_where_it_was_miscompiled(tmp_path):
    tests = opened("rocprim", 0)
    assert running.finish(tests, "gfx1030", tmp_path).tests[SELECT].status == "pass"
    assert failed(running.finish(tests, "gfx1100", tmp_path)) == [SELECT]
