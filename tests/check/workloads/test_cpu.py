"""Kernels on the CPU: sound ones, and ones with a fault planted in their source."""

import re
from dataclasses import replace

import pytest

from rocsmith.check.workloads import cpu, hardware
from rocsmith.check.workloads.numerics import Computation
from rocsmith.check.workloads.suite import smoke
from rocsmith.errors import MachineError
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.spec.workloads import Conv, Lstm
from rocsmith.subjects import layered
from tests.support import TOP, errors, rocsmith

TAP = "taps[threadIdx.x] = filter[(k * s.channels + c) * tap_count + threadIdx.x];"
CHANGES = {
    "sound": ("conv2d", "", ""),
    "sound lstm": ("lstm", "", ""),
    "over-read": ("conv2d", "y < s.height", "y <= s.height"),
    "lds over-write": ("conv2d", TAP, f"{TAP}\ntaps[threadIdx.x + s.pad_h] += 0.5f;"),
    "no first barrier": ("conv2d", "__syncthreads();\n        const float", "const float"),
    "no second barrier": ("conv2d", "__syncthreads();\n    }", "}"),
    "wrong index": ("lstm", "sigmoid(gates[1]) * c[at]", "sigmoid(gates[3]) * c[at]"),
    "one weight": ("conv2d", TAP, f"{TAP} if (k == 2 && !c && threadIdx.x == 4) taps[4] *= 1.01f;"),
    "assembly": ("conv2d", "if (inside)\n", 'asm("v_mov_b32 %0, %0" : "+v"(sum)); if (inside)'),
    "not modelled": ("conv2d", "if (inside)\n", 'asm volatile("s_setkill 0"); if (inside)'),
}  # fmt: skip


@pytest.fixture(scope="module")
def planted(inputs, installed, project, gfx1102):
    services = inputs.services
    with services.cache.scratch() as staged, services.cache.scratch() as merged:
        (folder := staged / "opt/planted").mkdir(parents=True)

        def build(job):
            name, (kernel, old, new) = job
            source = (TOP / f"kernels/{kernel}.hip").read_text()
            assert old in source
            name = name.replace(" ", "-")
            (folder / f"{name}.hip").write_text(source.replace(old, new))
            command = ["hipcc", "--genco", "--no-gpu-bundle-output", "--offload-arch=gfx1102"]
            sandbox = inputs.sandbox("build").bind(folder, "/out", writable=True)
            sandbox.run(
                [*command, "-gline-tables-only", f"{name}.hip", "-o", name], cwd="/out"
            ).check("hipcc")

        services.pool.map(build, CHANGES.items())
        subject = layered.over("", installed, [staged], merged)
        bed = services.testbeds.virtual(subject, gfx1102)

        def job(name):
            kind = "lstm" if CHANGES[name][0] == "lstm" else "conv"
            (workload,) = project.workloads([f"numerics-{kind}"])
            module = f"/opt/planted/{name.replace(' ', '-')}"
            return Computation(gfx1102, "own", workload, library=MIOPEN, timeout=60, module=module)

        def run(name):
            return cpu.execute(job(name), bed)

        run.job, run.bed = job, bed
        yield run


@pytest.mark.parametrize("name", ["sound", "sound lstm", "assembly"])
def test_a_sound_kernel_gives_the_reference(planted, name):
    case = planted(name)
    assert case.status == "pass"
    assert case.evidence == "executed"
    assert case.findings == ()
    assert [use.how for use in case.kernels] == ["executed"]
    assert case.instructions > 0
    assert 0 < case.comparisons[0].error < 1


@pytest.mark.parametrize(
    ("name", "codes", "said"),
    [
        (
            "over-read",
            ["memory-access-fault"],
            r"conv2d_forward reads 4 bytes at offset 7,752 of the buffer x, which has 7,752, "
            r"in work-item \[51, 0, 0\] of work-group \[1, 0, 1\], "
            r"at over-read.hip:\d+: `global_load_b32",
        ),
        (
            "lds over-write",
            ["memory-access-fault", "wrong-result"],
            r"writes 4 bytes at offset 1,024 of its work-group's LDS.* work-item \[255, 0, 0\]",
        ),
        ("no first barrier", ["lds-race", "wrong-result"], r"work-group's LDS.* last barrier"),
        ("no second barrier", ["lds-race", "wrong-result"], r"work-group's LDS.* last barrier"),
        ("wrong index", ["wrong-result"], r"wrong-index gives \S+ for y\[\d+, \d+, \d+\], and \S+"),
        ("one weight", ["wrong-result"], r"for y\[\d, 2, \d+, \d+\], and \S+ is expected"),
    ],
)
def test_a_planted_fault_is_caught_and_named(planted, name, codes, said):
    case = planted(name)
    assert [found.code for found in case.findings if found.severity == "error"] == codes
    assert case.status == "fail"
    assert re.search(said, case.findings[0].message), case.findings[0].message


