"""Programs that use the stack's MIOpen."""

import shutil
from pathlib import Path

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.formats import code_objects
from rocsmith.libraries.miopen import kdb
from rocsmith.libraries.miopen.library import MIOPEN
from tests.support import LIBRARIES, compile_against, errors, rocsmith

SHAPES = "for type in fp32 fp16; do for shape in '1 1' '3 1' '3 2' '5 1'; do"
EVERY_FUSION = f"{SHAPES} ./fusion $type $shape; done; done"
OTHERS = ("gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1201")


@pytest.fixture(scope="module")
def folder(services, installed, tmp_path_factory):
    made = tmp_path_factory.mktemp("programs")
    compile_against(
        services, installed, Path(__file__).with_name("fusion.c"), made, "libMIOpen.so.1"
    )
    return made


@pytest.mark.parametrize(
    "gfx", ["gfx1100", *(pytest.param(other, marks=pytest.mark.matrix) for other in OTHERS)]
)
def test_no_fusion_plan_asks_for_a_source_that_debian_removed(
    services, project, installed, folder, gfx
):
    bed = services.testbeds.virtual(installed, project.targets.named(gfx))
    case = run_program(bed, Program(("sh", "-ec", EVERY_FUSION), launches=False, folder=folder))
    assert "Failed to load kernel source" not in case.log
    assert case.exit_status == 0, case.log
    assert case.log.count("miopenStatus") == 8, case.log


def test_without_its_switch_the_fused_winograd_solver_is_found_out(
    services, project, installed, folder
):
    bed = services.testbeds.virtual(installed, project.targets.named("gfx1100"))
    bed = bed.setting({"MIOPEN_DEBUG_AMD_WINOGRAD_RXS_F2X3_G1": "1"})
    case = run_program(bed, Program(("./fusion", "fp32", "3", "1"), launches=False, folder=folder))
    assert errors(case.findings) == {"kernel-source-missing"}


def test_after_precompiling_a_command_it_compiles_nothing(project, breakable, tmp_path):
    """The probe stands for a user's program. The kernels must leave gfx90a's sramecc open."""
    layer = "op=pooling dtype=fp32 passes=forward mode=max input=1,3,9,9 window=3,3 stride=2,2"
    probe = f"/.rocsmith/bin/probe {LIBRARIES}/libMIOpen.so.1 /.rocsmith/bin/workloads.so"
    command = ("--", "env", "-i", *probe.split(), *layer.split(), "pad=0,0", "channels_last=0")
    subject = (breakable.tree.top, "--gfx", "gfx90a", "--json")
    (before,) = rocsmith("run", *subject, *command).json["cases"]
    assert [compiled["by"] for compiled in before["compiled"]] == ["libMIOpen.so.1.0"]

    made = rocsmith("precompile", *subject, "--out", tmp_path, *command)
    assert made.status == 0
    assert [artifact["path"] for artifact in made.json["artifacts"]] == ["gfx90a.kdb"]
    table = project.targets.by_elf_machine
    (code,) = kdb.read(tmp_path / "gfx90a.kdb").code_objects
    assert str(code_objects.of_elf(code, table)) == "gfx90a:xnack-"

    shutil.copy(
        tmp_path / "gfx90a.kdb", breakable.tree.host(MIOPEN.installation(breakable).database_folder)
    )
    for gfx in ("gfx90a", "gfx90a:sramecc-"):
        ran = rocsmith("run", breakable.tree.top, "--gfx", gfx, "--json", *command)
        assert ran.status == 0
        assert ran.json["cases"][0]["compiles"] == 0
        assert [(workload["op"], workload["input"]) for workload in ran.json["workloads"]] == [
            ("pooling", [1, 3, 9, 9])
        ]
