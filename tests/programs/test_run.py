"""`rocsmith run`, with a program of our own on the stack's real runtime."""

import json
import os
import shutil
import signal
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.check.running.program_output import BoundedOutput
from rocsmith.check.running.programs import Program, run_program
from rocsmith.errors import MachineError
from rocsmith.subjects import working_folder
from tests.programs import building
from tests.support import LIBRARIES, errors, own, remove, rocsmith


@pytest.fixture(scope="module")
def scenes(inputs):
    return building.scenes(inputs)


@pytest.fixture(scope="module")
def run(services, project, installed, scenes, tmp_path_factory):
    cache = tmp_path_factory.mktemp("compiled")

    def run(*command, gfx="gfx1102", subject=installed, device="virtual", **options):
        (target,) = project.targets.parse(gfx)
        bed = services.testbeds.virtual(replace(subject, compiler_cache=cache), target)
        return run_program(bed, Program(command, folder=scenes, **options), device)

    return run


@pytest.mark.parametrize(
    ("command", "launches"),
    [
        ("./scenes threads", 1600),
        ("./scenes forks", 20),
        ("env -i ./scenes launch 3", 3),
        ("./scenes launch 500 & ./scenes launch 700; wait $!", 1200),
        ("./scenes kinds_of_memory", 5),
        ("./scenes streams_and_graphs", 2),
    ],
)
@pytest.mark.parametrize("gfx", ["gfx1102", "gfx90a"])
def test_a_sound_program_passes_and_every_launch_is_counted(run, command, launches, gfx):
    case = run("sh", "-ec", command, gfx=gfx)
    assert case.status == "pass", case.log
    assert case.findings == (), case.log
    assert case.launches == launches, case.log
    assert [(use.name, use.how) for use in case.kernels] == [("mark", "launched")]


def test_the_runtimes_crash_over_missing_code_is_explained_with_the_file(run):
    case = run("./scenes", "launch", gfx="gfx1201")
    (found,) = case.findings
    assert found.code == "code-object-missing-for-target"
    assert case.exit_status == 139
    assert "/libscenes.so has code for 2 targets, but not for gfx1201" in found.message


def test_an_override_makes_another_targets_code_run(run, installed):
    subject = replace(installed, environment={"HSA_OVERRIDE_GFX_VERSION": "11.0.2"})
    case = run("./scenes", "launch", gfx="Radeon 780M", subject=subject)
    assert case.status == "pass"
    assert "runs as gfx1102" in case.reason
    subject = replace(installed, environment={"HSA_OVERRIDE_GFX_VERSION": "gfx1102"})
    case = run("./scenes", "launch", gfx="Radeon 780M", subject=subject)
    assert case.findings[0].code == "gfx-override-invalid"


def test_a_program_that_launches_nothing_fails_unless_none_is_expected(run):
    assert errors(run("true").findings) == {"gpu-backend-not-loaded"}
    assert run("true", launches=False).status == "pass"
    assert errors(run("false", launches=False).findings) == {"crashed"}


def test_a_failed_compile_in_the_output_fails_a_program_that_exits_0(run):
    said = "MIOpen(HIP): Error [BuildHip] Code object build failed. Source: a.cpp"
    case = run("sh", "-c", f"./scenes launch; echo '{said}'")
    assert case.exit_status == 0
    assert errors(case.findings) == {"jit-failed"}


def test_a_host_pointer_is_a_fault_unless_xnack_is_on(run):
    assert errors(run("./scenes", "host_pointer", gfx="gfx90a").findings) == {"memory-access-fault"}
    assert run("./scenes", "host_pointer", gfx="gfx90a:xnack+").status == "pass"


def test_memory_is_as_large_as_the_cards(run):
    assert errors(run("./scenes", "too_much_memory").findings) == {"out-of-memory"}
    assert run("./scenes", "too_much_memory", gfx="gfx90a", launches=False).status == "pass"


def test_waiting_for_a_result_times_out_with_a_hint(run):
    (found,) = run("./scenes", "wait_for_result", timeout=4).findings
    assert "ran out of time. No kernel computes" in found.message


@pytest.mark.parametrize(
    ("scene", "reason"), [("unknown_ioctl", "ioctl 0x7e"), ("unknown_packet", "AQL packet")]
)
def test_what_is_not_modelled_is_not_run_even_if_the_script_hides_the_status(run, scene, reason):
    case = run("sh", "-c", f"./scenes {scene} || true")
    assert case.status == "not-run", case.log
    assert case.findings == (), case.log
    assert reason in case.reason, case.log


def with_other_copy_arguments(subject):
    """Patch the copy kernel's source in the library, so that its arguments have another layout."""
    library = own(subject, f"{LIBRARIES}/libamdhip64.so.7")
    code = library.read_bytes()
    assert b"ulong size, uint remainder" in code
    library.write_bytes(code.replace(b"ulong size, uint remainder", b"uint  size, uint remainder"))
    return library


def test_a_runtime_with_other_copy_arguments_gets_no_verdict(breakable, scenes):
    with_other_copy_arguments(breakable)
    for command in (["smoke"], ["run", "--", "./scenes", "launch"]):
        ran = rocsmith(command[0], breakable.tree.top, "--json", *command[1:], cwd=scenes)
        assert ran.status == 3
        assert ran.json["status"] == "error"
        assert "self-test" in ran.stderr


def test_a_runtime_that_the_program_brings_is_self_tested_too(run, breakable):
    sound = breakable.tree.host(f"{LIBRARIES}/libamdhip64.so.7")
    shutil.copy(sound, breakable.tree.top / "sound")
    with_other_copy_arguments(breakable).rename(sound.with_name("brought"))
    (breakable.tree.top / "sound").rename(sound)
    brought = sound.with_name("brought").rename(breakable.tree.top / "usr/libamdhip64.so.7")
    variables = f"LD_PRELOAD=/usr/{brought.name} LD_LIBRARY_PATH={LIBRARIES}"
    with pytest.raises(MachineError, match="self-test"):
        run("sh", "-c", f"{variables} ./scenes launch", subject=breakable)