def test_a_kernel_that_cannot_be_run_is_no_pass(planted):
    case = planted("not modelled")
    assert case.status == "not-run"
    assert case.evidence == "compiled"
    assert case.comparisons == ()
    assert "`s_setkill 0`, which conv2d_forward executes" in case.reason
    assert [use.how for use in case.kernels] == ["skipped"]


def test_the_gpu_path_judges_results_and_the_card(planted, project):
    """The virtual GPU stands where a real one would, and computes nothing."""
    case = hardware.measure(planted.job("sound"), planted.bed)
    assert case.status == "fail"
    assert errors(case.findings) == {"wrong-result"}
    other = replace(planted.job("sound"), target=project.targets.named("gfx1100"))
    with pytest.raises(MachineError, match="takes the GPU for a gfx1102"):
        hardware.measure(other, planted.bed)


def check_executed(cases, solvers=()):
    assert {(case.status, case.evidence, case.sampled) for case in cases} == {
        ("pass", "executed", False)
    }
    compared = {
        (comparison.solver, comparison.tensor) for case in cases for comparison in case.comparisons
    }
    assert {solver for solver, _ in compared} >= {
        *(f"ConvDirectNaiveConv{direction}" for direction in ("Fwd", "Bwd", "Wrw")),
        *("GemmFwdRest", "GemmBwdRest", "GemmWrwUniversal", *solvers),
    }
    assert {tensor for solver, tensor in compared if "LSTM" in solver} == {
        *("y", "hy", "cy", "dx", "dhx", "dcx", "dw")
    }
    uses = {use.name: use.how for case in cases for use in case.kernels}
    assert {uses[name] for name in ("Im2d2Col_v2", "LSTMFwdHidUpdate", "LSTMBwdHidUpdate")} == {
        "executed"
    }
    assert {how for name, how in uses.items() if name.startswith("Cijk")} == {"executed"}


def test_the_kernels_of_the_kernel_database_are_the_ones_executed(
    services, project, installed, gfx1102
):
    (case,) = smoke(
        services.testbeds, installed, [gfx1102], project.workloads(["numerics-conv"]), device="cpu"
    )
    assert case.status == "pass"
    assert case.evidence == "executed"
    # Only kernels whose options hold this shape are compiled.
    assert case.compiles < len({use.name for use in case.kernels if use.how == "executed"})


@pytest.mark.matrix
def test_miopen_6_4_is_executed_with_every_solver(services, project, debian_64):
    direct = Conv(name="direct", op="conv", input=(2, 8, 16, 16), filter=(8, 8, 3, 3), pad=(1, 1))
    workloads = [direct, *project.workloads(["numerics-lstm"])]
    cases = smoke(
        services.testbeds, debian_64, [project.targets.named("gfx900")], workloads, device="cpu"
    )
    check_executed(cases, ["ConvOclDirectFwd", "ConvOclBwdWrW53"])


@pytest.mark.matrix
def test_the_real_overflow_is_found_by_sampling(services, gfx1102, debian_64):
    shape = {"op": "lstm", "steps": 2, "input_size": 8, "hidden": 512}
    workloads = [Lstm(name=f"batch-{n}", batch=n, **shape) for n in (400_000, 100_000)]
    large, smaller = smoke(services.testbeds, debian_64, [gfx1102], workloads, device="cpu")
    assert errors(large.findings) == {"index-overflow", "memory-access-fault"}
    assert "at offset -7,516,192,768 of the buffer reserve" in large.findings[0].message
    assert smaller.status == "pass"
    assert smaller.sampled is True
    assert smaller.comparisons == ()
    assert "only memory accesses were checked" in smaller.reason


@pytest.mark.matrix
@pytest.mark.parametrize("gfx", ["gfx1102", "gfx90a", "gfx803"])
def test_the_stack_is_executed(gfx):
    ran = rocsmith("smoke", "stack:rocm-7.2", "--gfx", gfx, "--device", "cpu", "--json")
    assert ran.status == 0, ran.stdout
    assert {case["status"] for case in ran.json["cases"]} == {"pass"}
    executed = {case["workload"] for case in ran.json["cases"] if case["evidence"] == "executed"}
    assert executed >= {
        *(f"numerics-{op}{dtype}" for op in ("conv", "lstm") for dtype in ("", "-fp16")),
        *("kernels.conv2d", "kernels.lstm"),
    }


@pytest.mark.matrix
def test_the_extended_workloads_are_executed(services, project, installed, gfx1102):
    cases = smoke(
        services.testbeds, installed, [gfx1102], project.workloads(["extended"]), device="cpu"
    )
    assert {(case.status, case.evidence) for case in cases} == {("pass", "executed")}
    assert all(case.comparisons for case in cases if case.workload.startswith("conv"))
