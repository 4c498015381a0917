"""What a program ignores or handles: refused calls, crashed children and lines in its output."""

import re
from dataclasses import replace

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.device import calls
from tests.programs import building
from tests.support import errors

MEMORY, LAUNCH = "memory-access-fault", "launch-invalid"
REFUSED = {
    "hipMemcpyHtoD": MEMORY,
    "hipMemcpyDtoH": MEMORY,
    "hipMemcpyDtoDAsync": MEMORY,
    "hipMemcpyHtoDAsync": MEMORY,
    "hipMemsetD32": MEMORY,
    "hipMemsetD16": MEMORY,
    "hipMemset2D": MEMORY,
    "hipMemcpy2D": MEMORY,
    "hipMemcpy2DAsync": MEMORY,
    "hipMemcpyToSymbol": MEMORY,
    "hipMemcpy": MEMORY,
    "hipMemcpyAsync": MEMORY,
    "hipMemcpyWithStream": MEMORY,
    "hipHostFree": MEMORY,
    "hipGraphAddKernelNode": LAUNCH,
    "hipLaunchKernel": LAUNCH,
    "hipLaunchKernelExC": LAUNCH,
    "hipModuleLoad": "call-refused",
    "hipStreamWaitEvent": "call-refused",
}
"""The finding for each scene of calls.hip that is named for the function that it misuses."""
HANDLED = ("last_error", "questions", "nothing_to_do", "smaller_allocation", "child_is_stopped")


@pytest.fixture(scope="module")
def program(inputs):
    return building.calls(inputs)


@pytest.fixture(scope="module")
def bed(services, installed, gfx1102, program, tmp_path_factory):
    subject = replace(installed, compiler_cache=tmp_path_factory.mktemp("compiled"))
    return services.testbeds.virtual(subject, gfx1102).bind(program, "/programs")


@pytest.fixture(scope="module")
def play(bed):
    def play(*scenes, device="auto"):
        return run_program(bed, Program(("/programs/calls", *scenes)), device)

    return play


@pytest.fixture(scope="module")
def script(bed):
    return lambda text: run_program(bed, Program(("sh", "-c", text)))


def faults_of(bed, *scenes):
    done, seen = bed.run(["/programs/calls", *scenes], timeout=120)
    assert done.status == 0, done.output
    return seen.faults


@pytest.fixture(scope="module")
def refusals(bed):
    return faults_of(bed, *REFUSED)


@pytest.mark.parametrize("function", REFUSED)
def test_a_refusal_is_an_error_whichever_function_was_called(refusals, function):
    assert refusals[REFUSED[function], function].severity == "error"


def test_an_ignored_refusal_fails_the_run_and_names_the_call(play):
    case = play("hipMemcpyHtoD")
    assert case.status == "fail"
    assert "/programs/calls called hipMemcpyHtoD for 1,001 bytes" in case.findings[0].message


def test_refusals_that_sound_programs_meet_raise_no_alarm(play):
    case = play(*HANDLED, "pitched")
    assert case.findings == ()
    assert case.status == "pass"


@pytest.mark.matrix
def test_hip_6_4_has_its_refusals_seen_and_its_last_error_kept(
    services, debian_64, inputs_64, gfx1102
):
    bed = services.testbeds.virtual(debian_64, gfx1102).bind(building.calls(inputs_64), "/programs")
    refused = {(code, name) for name, code in REFUSED.items() if name != "hipLaunchKernelExC"}
    assert faults_of(bed, *(name for _, name in sorted(refused))).keys() == refused
    assert faults_of(bed, *HANDLED) == {}


def test_the_slots_are_named_as_in_hips_header(inputs):
    sandbox = inputs.sandbox("build")
    header = sandbox.run(["cat", "/usr/include/hip/amd_detail/hip_api_trace.hpp"]).check("cat")
    table = header.partition("struct HipDispatchTable {")[2].partition("};")[0]
    assert tuple(re.findall(r"(\w+)_fn;", table)) == calls.functions()


