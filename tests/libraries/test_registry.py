"""The libraries are behind one protocol, and the code that runs workloads names none of them."""

import ast
import re

import pytest

from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree
from rocsmith.knowledge import PACKAGE
from rocsmith.libraries import registry
from rocsmith.libraries.logs import logged_error
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.subject import Subject

NEUTRAL = (
    "subjects/*.py",
    "check/audit/*.py",
    "check/workloads/*.py",
    "check/running/diagnosis.py",
    "check/running/program_output.py",
    "check/running/programs.py",
    "check/running/self_test.py",
    "device/probe.py",
    "device/testbed.py",
)
NAMES = re.compile("|".join(library.name for library in registry.LIBRARIES), re.IGNORECASE)


def libraries_named_in(source):
    """Search the identifiers, imports and strings. Comments and docstrings may give examples."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return NAMES.findall(ast.unparse(tree))


@pytest.mark.parametrize("pattern", NEUTRAL)
def test_subjects_and_the_workload_runner_name_no_library(pattern):
    named = {path.name: libraries_named_in(path.read_text()) for path in PACKAGE.glob(pattern)}
    assert named
    assert {file: names for file, names in named.items() if names} == {}


@pytest.mark.parametrize(
    "source", ["from a.miopen import b", "subject.found_miopen", "find('librocblas')"]
)
def test_a_name_in_an_import_an_attribute_or_a_string_is_noticed(source):
    assert libraries_named_in(source)


def test_every_bundled_workload_has_a_library_and_a_mode(project):
    for workload in project.workloads(project.named_workloads):
        libraries = registry.meant_for(workload)
        assert libraries, workload.name
        assert all(library.modes(workload) for library in libraries), workload.name


def test_a_gemm_runs_through_its_libraries_in_its_own_order():
    gemm = Gemm(name="small", op="gemm", m=8, n=8, k=8, through=["hipblaslt", "rocblas"])
    assert [library.name for library in registry.meant_for(gemm)] == ["hipBLASLt", "rocBLAS"]


@pytest.mark.parametrize("library", registry.LIBRARIES, ids=lambda library: library.name)
def test_a_library_that_a_subject_lacks_is_named(library, tmp_path):
    with pytest.raises(UsageError, match=f"an empty root has no {library.stem}"):
        library.require(Subject("an empty root", Tree(tmp_path)))


def test_a_logged_error_is_put_down_to_its_library():
    error = logged_error("starting\nMIOpen(HIP): Error [Run] something new\n")
    assert error.library.name == "MIOpen"
    assert error.line == "MIOpen(HIP): Error [Run] something new"
