"""The rules of waiting, each in a few lines of assembly."""

import re
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.device.judges.kernels import KernelJudge
from tests.programs import building

SOURCE = Path(__file__).with_name("waits.hip")
# The kernels that are unsafe only on some families.
RDNA = {"some_same_half", "some_store_between"}
UNSAFE_ON = {
    "gfx803": set(),
    "gfx906": set(),
    "gfx90a": set(),
    "gfx942": {"some_unfilled_lds"},
    "gfx1010": RDNA,
    "gfx1030": RDNA,
    "gfx1100": RDNA,
    "gfx1201": RDNA | {"some_memory_twice"},
}
each_family = pytest.mark.parametrize("gfx", UNSAFE_ON)


def built(inputs, gfx):
    """Return a folder with the program `waits`."""
    options = f"-O2 -gline-tables-only --offload-arch={gfx}"
    return building.built(inputs, f"{building.HIPCC} {options} /src/waits.hip -o waits", SOURCE)


def launcher(inputs, subject):
    """Return a function that runs the kernels whose names have a prefix."""

    def launch(gfx, prefix, folder=None):
        bed = inputs.services.testbeds.virtual(subject, inputs.project.targets.named(gfx))
        program = Program(("./waits", prefix), folder=folder or built(inputs, gfx), timeout=300)
        return run_program(bed, program, "cpu")

    return launch


@contextmanager
def reported_kernels():
    """Yield a list that gains a kernel's name at each missing wait. A case shows only the first."""
    names, see = [], KernelJudge.wave_went_wrong

    def seeing(judge, event):
        if event["event"] == "wait-missing":
            names.append(judge.kernels[event["kernel"]].name)
        see(judge, event)

    with mock.patch.object(KernelJudge, "wave_went_wrong", seeing):
        yield names


@pytest.fixture(scope="module")
def launch(inputs, installed):
    return launcher(inputs, installed)


def test_code_that_waits_enough_passes(launch):
    case = launch("gfx1100", "safe_")
    assert case.findings == ()
    assert case.status == "pass", case.reason
    assert case.evidence == "executed"


def test_the_finding_names_the_use_the_load_and_the_wait(launch):
    case = launch("gfx1100", "unsafe_count")
    (found,) = case.findings
    line = 1 + SOURCE.read_text().partition("RULE(unsafe_count")[0].count("\n")
    assert case.status == "fail"
    assert case.exit_status == 0
    assert (found.code, found.severity) == ("wait-missing", "error")
    assert (
        "unsafe_count reads v11 too early, in work-item [0, 0, 0] of work-group [0, 0, 0], at "
        f"waits.hip:{line}: `v_mov_b32_e32 v13, v11`. It needs `s_waitcnt vmcnt(0)` for the load "
        f"at waits.hip:{line}: `global_load_b32 v11, "
    ) in found.message


@pytest.mark.matrix
@each_family
def test_each_unsafe_kernel_is_reported_once_and_no_other(launch, gfx):
    with reported_kernels() as named:
        case = launch(gfx, "")
    unsafe = {*re.findall(r"RULE\((unsafe_\w+)", SOURCE.read_text()), *UNSAFE_ON[gfx]}
    assert {found.code for found in case.findings} == {"wait-missing"}, case.reason
    assert sorted(named) == sorted(unsafe)
