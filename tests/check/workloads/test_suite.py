"""Each test breaks a copy of the installed packages, and checks the diagnosis."""

from dataclasses import replace

import pytest

from rocsmith.check.running.kernel_databases import precompile
from rocsmith.check.workloads.cases import run_case
from rocsmith.check.workloads.scheduling import run_each
from rocsmith.check.workloads.suite import smoke
from rocsmith.libraries.miopen.library import MIOPEN
from tests.stacks import with_jobs
from tests.support import LIBRARIES, PREFIX, errors, remove, rocsmith

ASSEMBLY_SWITCHES = ("MIOPEN_DEBUG_GCN_ASM_KERNELS", "MIOPEN_DEBUG_AMD_WINOGRAD_RXS_F2X3_G1")


@pytest.fixture
def run(services, project, gfx1102):
    def run(subject, name, **options):
        (case,) = smoke(services.testbeds, subject, [gfx1102], project.workloads([name]), **options)
        return case

    return run


def test_a_missing_library_is_named(run, breakable):
    remove(breakable, f"{LIBRARIES}/libboost_filesystem*")
    (finding,) = run(breakable, "lstm").findings
    assert finding.code == "library-unresolved"
    assert "libboost_filesystem" in finding.message


def test_the_subjects_own_hsa_runtime_is_needed(run, breakable):
    remove(breakable, f"{LIBRARIES}/libhsa-runtime64*")
    assert errors(run(breakable, "lstm").findings) == {"library-unresolved"}


@pytest.mark.downloads
def test_debians_runtime_does_not_start_on_gfx803():
    ran = rocsmith("smoke", "upstream:rocm-7.2", "--gfx", "gfx803", "--device=virtual", "--json")
    assert ran.status == 1
    assert ran.codes == ["runtime-start-failed"]


def test_an_override_runs_a_card_as_the_target_that_the_subject_has(installed):
    options = (installed.tree.top, "--gfx", "gfx1101", "--workload", "lstm", "--json")
    assert rocsmith("smoke", *options).status == 1
    ran = rocsmith("smoke", *options, "--env", "HSA_OVERRIDE_GFX_VERSION=11.0.2")
    (case,) = ran.json["cases"]
    assert ran.status == 0
    assert ran.json["findings"] == []
    assert case["compiles"] == 0
    assert "runs as gfx1102" in case["reason"]


def test_precompiled_kernels_hide_a_broken_compiler_until_they_are_hidden(run, breakable):
    remove(breakable, f"{LIBRARIES}/libamdhip64.so")
    assert run(breakable, "conv-3x3").status == "pass"
    assert errors(run(breakable, "conv-3x3", kernel_db=False).findings) == {"dlopen-name-missing"}


def test_a_warm_compiler_cache_hides_no_missing_header_or_link(run, breakable, tmp_path):
    subject = replace(breakable, compiler_cache=tmp_path)
    assert run(subject, "lstm", kernel_db=False).status == "pass"
    assert list(tmp_path.iterdir())
    remove(subject, f"{PREFIX}/share/sysroot/usr/include/c++")
    assert errors(run(subject, "lstm", kernel_db=False).findings) == {"jit-cxx-headers-missing"}
    remove(subject, f"{LIBRARIES}/libamdhip64.so")
    assert errors(run(subject, "lstm", kernel_db=False).findings) == {"dlopen-name-missing"}


def test_one_workload_of_each_operation_starts_first_and_results_come_as_listed(services, project):
    workloads, targets = project.workloads(["default"]), project.targets.parse("gfx90a,gfx1102")
    started = []

    def work(*case):
        started.append(case)
        return case

    results = run_each(with_jobs(services, 1).pool, work, targets, workloads)
    assert results == [(target, workload) for target in targets for workload in workloads]
    first = {(target, workload.op) for target, workload in started[:6]}
    assert first == {(target, op) for target in targets for op in ("conv", "lstm", "gemm")}


def test_a_model_that_is_silently_missing_is_a_warning(run, breakable):
    before = run(breakable, "conv-3x3").findings
    assert [found.code for found in before] == ["only-fallback-solvers"]
    remove(breakable, f"{MIOPEN.installation(breakable).database_folder}/gfx908.tn.model")
    new = [found for found in run(breakable, "conv-3x3").findings if found not in before]
    assert [(f.code, f.severity) for f in new] == [("heuristic-model-missing", "warning")]


