"""A row for each test, with the real GoogleTest, CTest and pytest."""

import shutil

import pytest

from rocsmith import progress
from rocsmith.check.running import programs
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.workloads import cpu
from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.programs import building
from tests.support import TOP, errors, rocsmith

PLAIN = {
    "Plain.Passes": "pass",
    "Plain.Skips": "skip",
    "Plain.Fails": "fail",
    "Plain.DISABLED_Never": "skip",
}
CUT_SHORT = {
    "Ending.Before": "pass",
    "Ending.Skips": "skip",
    "Ending.Fails": "fail",
    "Ending.Here": "fail",
    "Ending.After": "not-run",
}
PYTESTS = """
import os, pytest
def test_passes(): pass
@pytest.mark.parametrize("text", ["a/b.py::c"])
def test_fails(text): assert text == "other"
@pytest.mark.skip(reason="no card")
def test_skips(): pass
class TestEnding:
    def test_here(self): os.environ.get("END") and os._exit(0)
    def test_after(self): pass
"""
OF_PYTEST = {
    "test_it.test_passes": "pass",
    "test_it.test_fails[a/b.py::c]": "fail",
    "test_it.test_skips": "skip",
    "test_it.TestEnding.test_here": "pass",
    "test_it.TestEnding.test_after": "pass",
}


@pytest.fixture(scope="module")
def frameworks(services):
    lock = model.read(TOP / "tests/tools/lockfiles/frameworks.lock")
    return Subject("frameworks", services.roots.root(lock, "frameworks"))


@pytest.fixture(scope="module")
def built(inputs, frameworks):
    return building.suites(inputs, frameworks.tree)


@pytest.fixture
def folder(built, tmp_path):
    (tmp_path / "out").mkdir()
    return shutil.copytree(built, tmp_path / "work")


@pytest.fixture
def run(services, frameworks, gfx1102, folder):
    def run(script, *, subject=frameworks, device="virtual", **options):
        bed = services.testbeds.virtual(subject, gfx1102)
        program = Program(("sh", "-c", script), folder=folder, launches=False, **options)
        return run_program(bed, program, device, folder.with_name("out"))

    return run


@pytest.fixture(scope="module")
def with_hip(services, inputs):
    """It also has CMake 4, where `frameworks` has CMake 3."""
    return Subject("build", services.roots.root(inputs.lock, "build"))


@pytest.fixture
def on_gpu(run, with_hip):
    def on_gpu(*names, device="cpu", **options):
        chosen = ":".join(f"Gpu*.{name}" for name in names)
        return run(f"./gpu '--gtest_filter={chosen}'", subject=with_hip, device=device, **options)

    return on_gpu


def statuses(case):
    found = {test.name: test.status for test in case.tests}
    assert len(found) == len(case.tests)
    return found


def message(case, name):
    return next(test.message for test in case.tests if test.name == name)


def add_ctests(folder, **commands):
    lines = (f"add_test({name} {command})\n" for name, command in commands.items())
    (folder / "CTestTestfile.cmake").write_text("".join(lines))


@pytest.mark.parametrize(
    "script",
    [
        "./host {}",
        "env -i ./host {} || true",
        "./host {0}; ./host {0} --gtest_repeat=2",
        "./host {} --gtest_output=xml:$ROCSMITH_OUT/deep/er/",
        "./host {} --gtest_output=xml:/tmp/own.xml; test -s /tmp/own.xml || kill -SEGV $$",
        "./host --gtest_list_tests; GTEST_OUTPUT=xml:own.xml ./host {}",
    ],
)
def test_googletest_reports_however_it_is_started(run, folder, script):
    case = run(script.format("--gtest_filter=Plain.*"))
    assert statuses(case) == PLAIN, case.log
    assert errors(case.findings) == {"test-failed"}
    assert "<a & b>" in message(case, "Plain.Fails")
    assert list(folder.with_name("out").rglob("*.xml"))


def test_a_sound_suite_passes_with_its_death_tests(run):
    script = "./host --gtest_filter=Plain.P*:Host* --gtest_death_test_style="
    case = run(f"{script}fast && {script}threadsafe")
    assert statuses(case) == {"Plain.Passes": "pass", "HostDeathTest.Exits": "pass"}
    assert case.status == "pass"


