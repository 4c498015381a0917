"""The recipes' tests that compare results: each passes when executed, and sees a planted fault."""

import functools
import shlex
from contextlib import ExitStack
from dataclasses import dataclass, replace

import pytest

from rocsmith.check.running.recipe_tests import CommandTest, recipe_cases, recipe_tests
from rocsmith.device import probe
from rocsmith.formats.tree import lay
from rocsmith.results.result import CasesFailedError, TestResults
from rocsmith.spec.fields import LIBRARIES
from tests.stacks import StackUnderTest
from tests.support import PREFIX, TOP, errors


@dataclass(frozen=True)
class Fault:
    """A change to each call of a library's function. See interposer.c."""

    library: str
    function: str
    statement: str


def in_source(old, new):
    statement = f'word[1] = rewritten(word[1], "{old}", "{new}")'
    return Fault("libhiprtc.so", "hiprtcCreateProgram", statement)


def at_launch(kernel, statement):
    name = '((char *(*)(long, long))original("hipKernelNameRefByPtr"))(word[0], 0)'
    return Fault(
        "libamdhip64.so", "hipLaunchKernel", f'if (strstr({name}, "{kernel}")) {statement}'
    )


def one_term_less(library, gemm):
    return Fault(library, gemm, "word[5] -= 1")


def on_the_gpu(function, statement):
    """The generator on the host, which is the reference, has every second call."""
    return Fault("librocrand.so", function, f"static int calls; if (calls++ % 2 == 0) {statement}")


CLEARED = '((int (*)(long, int, long))original("hipMemset"))(word[3] + 4000, 0, 4)'
ELEMENT_LOST = Fault("librocsolver.so", "rocsolver_sgetrf", CLEARED)
SCALED = "static float alpha; alpha = *(float *)word[2] * 1.02; word[2] = (long)&alpha"
ALPHA_OFF = Fault("libhipblaslt.so", "hipblasLtMatmul", SCALED)
# The cosine of a fifth of a turn in its fourth digit, and in its tenth.
COSINE_OFF = in_source("0.3090", "0.3091")
COSINE_BARELY_OFF = in_source("0.3090169943", "0.3090169944")
AVERAGE_FOR_MAX = Fault("libMIOpen.so", "miopenSetNdPoolingDescriptor", "word[1] = 1")

# For each stack and test: faults, each with the comparisons that it must turn wrong.
PLANTED = {
    ("rocm-7.2-math", "hipblas.gemm-and-lu"): {
        one_term_less("librocblas.so", "rocblas_sgemm"): ["sgemm"],
        ELEMENT_LOST: ["sgetrf"],
    },
    ("rocm-7.2-math", "hipblaslt.matmul"): {ALPHA_OFF: ["matmul"]},
    ("rocm-7.2-math", "hipfft.transform"): {
        COSINE_OFF: ["forward in fp32"],
        COSINE_BARELY_OFF: ["backward in fp64"],
    },
    ("rocm-7.2-math", "hiprand.generate"): {
        on_the_gpu("rocrand_generate", "word[2] -= 1"): ["philox bits", "xorwow bits"],
        on_the_gpu("rocrand_generate_normal", "y *= 1.001"): ["philox normal", "xorwow normal"],
    },
    ("fft", "hipfft-source.transform"): {
        COSINE_OFF: ["forward in fp32"],
        COSINE_BARELY_OFF: ["backward in fp64"],
    },
    ("rocm-6.4", "rocrand.generate"): {
        on_the_gpu("rocrand_generate_uniform", "word[2] -= 1"): ["philox", "xorwow", "mrg32k3a"],
    },
    ("llama", "hiprtc-check.compile"): {in_source("] *= ", "] += "): ["scale"]},
    ("llama", "llama-check.logits"): {
        one_term_less("libhipblas.so", "hipblasSgemm"): ["f32"],
        one_term_less("libhipblas.so", "hipblasGemmEx"): ["f16"],
        at_launch("flash_attn", "return 0"): ["f16", "q8_0", "q4_K"],
        at_launch("mul_mat_vec_q", "word[1] -= 1"): ["q8_0", "q4_K"],  # One work-group less.
    },
    ("migraphx", "migraphx.small"): {AVERAGE_FOR_MAX: ["small"]},
    ("migraphx", "migraphx.small-fp16"): {ALPHA_OFF: ["small"]},
    ("migraphx", "migraphx.lstm"): {ALPHA_OFF: ["lstm"]},
}


def planted():
    for (stack, name), faults in PLANTED.items():
        for fault, wrong in faults.items():
            yield pytest.param(stack, name, fault, wrong, id=f"{name}-{fault.function}-{wrong[0]}")


