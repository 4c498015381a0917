"""Small samples of other people's test suites, which check their own results."""

from dataclasses import replace

import pytest

from rocsmith.build.tensile_repairs import omit_parts
from rocsmith.formats.tree import Tree, lay
from rocsmith.results.rows import counted
from suites import catalogue, programs, running, table

pytestmark = pytest.mark.matrix

SUITES = {suite.name: suite for suite in catalogue.suites()}
# One target of each family.
FAMILIES = ["gfx803", "gfx906", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"]
SELECT = "test_device_select: RocprimDeviceSelectTests/0.Flagged"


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


def test_our_repair_of_rocblas_leaves_only_its_check_for_denormals(scratch, tmp_path):
    tests = opened("rocblas", 600)
    lay(tests.root, scratch)
    (library,) = (tree := Tree(scratch)).glob("/usr/lib/*/rocblas/*/library")
    assert omit_parts(tree.host(library), "TensileLibrary_Type_SS_*_gfx803")
    record = running.finish(replace(tests, root=scratch), "gfx803", tmp_path)
    assert [name for name in failed(record) if "check_numerics" not in name] == []
    assert counted(record.tests.values())["pass"] >= 500


def test_rocprims_select_fails_only_where_it_was_miscompiled(tmp_path):
    tests = opened("rocprim", 0)
    assert running.finish(tests, "gfx1030", tmp_path).tests[SELECT].status == "pass"
    assert failed(running.finish(tests, "gfx1100", tmp_path)) == [SELECT]
