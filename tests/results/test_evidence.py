"""What `run` and `smoke` do with no option, and what a pass must rest on."""

import shutil
from dataclasses import replace

import pytest

from rocsmith import Rocsmith, UsageError
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.workloads import cpu
from tests.interpreter.test_features import built
from tests.support import LIBRARIES, TOP, errors, remove


@pytest.fixture(scope="module")
def features(inputs):
    return built(inputs, "gfx1102")


@pytest.fixture(scope="module")
def api():
    return Rocsmith(TOP)


@pytest.fixture
def run(services, installed, gfx1102, features, monkeypatch, tmp_path_factory):
    """Return a runner of scripts under --device auto, with a budget that `long` exceeds."""
    monkeypatch.setattr(cpu, "BUDGET", 10**6)
    subject = replace(installed, compiler_cache=tmp_path_factory.getbasetemp())

    def run(script, out=None):
        program = Program(("sh", "-c", script), folder=features)
        return run_program(services.testbeds.virtual(subject, gfx1102), program, "auto", out)

    return run


def test_with_no_option_a_program_really_checks_its_results(api, installed, features):
    result = api.run(installed.tree.top, ["./features", "calls"], gfx="gfx1102", cwd=features)
    assert result.status == "pass"
    assert result.cases[0].evidence == "executed"


def test_a_kernel_that_leaves_its_buffer_fails(run):
    assert errors(run("./features past_table").findings) == {"memory-access-fault"}


def test_a_program_over_the_budget_starts_again_and_says_so(run, tmp_path):
    case = run('echo started >>"$ROCSMITH_OUT/starts"; ./features long', tmp_path)
    assert case.status == "pass"
    assert case.evidence == "compiled"
    assert "more instructions than are executed by default" in case.reason
    assert (tmp_path / "starts").read_text() == "started\n"


def test_the_budget_is_that_of_all_a_programs_processes(run):
    once = run("./features calls")
    assert once.evidence == "executed"
    times = cpu.BUDGET // once.instructions + 1
    assert run(f"./features {' calls' * (times // 2)}; " * 3).evidence == "compiled"


@pytest.mark.parametrize("first", ["long", "unmodelled"])
def test_a_failure_that_uncomputed_results_explain_is_not_run(run, first):
    case = run(f"./features {first} calls")
    assert case.status == "not-run"
    assert errors(case.findings) == set()
    assert "Use --device cpu with test, run or smoke." in case.reason


def test_a_fault_before_the_budget_is_spent_still_fails(run):
    case = run("./features past_lds; ./features long")
    assert errors(case.findings) == {"memory-access-fault"}


def test_a_failure_that_no_result_explains_still_fails_after_the_budget(run):
    said = "MIOpen(HIP): Error [BuildHip] Code object build failed. Source: a.cpp"
    assert errors(run(f"./features long && echo '{said}'").findings) == {"jit-failed"}


@pytest.mark.parametrize(("program", "status"), [("true", "pass"), ("false", "fail")])
def test_a_program_that_launches_nothing_claims_no_evidence(api, installed, program, status):
    result = api.run(installed.tree.top, [program], gfx="gfx1102", no_launch=True)
    assert result.status == status
    assert result.cases[0].evidence == "none"
    assert result.evidence == ["No kernel was launched, so this says nothing about any kernel."]


def test_with_no_option_smoke_computes_what_is_small(api, installed):
    workloads = ["gemm", "lstm-dropout"]
    small, other = api.smoke(installed.tree.top, gfx="gfx1102", workloads=workloads).cases
    assert small.status == "pass"
    assert small.evidence == "executed"
    assert small.comparisons
    assert other.status == "pass"
    assert other.evidence == "compiled"
    assert "only launched" in other.reason


def test_precompiling_only_a_gemm_is_bad_usage(api, installed, tmp_path):
    with pytest.raises(UsageError, match="nothing to precompile"):
        api.precompile(installed.tree.top, workloads=["gemm"], out=tmp_path)


class TestASubjectOverABase:
    @pytest.fixture
    def staged(self, features, tmp_path):
        """A subject that has a program with device code, and no library."""
        (tmp_path / "staged/usr/bin").mkdir(parents=True)
        shutil.copy(features / "features", tmp_path / "staged/usr/bin")
        return tmp_path / "staged"

    def test_smoke_of_the_bases_libraries_is_no_pass(self, api, installed, staged):
        result = api.smoke(staged, base=installed.tree.top, gfx="gfx1102", workloads=["gemm"])
        assert result.status == "not-run"
        assert "Nothing of the subject ran" in result.cases[0].reason

    @pytest.mark.parametrize(
        ("program", "status"), [("features", "pass"), ("./features", "not-run")]
    )
    def test_a_program_must_use_it(self, api, installed, staged, features, program, status):
        result = api.run(
            staged, [program, "lds"], base=installed.tree.top, gfx="gfx1102", cwd=features
        )
        assert result.status == status

    def test_data_files_that_a_library_opens_count(self, api, breakable, staged):
        folder = f"{LIBRARIES}/rocblas/5/library"
        shutil.copytree(breakable.tree.host(folder), staged / folder[1:])
        remove(breakable, f"{folder}/*")
        result = api.smoke(staged, base=breakable.tree.top, gfx="gfx1102", workloads=["gemm"])
        assert result.status == "pass"