@pytest.fixture(scope="module")
def run_test(services, project):
    """Runs a recipe's test on its staged files and those that it requires, with any fault."""

    @functools.cache
    def staged(name, recipe, target):
        stack = StackUnderTest.load(services, project, name).only((recipe,))
        subject = stack.staged([target], held.enter_context(services.cache.scratch()) / "root")
        tests = recipe_tests(stack, stack.build([target]), target)
        return subject, {test.name: test for test in tests}

    def with_fault(test, fault, subject):
        lay(test.files, files := held.enter_context(services.cache.scratch()))
        gcc = services.sandboxes.tool("device").bind(files, "/out", writable=True)
        gcc = gcc.bind(TOP / "tests/e2e/interposer.c", "/tmp/interposer.c")
        library = subject.tree.glob(f"{test.prefix}/{LIBRARIES}/{fault.library}.*") or [""]
        macros = {"LIBRARY": f'"{library[0]}"', "FUNCTION": fault.function}
        options = (f"-D{name}={text}" for name, text in macros.items())
        command = ["gcc", "-shared", "-fPIC", *options, f"-DFAULT={fault.statement}"]
        gcc.run([*command, "/tmp/interposer.c", "-o/out/fault.so"]).check("gcc")
        script = f"export LD_PRELOAD=$TESTS/fault.so\n{test.script}"
        return replace(test, files=files, script=script)

    def run(stack, name, gfx, fault=None, beside=()):
        target = project.targets.named(gfx)
        subject, tests = staged(stack, name.partition(".")[0], target)
        testbeds = services.testbeds.behind([project.targets.named(card) for card in beside])
        test = with_fault(tests[name], fault, subject) if fault else tests[name]
        (case,) = recipe_cases(testbeds, [test], subject, target, "auto")
        return case

    with ExitStack() as held:
        yield run


@pytest.mark.matrix
@pytest.mark.parametrize(("stack", "name"), PLANTED)
@pytest.mark.parametrize("gfx", ["gfx1100", "gfx90a"])
def test_a_comparison_is_executed_and_passes(run_test, stack, name, gfx):
    case = run_test(stack, name, gfx)
    assert case.status == "pass", case.log[-3000:]
    assert case.evidence == "executed"


@pytest.mark.matrix
@pytest.mark.parametrize(("stack", "name", "fault", "wrong"), list(planted()))
def test_a_comparison_sees_a_planted_fault(run_test, stack, name, fault, wrong):
    case = run_test(stack, name, "gfx1100", fault)
    assert errors(case.findings) == {"crashed"}, case.log[-3000:]
    assert case.evidence == "executed"
    for comparison in wrong:
        assert f"{comparison}: WRONG" in case.log


@pytest.mark.matrix
def test_a_model_that_is_split_over_two_cards_has_the_logits_of_one(run_test):
    case = run_test("llama", "llama-check.logits", "gfx1100", beside=["gfx1100"])
    assert case.status == "pass", case.log[-3000:]
    assert case.evidence == "executed"
    assert case.log.count(" on two cards: right") == 4
    assert 0 < case.beside[0].launches < case.launches


@pytest.mark.matrix
def test_a_comparison_that_cannot_be_executed_stops_a_release(run_test):
    uses_gds = in_source("values[threadIdx.x] *= threadIdx.x", r"asm(\"ds_append v0 gds\"); //")
    sound = run_test("llama", "hiprtc-check.compile", "gfx1100")
    case = run_test("llama", "hiprtc-check.compile", "gfx1100", uses_gds)
    assert case.status == "not-run", case.log[-3000:]
    assert "gds" in case.reason
    with pytest.raises(CasesFailedError):
        TestResults((sound, case)).passed()


def test_every_comparison_of_the_stacks_has_a_planted_fault(project):
    compared = {
        f"{recipe.name}.{title}"
        for stack in project.stacks
        for recipe in project.stack(stack).recipes.values()
        for title, test in recipe.tests.items()
        if test.compares
    }
    assert compared == {name for _, name in PLANTED}


def test_a_comparison_is_executed_where_other_tests_are_only_launched(
    services, project, installed, gfx1102, scratch
):
    gemm = probe.workload_command(installed, *project.workloads(["numerics-gemm-fp16-nn"]))
    test = CommandTest("gemm", scratch, PREFIX, shlex.join(gemm), launches=True, compares=True)
    (case,) = recipe_cases(services.testbeds, [test], installed, gfx1102, "virtual")
    assert case.status == "pass"
    assert case.evidence == "executed"

    stopped = case.observing(obstacle="An instruction is not modelled.")
    with pytest.raises(CasesFailedError):
        TestResults((case, stopped)).passed()
