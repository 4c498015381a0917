"""The stack's libraries in a process that has another ROCm's HIP runtime."""

import shutil
from pathlib import Path

import pytest

from rocsmith.formats.tree import Tree, lay
from tests.support import LIBRARIES, PREFIX, compile_against

WARNING = "rocsmith: warning: this process has another ROCm's HIP runtime, "
SYSTEM = "/usr/lib/x86_64-linux-gnu"
DEBIANS = f"{SYSTEM}/libamdhip64.so.7"
LINK_TO_OURS = "/opt/libamdhip64.so.7"
WHEELS = "/opt/libamdhip64-1a2b3c4d.so.6"


@pytest.fixture(scope="module")
def output_of(services, inputs, gfx1102):
    """Opens libraries in turn, in a root that has both Debian's ROCm and the stack."""
    with services.cache.scratch() as staged, services.cache.scratch() as root:
        ours = inputs.staged([gfx1102], staged)
        lay(services.roots.root(inputs.lock, "upstream").top, root)
        lay(ours.tree.host(PREFIX), root, PREFIX)
        (root / LINK_TO_OURS[1:]).symlink_to(f"{LIBRARIES}/libamdhip64.so.7")
        shutil.copyfile(ours.tree.host(f"{SYSTEM}/libz.so.1"), root / WHEELS[1:])
        compile_against(services, ours, Path(__file__).with_name("opener.c"), root / "opt")
        sandbox = services.sandboxes.sandbox(Tree(root))

        def output_of(*libraries, **variables):
            return sandbox.setting(variables).run(["/opt/opener", *libraries]).check("Opening")

        yield output_of


@pytest.mark.parametrize("library", ["libMIOpen.so.1", "librocblas.so.5", "libhiprtc.so.7"])
def test_a_library_says_once_that_another_runtime_was_loaded_first(output_of, library):
    assert output_of(DEBIANS, f"{LIBRARIES}/{library}").count(f"{WARNING}{DEBIANS}") == 1


def test_our_runtime_names_one_with_another_soname(output_of):
    assert f"{WARNING}{WHEELS}" in output_of(WHEELS, f"{LIBRARIES}/libamdhip64.so.7")


def test_with_our_own_runtime_nothing_is_said(output_of):
    assert output_of(f"{LIBRARIES}/librocblas.so.5", f"{LIBRARIES}/libMIOpen.so.1") == ""


def test_a_link_to_our_runtime_is_no_other_runtime(output_of):
    """The image `devel` has such a link, and the stack's folder in its loader's cache."""
    assert output_of(LINK_TO_OURS, f"{LIBRARIES}/libMIOpen.so.1", LD_LIBRARY_PATH=LIBRARIES) == ""
