"""Other people's test suites, which check their own results, under `run --device cpu`."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from rocsmith.build.tensile_repairs import omit_parts
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from tests.suite_samples import ggml_sample, rocblas_sample
from tests.support import TOP, rocsmith

pytestmark = pytest.mark.matrix

ROCBLAS_TEST = "/usr/libexec/rocm/librocblas5-tests/rocblas-test"
BACKEND_OPS = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops"
DEVICE_SELECT = "/usr/libexec/rocm/librocprim-tests/test_device_select"
XML = "--gtest_output=xml:/tmp/out/tests.xml"
# One target of each family. sid's ggml has no code for the last two.
GGML_TARGETS = ["gfx803", "gfx906", "gfx90a", "gfx1010", "gfx1030", "gfx1100"]
ROCBLAS_TARGETS = [*GGML_TARGETS, "gfx942", "gfx1201"]


@dataclass
class Suite:
    """One run of a suite: rocsmith's case, and what the suite itself has said."""

    case: dict
    passed: list[str]
    failed: list[str]

    @property
    def errors(self):
        return [found["code"] for found in self.case["findings"] if found["severity"] == "error"]


@pytest.fixture(scope="module")
def lock():
    return model.read(TOP / "tests/tools/lockfiles/programs.lock")


@pytest.fixture
def root(services, lock, scratch):
    """Return a maker of roots. gfx803's has our repair of rocBLAS, or SGEMM would be wrong."""

    def make(name, gfx):
        top = services.roots.root(lock, name).top
        if gfx != "gfx803":
            return top
        lay(top, scratch)
        tree = Tree(scratch)
        (library,) = tree.glob("/usr/lib/*/rocblas/*/library")
        assert omit_parts(tree.host(library), "TensileLibrary_Type_SS_*_gfx803")
        return scratch

    return make


def run(subject, gfx, *words, folder):
    options = ("--gfx", gfx, "--timeout=3000", "--json", "--out", folder / "out")
    ran = rocsmith("run", subject, *options, *words, cwd=folder)
    assert ran.json["cases"], ran.stderr
    return ran.json["cases"][0]


def gtest(subject, gfx, *words, folder):
    case = run(subject, gfx, "--device=cpu", *words, XML, folder=folder)
    results = folder / f"out/program-output/{gfx}/tests.xml"
    assert results.exists(), case["findings"] or case["reason"]
    suite = Suite(case, [], [])
    for test in ElementTree.parse(results).iterfind(".//testcase[@result='completed']"):
        names = suite.passed if test.find("failure") is None else suite.failed
        names.append(f"{test.get('classname')}.{test.get('name')}")
    return suite


@pytest.fixture(scope="module")
def rocblas_cases(services, lock):
    (package,) = lock.packages_of("rocblas-cases")
    services.roots.store.fetch([package])
    return rocblas_sample(services.roots.store.verified(package), 600)


def rocblas_test(subject, gfx, cases, *options, folder):
    (folder / "sample.data").write_bytes(cases)
    # The root is only unpacked, so update-alternatives has not made the link libblas.so.3.
    reference = "--env=LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/blas"
    command = ("--", ROCBLAS_TEST, "--data", "sample.data")
    return gtest(subject, gfx, reference, *options, *command, folder=folder)


@pytest.mark.parametrize("gfx", [gfx for gfx in ROCBLAS_TARGETS if gfx != "gfx803"])
def test_a_sample_of_rocblas_test_passes(root, rocblas_cases, tmp_path, gfx):
    suite = rocblas_test(root("rocblas-tests", gfx), gfx, rocblas_cases, folder=tmp_path)
    assert suite.failed == []
    assert suite.errors == []
    assert suite.case["status"] == "pass", suite.case["reason"]
    assert suite.case["evidence"] == "executed"
    assert len(suite.passed) >= 500


def test_on_gfx803_only_rocblass_check_for_denormals_fails(root, rocblas_cases, tmp_path):
    """Its kernels flush fp32 denormals, so zero compares as equal to the smallest denormal."""
    subject, starts = root("rocblas-tests", "gfx803"), "--env=HSA_DISABLE_IMAGE=1"
    suite = rocblas_test(subject, "gfx803", rocblas_cases, starts, folder=tmp_path)
    assert len(suite.failed) == 4
    assert [name for name in suite.failed if not re.search("check_numerics.*_f32_", name)] == []
    assert suite.errors == ["crashed"]  # The program's exit status is 1.
    assert len(suite.passed) >= 500


def backend_ops(subject, gfx, folder):
    listing = f"{BACKEND_OPS} support -b ROCm0 --output csv > $ROCSMITH_OUT/support.csv"
    run(subject, gfx, "--device=virtual", "--no-launch", "--", "sh", "-c", listing, folder=folder)
    table = (folder / f"out/program-output/{gfx}/support.csv").read_text()
    command = (BACKEND_OPS, "-b", "ROCm0", "-o", ",".join(ggml_sample(table, 520)))
    case = run(subject, gfx, "--device=cpu", "--", *command, folder=folder)
    log = re.sub(r"\x1b\[[\d;]*m", "", (folder / "out" / case["log"]).read_text())
    passed, failed = (
        re.findall(rf"(\w+\(.*\)): {word}$", log, re.MULTILINE) for word in ("OK", "FAIL")
    )
    return Suite(case, passed, failed)


@pytest.mark.parametrize("gfx", GGML_TARGETS)
def test_a_sample_of_test_backend_ops_passes(root, tmp_path, gfx):
    suite = backend_ops(root("llama", gfx), gfx, tmp_path)
    assert suite.failed == []
    assert suite.errors == []
    assert suite.case["status"] == "pass", suite.case["reason"]
    assert suite.case["evidence"] == "executed"
    assert len(suite.passed) >= 500


def flagged_select(root, gfx, folder):
    command = ("--", DEVICE_SELECT, "--gtest_filter=*Tests/0.Flagged")
    return gtest(root("rocprim-tests", gfx), gfx, *command, folder=folder)


def test_rocprims_select_passes_on_gfx1030(root, tmp_path):
    suite = flagged_select(root, "gfx1030", tmp_path)
    assert suite.passed == ["RocprimDeviceSelectTests/0.Flagged"]
    assert suite.case["status"] == "pass"


def test_rocprims_select_fails_on_gfx1100_where_it_was_miscompiled(root, tmp_path):
    """The code from clang 21.1.4 tests the flags of items 0 and 4 for items 2 and 6."""
    suite = flagged_select(root, "gfx1100", tmp_path)
    assert suite.failed == ["RocprimDeviceSelectTests/0.Flagged"]
    assert suite.case["status"] == "fail"