def test_an_abort_fails_one_case_and_the_rest_go_on(services, project, breakable, gfx1102):
    remove(breakable, f"{LIBRARIES}/rocblas/5/library/*gfx1102*")
    cases = smoke(
        services.testbeds, breakable, [gfx1102], project.workloads(["lstm", "pooling-max"])
    )
    assert [case.status for case in cases] == ["fail", "pass"]
    assert errors(cases[0].findings) == {"tensile-library-missing"}
    assert "TensileLibrary" in cases[0].log


def test_a_library_with_no_code_for_the_target_fails(services, project, breakable):
    # Tensile files under the target's name get rocBLAS past its start.
    for path in breakable.tree.glob(f"{LIBRARIES}/rocblas/5/library/*gfx1102*"):
        breakable.tree.host(path).rename(breakable.tree.host(path.replace("gfx1102", "gfx1150")))
    workloads = project.workloads(["lstm-inference"])
    (case,) = smoke(services.testbeds, breakable, project.targets.parse("gfx1150"), workloads)
    assert "code-object-missing-for-target" in errors(case.findings)


def test_a_run_that_takes_too_long_fails_with_its_log(run, installed):
    case = run(installed, "conv-3x3", kernel_db=False, timeout=0.5)
    assert errors(case.findings) == {"crashed"}
    assert "ran out of time" in case.findings[0].message
    assert "find mode immediate" in case.log


def test_a_workload_too_large_for_the_card_is_not_run_and_no_pass(installed, tmp_path):
    huge = "{name: huge, op: conv, input: [64, 64, 1024, 1024], filter: [64, 64, 1, 1]}"
    (tmp_path / "w.yaml").write_text(f"workloads: [{huge}]")
    options = (installed.tree.top, "--workload", tmp_path / "w.yaml", "--out", tmp_path, "--json")
    for command in ("smoke", "precompile"):
        ran = rocsmith(command, *options)
        assert ran.status == 2
        assert ran.json["status"] == "not-run"
        assert ran.json["artifacts"] == []
        assert "8 GiB" in ran.json["cases"][0]["reason"]


def test_a_users_own_settings_win_and_do_not_lose_the_headers(
    services, project, installed, gfx1102
):
    def run(name, variables):
        bed = services.testbeds.virtual(installed, gfx1102).setting(variables)
        return run_case(bed, *project.workloads([name]))

    assembly = run("conv-3x3", dict.fromkeys(ASSEMBLY_SWITCHES, "1"))
    assert errors(assembly.findings) == {"kernel-source-missing"}
    lstm = run("lstm", {"HIPRTC_COMPILE_OPTIONS_APPEND": "-DMINE", "MIOPEN_SYSTEM_DB_PATH": "/tmp"})
    assert lstm.status == "pass"
    assert lstm.compiles > 0


def test_a_failed_case_leaves_no_database(services, project, breakable, gfx1102, tmp_path):
    remove(breakable, f"{LIBRARIES}/rocblas/5/library/*gfx1102*")
    workloads = project.workloads(["lstm", "pooling-max"])
    cases = precompile(services.testbeds, breakable, gfx1102, workloads, tmp_path)
    assert [case.status for case in cases if case.workload == "lstm"] == ["fail"]
    assert {case.status for case in cases if case.workload != "lstm"} == {"pass"}
    assert not list(tmp_path.iterdir())


def test_a_card_finds_what_another_has_compiled(services, project, installed, tmp_path):
    target, workloads = project.targets.named("gfx1101"), project.workloads(["pooling-max"])
    first, *others = precompile(services.testbeds, installed, target, workloads, tmp_path)
    assert first.status == "pass"
    assert first.compiles > 0
    assert [(case.status, case.compiles) for case in others] == [("pass", 0)] * 3
    assert len({case.device for case in (first, *others)}) == 4


@pytest.mark.matrix
def test_precompiling_again_gives_the_same_bytes(services, project, installed, gfx1102, tmp_path):
    workloads = project.workloads(["default"])[::-1]
    cases = precompile(with_jobs(services, 3).testbeds, installed, gfx1102, workloads, tmp_path)
    assert {case.status for case in cases} == {"pass"}
    assert [path.name for path in tmp_path.iterdir()] == ["gfx1102.kdb"]
    shipped = installed.tree.host(f"{MIOPEN.installation(installed).database_folder}/gfx1102.kdb")
    assert (tmp_path / "gfx1102.kdb").read_bytes() == shipped.read_bytes()