def test_a_subject_needs_no_miopen(run, breakable):
    remove(breakable, f"{LIBRARIES}/libMIOpen*")
    assert run("./scenes", "launch", subject=breakable).status == "pass"


@pytest.mark.parametrize(
    ("statement", "status", "codes"),
    [
        ("*out = 7 * factor", "pass", set()),
        ("*out = *in != *in ? 42 : 0", "pass", set()),  # Memory starts as NaN.
        ("*out = 7 + factor", "fail", {"crashed"}),
        ("out[1] = 42", "fail", {"memory-access-fault"}),
        ('asm("v_mov_b32 %0, 42" : "=v"(*out))', "pass", set()),
        ('asm volatile("s_setkill 0")', "not-run", set()),
    ],
)
def test_on_the_cpu_a_program_really_checks_its_results(run, statement, status, codes):
    case = run("./scenes", "compute", statement, device="cpu")
    assert case.status == status, case.reason
    assert errors(case.findings) == codes, case.reason
    assert case.evidence == ("compiled" if status == "not-run" else "executed")
    assert [(compiled.by, compiled.source) for compiled in case.compiled] == [
        ("libscenes.so", "own.hip")
    ]


def test_a_kernel_that_was_compiled_beforehand_computes_on_the_cpu(run):
    case = run("./scenes", "wait_for_result", device="cpu")
    assert case.status == "pass"
    assert case.evidence == "executed"
    assert [(use.name, use.how) for use in case.kernels] == [("mark", "executed")]


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield child
            yield from descendants(child)


def test_a_disassembler_that_is_killed_is_the_machines_fault_and_is_not_remembered(run):
    ended = threading.Event()
    command = ("./scenes", "compute", "*out = factor == 123456789 ? 0 : 42")

    def kill_llvm():
        while not ended.is_set():
            try:
                for pid in descendants(os.getpid()):
                    if Path(f"/proc/{pid}/comm").read_text().strip() == "disassembler":
                        os.kill(int(pid), signal.SIGKILL)
            except OSError:
                continue

    threading.Thread(target=kill_llvm).start()
    try:
        with pytest.raises(MachineError, match="was stopped"):
            run(*command, device="cpu")
    finally:
        ended.set()
    assert run(*command, device="cpu").status == "pass"


def test_the_command_line_keeps_only_what_goes_to_rocsmith_out(installed, scenes, tmp_path):
    here, out = shutil.copytree(scenes, tmp_path / "here"), tmp_path / "out"
    (here / "notes").write_text("mine\n")
    script = './scenes launch; echo "$WORD" >>notes; cp notes "$ROCSMITH_OUT"; rm scenes; >new'
    options = ("--gfx", "gfx1102,gfx1030", "--env", "WORD=$(x) --", "--out", out)
    ran = rocsmith("run", installed.tree.top, *options, "--", "sh", "-c", script, cwd=here)
    report = json.loads((out / "report.json").read_text())
    assert ran.status == 1
    assert [case["status"] for case in report["cases"]] == ["pass", "fail"]
    assert sorted(path.name for path in here.iterdir()) == ["libscenes.so", "notes", "scenes"]
    assert (here / "notes").read_text() == "mine\n"
    assert (out / "program-output/gfx1102/notes").read_text() == "mine\n$(x) --\n"
    checked = {
        library["library"].partition(".")[0]: library["checked"] for library in report["libraries"]
    }
    assert checked["libscenes"] == "launched"
    assert checked["libamdhip64"] == "loaded"
    assert "Evidence: executed" in ran.stdout


@pytest.mark.parametrize(
    ("after", "said"), [([], "no command"), (["--", "nothing"], 'Cannot run "nothing"')]
)
def test_a_command_that_cannot_start_is_bad_usage(installed, after, said):
    ran = rocsmith("run", installed.tree.top, *after)
    assert ran.status == 2
    assert said in ran.stderr


def test_without_overlays_the_working_folder_is_a_copy_with_large_files_linked(
    services, installed, scratch, tmp_path
):
    (tmp_path / "below").mkdir()
    (tmp_path / "below/small").write_text("mine")
    with (tmp_path / "large").open("wb") as large:
        large.truncate(1 << 30)
    sandbox = working_folder.mirrored(services.sandboxes.sandbox(installed.tree), tmp_path, scratch)
    script = "echo more >>below/small; cat below/small; stat -Lc %s large; echo >large"
    done = sandbox.run(["sh", "-c", script], cwd=working_folder.WORKING_FOLDER)
    assert done.output.startswith(f"minemore\n{1 << 30}\n")
    assert "Read-only" in done.output
    assert (tmp_path / "below/small").read_text() == "mine"


def test_a_long_output_is_cut_but_keeps_its_faults_and_workloads():
    output, noise = BoundedOutput(), b"step of no interest\n" * 3000
    middle = [b"x: Failed to load kernel source: a.s\n", b"./bin/MIOpenDriver conv -n 7\n"]
    middle += [b"a.cpp:1:1: error: no name\n", b"1 error generated.\n"]
    for piece in (b"first\n", *[noise] * 300, *middle, *[noise] * 300, b"last\n"):
        output.write(piece)
    kept = output.getvalue()
    assert len(kept) < 11 << 20
    assert kept.startswith(b"first\n")
    assert kept.endswith(b"last\n")
    assert all(line in kept for line in (middle[0], b"MIOpenDriver conv -n 7", *middle[2:]))