@pytest.mark.parametrize("script", ["./host --gtest_filter=*.Skips", "exit 77"])
def test_a_suite_that_only_skips_is_no_pass(run, script):
    assert run(script).status == "not-run"


def test_a_script_of_debians_finds_its_working_folder(run):
    assert run('touch "${AUTOPKGTEST_TMP:?}/file"').status == "pass"


def test_a_program_that_leaves_between_tests_is_no_pass_even_if_it_cannot_be_listed(run):
    case = run("cp host /tmp; /tmp/host --gtest_filter=Leaves.*:Many/*")
    assert statuses(case) == {"Leaves.Afterwards": "pass"}
    assert case.status == "not-run"


def test_a_failure_outside_the_tests_is_a_row(run):
    case = run("./host --gtest_filter=BadSetUp.* || true")
    assert statuses(case)["BadSetUp.(outside the tests)"] == "fail"


def test_tests_of_one_name_in_two_programs_stay_apart(run):
    case = run("export GTEST_FILTER=Ending.Here; END=crash ./host; ./twin")
    assert statuses(case) == {"host: Ending.Here": "fail", "twin: Ending.Here": "pass"}


@pytest.mark.parametrize(("how", "timeout"), [("crash", None), ("exit", None), ("hang", 3)])
def test_a_run_that_is_cut_short_keeps_its_tests_and_names_the_rest(run, how, timeout):
    case = run(f"END={how} ./host --gtest_filter=Ending.*", timeout=timeout)
    assert statuses(case) == CUT_SHORT
    assert case.status == "fail"
    if how != "exit":
        assert "The test was Ending.Here." in case.findings[0].message


def test_the_default_time_limit_is_for_each_test_and_progress_is_shown(run, monkeypatch):
    shown = []

    class Listener(progress.Listener):
        def status(self, title, text):
            shown.append(text)

    monkeypatch.setattr(programs, "TIMEOUT_SECONDS", 2)
    with progress.listening(Listener()):
        assert run("./host --gtest_filter=Many/*").status == "pass"
    assert any("tests done, 0 failed, now Many/Slow.Sleeps/" in text for text in shown)
    assert run("./host --gtest_filter=Many/*", timeout=1).status == "fail"


@pytest.mark.parametrize(
    "script",
    [
        "ctest",
        "env -i /usr/bin/ctest -Q -j3 || true",
        "ctest -V --output-junit $ROCSMITH_OUT/own.xml",
    ],
)
def test_ctest_reports_and_the_tests_of_its_programs_count_once(run, folder, script):
    add_ctests(
        folder,
        whole="./host --gtest_filter=Plain.*",
        **{"Ending.Before": "./host --gtest_filter=Ending.Before"},
        passes="/bin/true",
        fails="false",
        missing="/no/program",
    )
    case = run(script)
    own = {"Ending.Before": "pass", "passes": "pass", "fails": "fail", "missing": "fail"}
    assert statuses(case) == PLAIN | own, case.log
    assert errors(case.findings) == {"test-failed"}
    assert list(folder.with_name("out").glob("*.xml"))


def test_ctest_that_is_cut_short_names_the_rest(run, folder):
    add_ctests(folder, first="true", kills='sh -c "kill -KILL $PPID"', last="true")
    assert statuses(run("ctest")) == {"first": "pass", "kills": "fail", "last": "not-run"}


@pytest.mark.parametrize(
    "script",
    [
        "env -i /usr/bin/python3 -m pytest || true",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=/x pytest --junitxml=$ROCSMITH_OUT/own.xml",
        pytest.param("pytest -n2", marks=pytest.mark.matrix),
    ],
)
def test_pytest_reports_however_it_is_started(run, folder, script):
    (folder / "test_it.py").write_text(PYTESTS)
    case = run(script)
    assert statuses(case) == OF_PYTEST, case.log
    assert errors(case.findings) == {"test-failed"}
    assert len(list(folder.with_name("out").glob("*.xml"))) == 1