def call_of(name):
    return calls.Call(calls.functions().index(name), [1] * 6)


@pytest.mark.parametrize(
    ("function", "is_fault"),
    [("hipModuleLoad", False), ("hipStreamWaitEvent", False), ("hipMemsetAsync", True)],
)
def test_rocms_own_libraries_are_blamed_only_for_lost_work(function, is_fault):
    found = call_of(function).refused(1, "/usr/lib/librocblas.so.5", "gfx1102")
    assert bool(found) == is_fault


def test_a_refusal_by_a_function_of_a_later_release_is_a_warning():
    assert calls.Call(1000, [0] * 6).refused(1, "/bin/app", "gfx1102").severity == "warning"


@pytest.mark.parametrize("scene", ["tuning", "tuning_looked_up"])
def test_a_launch_that_is_tried_again_smaller_passes_with_a_note(play, scene):
    case = play(scene)
    assert case.status == "pass"
    assert [found.code for found in case.findings] == ["refusal-handled"]


@pytest.mark.parametrize("scene", ["unchecked_launch", "checked_launch"])
def test_a_refused_launch_fails_unless_it_is_both_noticed_and_repeated(bed, scene):
    assert errors(faults_of(bed, scene).values()) == {LAUNCH}


@pytest.mark.parametrize(
    "scene", ["null_pointer", "freed_in_struct", "host_in_struct", "copy_from_freed"]
)
def test_by_default_a_pointer_to_no_allocation_fails(play, scene):
    assert errors(play(scene).findings) == {MEMORY}


def test_an_image_is_not_run(play):
    assert play("image").status == "not-run"


@pytest.mark.parametrize("scene", ["child_crashes", "command_crashes"])
def test_a_child_that_crashes_unheeded_is_a_warning(play, scene):
    (found,) = play(scene).findings
    assert found.code == "child-crashed"
    assert found.severity == "warning"


@pytest.mark.parametrize("device", ["auto", pytest.param("virtual", marks=pytest.mark.matrix)])
def test_a_hundred_thousand_allocations_pass(play, device):
    case = play("many_allocations", device=device)
    assert case.status == "pass", case.log
    assert case.evidence == ("executed" if device == "auto" else "compiled")


@pytest.mark.parametrize(
    ("scene", "said"), [("overrun_among_many", "offset 5,000"), ("freed_among_many", "been freed")]
)
def test_buffers_that_share_a_mapping_are_still_checked(play, scene, said):
    assert said in play(scene).findings[0].message


OWN_WORDS = """
libtcmalloc.so.4: cannot open shared object file: No such file or directory
libroctx64.so.4: cannot open shared object file, so ranges are off
Could not load libhipblaslt.so, using rocBLAS
Length must be greater than 0
Skipping a variant: hipErrorNoBinaryForGpu
notes.db: file is not a database
"""


def test_a_programs_own_words_do_not_overturn_a_pass(script):
    assert script(f"/programs/calls; echo '{OWN_WORDS}'").status == "pass"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("MIOpen Error: tensor.cpp:120: Lengths must be > 0", "index-overflow"),
        (
            "b: symbol lookup error: b: undefined symbol: rocfft_setup",
            "library-unresolved",
        ),
    ],
)
def test_the_same_words_from_rocm_do(script, line, code):
    assert code in errors(script(f"/programs/calls; echo '{OWN_WORDS}{line}'").findings)


def test_a_programs_own_words_explain_why_it_launched_nothing(script):
    case = script("echo 'Could not load libhipblas.so'")
    assert case.findings[0].code == "dlopen-name-missing"


@pytest.mark.parametrize("text", ["ctest", "env ctest", "ctest | cat", "/programs/calls; ctest"])
def test_a_missing_command_is_all_that_is_reported(script, text):
    (found,) = script(text).findings
    assert found.message == 'A command is missing. The subject has no "ctest".'
