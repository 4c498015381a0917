"""Comparing a GEMM with NumPy, on the CPU level."""

import pytest

from rocsmith.check.running.limits import declared
from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.spec.project import Project
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.subject import Subject
from tests.support import LIBRARIES, TOP, errors, own, remove, rocsmith

HIPBLASLT_TARGETS = [
    "gfx908",
    "gfx90a",
    "gfx1100",
    "gfx1101",
    "gfx1102",
    "gfx1151",
    "gfx1200",
    "gfx1201",
]
ROCBLAS_TARGETS = Project.at(TOP).stack("rocm-7.2").release.supported_targets
HGEMM = {"dtype": "fp16", "compute": "fp16", "through": ["rocblas"]}


def small(**keys):
    return Gemm(**{"name": "small", "op": "gemm", "m": 37, "n": 29, "k": 75} | keys)


@pytest.fixture(scope="module")
def compute(services, project):
    def cases(subject, gfx, *workloads, device="cpu"):
        target = project.targets.named(gfx)
        return smoke(services.testbeds, subject, [target], workloads, device=device)

    return cases


@pytest.fixture(scope="module")
def listed(project):
    return [workload for workload in project.workloads(["numerics"]) if workload.op == "gemm"]


@pytest.fixture(scope="module")
def both_libraries(services):
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")
    return Subject("rocBLAS and hipBLASLt", services.roots.root(lock, "hipblaslt"))


def not_passed(cases):
    return {case.workload: case.findings or case.reason for case in cases if case.status != "pass"}


def libraries_of(case):
    return {comparison.solver for comparison in case.comparisons}


def test_the_list_numerics_has_each_real_type_in_each_pair_of_transposes(listed):
    assert len({(gemm.dtype, gemm.transpose_a, gemm.transpose_b) for gemm in listed}) == 16


@pytest.mark.parametrize(
    "keys", [{"batch": 3, "transpose_a": True}, {"dtype": "fp64"}, HGEMM], ids=str
)
def test_a_gemm_is_compared_with_and_without_beta(compute, installed, keys):
    (case,) = compute(installed, "gfx1102", small(**keys))
    assert not_passed([case]) == {}
    assert case.evidence == "executed"
    assert [comparison.tensor for comparison in case.comparisons] == ["ab", "c"]


def test_too_large_a_gemm_is_sampled(compute, installed):
    (case,) = compute(installed, "gfx1102", small(m=4096, n=4096, k=64))
    assert case.status == "pass"
    assert case.sampled
    assert case.comparisons == ()


def debians_gemm(*options):
    words = ("--gfx=gfx803", "--device=cpu", "--workload=gemm", "--json")
    return rocsmith("smoke", "upstream:rocm-7.2", *words, *options)


@pytest.mark.downloads
def test_debians_sgemm_is_wrong_on_gfx803_and_the_kernel_is_named():
    ran = debians_gemm("--env=HSA_DISABLE_IMAGE=1")
    assert ran.status == 1
    assert set(ran.codes) == {"wrong-result"}
    assert "The kernel Cijk_Ailk_Bljk_SB_MT" in ran.json["findings"][0]["message"]


@pytest.mark.downloads
def test_a_runtime_that_needs_a_workaround_fails_and_does_not_hide_the_wrong_result():
    ran = debians_gemm()
    assert set(ran.codes) == {"runtime-start-failed", "wrong-result"}
    assert "HSA_DISABLE_IMAGE=1" in ran.json["cases"][0]["reason"]


def test_a_right_result_does_not_excuse_a_runtime_that_needs_a_workaround(compute, inputs):
    debian = Subject("Debian's", inputs.services.roots.root(inputs.lock, "upstream"))
    (case,) = compute(debian, "gfx803", small(dtype="fp16"))
    assert case.status == "fail"
    assert errors(case.findings) == {"runtime-start-failed"}


def test_our_sgemm_is_right_on_gfx803_and_wrong_without_the_repair(compute, inputs, scratch):
    ours = inputs.staged(["gfx803"], scratch / "ours")
    assert not_passed(compute(ours, "gfx803", small())) == {}

    lay(ours.tree.top, scratch / "unrepaired")
    unrepaired = Subject("", Tree(scratch / "unrepaired"), ours.own_folders)
    debian = inputs.services.roots.root(inputs.lock, "upstream")
    for path in debian.glob("/usr/lib/*/rocblas/5/library/*_gfx803.*"):
        file = debian.host(path)
        own(unrepaired, f"{LIBRARIES}/rocblas/5/library/{file.name}").write_bytes(file.read_bytes())
    (case,) = compute(unrepaired, "gfx803", small())
    assert errors(case.findings) == {"wrong-result"}


@pytest.mark.matrix
@pytest.mark.parametrize("gfx", ROCBLAS_TARGETS)
def test_our_rocblas_is_right_on_each_target(compute, inputs, listed, scratch, gfx):
    hgemms = [
        small(**gemm.model_dump() | HGEMM | {"name": f"{gemm.name}-hgemm"})
        for gemm in listed
        if gemm.dtype == "fp16"
    ]
    assert not_passed(compute(inputs.staged([gfx], scratch), gfx, *listed, *hgemms)) == {}


@pytest.mark.matrix
@pytest.mark.parametrize("gfx", HIPBLASLT_TARGETS)
def test_hipblaslt_is_right_on_each_of_its_targets(compute, both_libraries, project, listed, gfx):
    limits = project.stack("rocm-7.2-math").limits
    cases = [declared(case, limits) for case in compute(both_libraries, gfx, *listed)]
    assert not_passed(case for case in cases if case.status != "limit") == {}
    assert libraries_of(cases[0]) == {"rocBLAS", "hipBLASLt"}


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("gfx", "libraries"), [("gfx908", {"rocBLAS"}), ("gfx90a", {"rocBLAS", "hipBLASLt"})]
)
def test_hipblaslt_computes_fp64_only_where_it_has_it(compute, both_libraries, gfx, libraries):
    (case,) = compute(both_libraries, gfx, small(dtype="fp64"))
    assert libraries_of(case) == libraries


@pytest.mark.matrix
def test_hipblaslts_transposing_loads_are_right_where_they_fit(compute, both_libraries):
    gemm = small(dtype="bf16", transpose_b=True, m=32, n=32, through=["hipblaslt"])
    (case,) = compute(both_libraries, "gfx1201", gemm)
    assert not_passed([case]) == {}
    assert "_MT32x16x64_" in case.kernels[0].name


@pytest.mark.matrix
def test_a_type_whose_files_hipblaslt_has_lost_fails(compute, both_libraries, scratch):
    lay(both_libraries.tree.top, scratch)
    remove(broken := Subject("", Tree(scratch)), "/usr/lib/*/hipblaslt/library/*_Type_DD_*")
    (case,) = compute(broken, "gfx90a", small(dtype="fp64"))
    assert case.status == "fail"