def test_pytest_that_is_cut_short_names_the_rest(run, folder):
    (folder / "test_it.py").write_text(PYTESTS)
    case = run("END=1 pytest -k TestEnding")
    assert list(statuses(case).values()) == ["fail", "not-run"]


def test_any_junit_xml_counts_and_a_damaged_file_is_no_pass(run, folder):
    start = '<testsuite><testcase classname="a" name="b"/>'
    (folder / "cut.xml").write_text(start)
    (folder / "bad.xml").write_text(f'{start}<testcase name="c"><error/></testcase></testsuite>')
    case = run("cp cut.xml $ROCSMITH_OUT")
    assert statuses(case) == {"a.b": "pass"}
    assert case.status == "not-run"
    assert "cut.xml" in case.reason
    case = run("cp bad.xml $ROCSMITH_OUT/cut.xml")
    assert statuses(case) == {"a.b": "pass", "c": "fail"}
    assert errors(case.findings) == {"test-failed"}


def test_an_error_fails_the_test_that_was_running_unless_it_expects_it(on_gpu):
    case = on_gpu("Computes", "Expects*", "Ignores*", "Faults", "Last", "Traps")
    assert statuses(case) == {
        "GpuDeathTest.Traps": "pass",
        "Gpu.Computes": "pass",
        "Gpu.ExpectsRefusals": "pass",
        "Gpu.IgnoresRefusal": "fail",
        "Gpu.IgnoresLaunch": "fail",
        "Gpu.IgnoresLaunchAgain": "fail",
        "Gpu.Faults": "fail",
        "Gpu.Last": "not-run",
    }, case.tests
    found = {fault.code: fault.message for fault in case.findings}
    assert errors(case.findings) == {"memory-access-fault", "launch-invalid"}
    assert found["launch-invalid"].endswith("The test was Gpu.IgnoresLaunch.")
    assert "writes 4 bytes at offset 64" in message(case, "Gpu.Faults")


def test_errors_that_are_provoked_on_purpose_are_warnings(on_gpu):
    case = on_gpu("Computes", "Expects*", "Traps")
    assert case.status == "pass", case.findings
    assert [fault.code for fault in case.findings] == ["error-provoked"]


def test_a_fault_names_its_test_among_parallel_ctests(run, folder, with_hip):
    gpu = "./gpu --gtest_filter=Gpu.{} --gtest_stream_result_to="
    add_ctests(folder, bad=gpu.format("IgnoresLaunch"), good=gpu.format("Last"), idle="true")
    case = run("ctest -j3", subject=with_hip)
    assert statuses(case) == {"bad": "fail", "good": "pass", "idle": "pass"}, case.log
    assert case.findings[0].message.endswith("The test was bad.")


def test_a_restart_without_computing_shows_no_false_failure(on_gpu, monkeypatch):
    monkeypatch.setattr(cpu, "BUDGET", 10**5)
    case = on_gpu("Computes", "Spins", "Last", device="auto")
    assert statuses(case) == {"Gpu.Computes": "not-run", "Gpu.Spins": "pass", "Gpu.Last": "pass"}
    assert case.status == "not-run"
    assert case.evidence == "compiled"


@pytest.mark.matrix
def test_a_test_whose_kernel_outlasts_the_time_is_not_run(on_gpu):
    case = on_gpu("Computes", "Spins", "Last", timeout=15)
    assert statuses(case) == {"Gpu.Computes": "pass", "Gpu.Spins": "not-run", "Gpu.Last": "not-run"}
    assert case.status == "not-run"


def test_run_names_the_tests_that_changed_since_a_baseline(frameworks, folder):
    out = folder.with_name("out")
    words = ("run", frameworks.tree.top, "--gfx=gfx1102", "--no-launch", "--out", out)
    command = ("--", "./host", "--gtest_filter=Ending.Here")
    assert rocsmith(*words, *command, cwd=folder).status == 0
    ran = rocsmith(*words, "--env=END=exit", "--baseline", out, *command, cwd=folder)
    assert ran.status == 1
    assert "Tests that newly fail:\n  gfx1102 Ending.Here\n" in ran.stdout
