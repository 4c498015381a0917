"""What a kernel can do beyond arithmetic, and each way in which it can go wrong."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.device import binaries
from rocsmith.device.interpreter.serving import Interpreters
from tests.programs import building
from tests.stacks import with_jobs
from tests.support import errors

SOURCE = Path(__file__).with_name("features.hip")
SOUND = "calls flat atomics lds chain table"
# Each build has the card that runs it, and the compiler's options.
QUICK = {"gfx1102": ("gfx1102", ""), "gfx90a": ("gfx90a", "")}
OTHERS = {
    **{name: (name, "") for name in ("gfx803", "gfx906", "gfx942", "gfx1030", "gfx1201")},
    "gfx1100-wave64": ("gfx1100", "-mwavefrontsize64"),
    "gfx1102-unoptimised": ("gfx1102", "-O0"),
    "gfx906-unoptimised": ("gfx906", "-O0"),
    "gfx11-generic": ("gfx1151", ""),
    "gfx9-generic": ("gfx900", ""),
    "gfx803-v4": ("gfx803", "-mcode-object-version=4"),
}
# For gfx803, LLVM 22 has a called function load hidden arguments through a null pointer. That comes
# before the scene's own fault. Code objects of version 4 have no such arguments.
MISCOMPILED = {"assert": "reads 8 bytes at 0xc8", "deep": "reads 4 bytes at 0xc0"}
BUILDS = [*QUICK, *(pytest.param(name, marks=pytest.mark.matrix) for name in OTHERS)]


def built(inputs, build):
    """Return a folder with the program `features`."""
    processor = re.sub(r"-(wave64|unoptimised|v4)", "", build)
    _, options = (QUICK | OTHERS)[build]
    script = (
        f"{building.HIPCC} -O2 -gline-tables-only --offload-arch={processor} {options} "
        f"/src/{SOURCE.name} -o features"
    )
    return building.built(inputs, script, SOURCE)


@pytest.fixture(scope="module")
def run(services, inputs, installed, tmp_path_factory):
    subject = replace(installed, compiler_cache=tmp_path_factory.mktemp("compiled"))

    def run(scenes, build="gfx1102", *, testbeds=services.testbeds, card=None, timeout=60):
        program = Program(
            ("sh", "-c", f"./features {scenes}"), folder=built(inputs, build), timeout=timeout
        )
        bed = testbeds.virtual(
            subject, inputs.project.targets.named(card or (QUICK | OTHERS)[build][0])
        )
        return run_program(bed, program, "cpu")

    return run


def check_passes(case):
    assert case.status == "pass", case.reason or case.log
    assert case.findings == (), case.reason or case.log
    assert case.evidence == "executed"


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("scenes", [SOUND, "malloc", "other_stream host_flag", "poison"])
def test_a_sound_program_computes_what_it_expects(run, scenes, build):
    check_passes(run(scenes, build))


@pytest.mark.parametrize("build", BUILDS)
def test_a_cooperative_launch_synchronises_its_grid(run, build):
    if build.startswith("gfx803"):
        pytest.skip("HIP has no cooperative launches for gfx803.")
    check_passes(run("cooperative", build))


@pytest.mark.parametrize("build", BUILDS)
def test_a_kernel_prints(run, build):
    case = run("printf", build)
    check_passes(case)
    assert "item 131 says hello 2.5\n" in case.log


def test_a_waiting_program_sleeps(run):
    check_passes(run("asleep"))


def test_a_ballot_in_32_bits_is_wrong_only_in_a_wave_of_64(run):
    check_passes(run("votes"))
    assert "votes is wrong" in run("votes", "gfx90a").log


def test_a_tile_for_32_lanes_overruns_only_in_a_wave_of_64(run):
    check_passes(run("tiles"))
    (found,) = run("tiles", "gfx90a").findings
    lines = SOURCE.read_text().splitlines()
    line = 1 + next(number for number, text in enumerate(lines) if "The tile's store" in text)
    assert found.code == "memory-access-fault"
    assert (
        "fills_a_tile(int*) writes 4 bytes at offset 6,144 of a buffer, which has 6,144, in "
        f"work-item [32, 0, 0] of work-group [47, 0, 0], at features.hip:{line}: `global_store"
    ) in found.message


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("scene", "code", "said"),
    [
        ("assert", "kernel-trapped", "asserts() traps, in work-item [5, 0, 0] of work-group [1, 0"),
        ("illegal", "illegal-instruction", "`.long 0xffffffff`"),
        ("past_lds", "memory-access-fault", "at offset 512 of its work-group's LDS, which has 512"),
        ("before_lds", "memory-access-fault", "writes 4 bytes at "),
        ("past_table", "memory-access-fault", "writes_table(int) writes 4 bytes at offset"),
        ("deep", "memory-access-fault", "of its stack, which has"),
        ("freed", "memory-access-fault", "which had 6,144 and has been freed"),
        ("null", "memory-access-fault", "at 0x0, which is in no allocation"),
        ("host_memory", "memory-access-fault", "which is in no allocation"),
        ("unawaited", "memory-access-fault", "work-item [127, 0, 0] of work-group [11, 0, 0]"),
    ],
)
def test_a_broken_kernel_fails_a_script_that_exits_0(run, scene, code, said, build):
    if scene == "past_table" and build.endswith(("unoptimised", "v4")):
        scene = "far_past_table"  # In these, the next variable is the 106 KiB of malloc's state.
    if build == "gfx803" and scene in MISCOMPILED:
        code, said = "memory-access-fault", MISCOMPILED[scene]
    case = run(f"{scene} || true", build)
    assert case.status == "fail"
    assert errors(case.findings) == {code}
    assert said in case.findings[0].message


@pytest.mark.matrix
def test_the_crash_of_hip_7_over_generic_code_for_gfx906_is_explained(run):
    (found,) = run("lds", "gfx9-generic", card="gfx906").findings
    assert found.code == "code-object-missing-for-target"
    assert "HIP 7 does not take gfx9-generic from a bundle for gfx906" in found.message


def test_a_program_goes_on_after_a_write_past_the_lds_as_on_a_card(run):
    case = run("past_lds")
    assert errors(case.findings) == {"memory-access-fault"}
    assert case.exit_status == 0


def test_a_failed_assertion_is_in_the_log(run):
    assert "Device-side assertion `item() != 133' failed" in run("assert").log


def test_code_for_another_card_meets_an_instruction_that_this_one_lacks(run):
    case = run("lds; HSA_OVERRIDE_GFX_VERSION=11.0.2 ./features flat", card="gfx1030")
    assert "illegal-instruction" in errors(case.findings), case.reason


def test_a_missing_barrier_is_a_warning(run):
    case = run("race")
    assert [(found.code, found.severity) for found in case.findings] == [("lds-race", "warning")]
    assert "lacks_a_barrier(int*)" in case.findings[0].message


@pytest.mark.parametrize(("build", "said"), [("gfx1102", "gds`"), ("gfx90a", "`s_getreg_b32 s0")])
def test_what_is_not_modelled_is_not_run_though_the_script_exits_0(run, build, said):
    case = run("lds unmodelled || true", build)
    assert case.status == "not-run"
    assert case.evidence == "compiled"
    assert case.findings == ()
    assert said in case.reason


def test_a_kernel_that_never_ends_is_not_run(run):
    case = run("endless", timeout=3)
    assert case.status == "not-run"
    assert "Time ran out while the CPU executed" in case.reason


@pytest.mark.parametrize("scenes", ["calls flat atomics lds", "unawaited"])
def test_the_number_of_cores_changes_nothing(run, services, scenes):
    one, many = (run(scenes, testbeds=with_jobs(services, jobs).testbeds) for jobs in (1, 7))
    assert one.status == many.status
    assert one.findings == many.findings
    assert one.status == "fail" or one.instructions == many.instructions > 0


@pytest.mark.matrix
@pytest.mark.parametrize("instruction_set", binaries.INSTRUCTION_SETS)
def test_the_interpreter_works_with_each_instruction_set(run, services, instruction_set):
    interpreters = Interpreters(services.cache, services.sandboxes, instruction_set)
    assert interpreters.library.exists()
    sets = list(binaries.INSTRUCTION_SETS)
    if sets.index(instruction_set) < sets.index(binaries.best_instruction_set()):
        pytest.skip(f"It compiles, but this processor has no {instruction_set}.")
    testbeds = replace(services.testbeds, interpreters=interpreters)
    check_passes(run(SOUND, "gfx90a", testbeds=testbeds))
