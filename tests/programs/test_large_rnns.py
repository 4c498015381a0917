"""RNN calls whose buffers MIOpen cannot count in 32 bits, with the stack's repair and without."""

import re
from dataclasses import replace
from pathlib import Path

import numpy
import pytest

from rocsmith.check.running.limits import declared
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.tree import Tree, lay
from rocsmith.spec.recipe import Limit
from rocsmith.spec.workloads import Lstm
from tests.support import LIBRARIES, TOP, compile_against, errors

WRAPPER = "librocsmith-wrap-miopen-1.so"
SMALL_LIMIT = 6000
TRAINING_CALLS = {
    "miopenRNNForwardTraining",
    "miopenRNNBackwardData",
    "miopenRNNBackwardWeights",
    "miopenRNNForward",
    "miopenRNNBackwardSeqData",
    "miopenRNNBackwardWeightsSeqTensor",
}


@pytest.fixture(scope="module")
def gfx90a(project):
    """A card with the memory for every size here."""
    return project.targets.named("gfx90a")


@pytest.fixture(scope="module")
def top(services):
    with services.cache.scratch() as folder:
        yield folder


@pytest.fixture(scope="module")
def repaired(inputs, gfx90a, top):
    (top / "compiled").mkdir()
    return replace(inputs.staged([gfx90a], top / "repaired"), compiler_cache=top / "compiled")


def with_wrapper(services, subject, folder, *arguments):
    """Return a copy of the stack whose wrapper is compiled from other arguments."""
    lay(subject.tree.top, folder)
    (wrapper := Tree(folder).host(f"{LIBRARIES}/{WRAPPER}")).unlink()
    gcc = services.sandboxes.tool("device").bind(TOP / "recipes/miopen/rnn", "/src")
    gcc = gcc.bind(wrapper.parent, "/out", writable=True)
    gcc.run(["gcc", "-shared", "-fPIC", *arguments, f"-o/out/{WRAPPER}"], cwd="/src").check("gcc")
    return replace(subject, tree=Tree(folder))


@pytest.fixture(scope="module")
def unrepaired(services, repaired, top):
    return with_wrapper(services, repaired, top / "unrepaired", "-xc", "/dev/null")


@pytest.fixture(scope="module")
def with_small_limit(services, repaired, top):
    sources = [path.name for path in (TOP / "recipes/miopen/rnn").glob("*.c")]
    limit = f"-DMOST_ELEMENTS={SMALL_LIMIT}"
    return with_wrapper(services, repaired, top / "small", limit, *sources)


@pytest.fixture(scope="module")
def run(services, repaired, gfx90a, tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("programs"), Path(__file__).parent
    linked = ("libMIOpen.so.1", "libamdhip64.so.7")
    compile_against(services, repaired, here / "rnn.c", folder, *linked)
    compile_against(services, repaired, here / "opener.c", folder)

    def run(subject, *command, device="virtual"):
        program = Program(command, launches=False, folder=folder)
        return run_program(services.testbeds.virtual(subject, gfx90a), program, device)

    return run


@pytest.fixture(scope="module")
def case_of(services, project, gfx90a):
    def case_of(subject, workload, device="virtual"):
        workloads = project.workloads([workload]) if isinstance(workload, str) else [workload]
        (case,) = smoke(services.testbeds, subject, [gfx90a], workloads, device=device)
        return case

    return case_of


def test_unrepaired_a_count_that_turns_negative_is_an_error_of_miopens(case_of, unrepaired):
    case = case_of(unrepaired, "lstm-long-batch")
    assert errors(case.findings) == {"index-overflow"}
    assert "Lengths must be > 0" in case.findings[0].message


def test_unrepaired_a_count_that_wraps_goes_unnoticed_by_miopen(case_of, unrepaired):
    case = case_of(unrepaired, "lstm-long-batch-wide")
    assert errors(case.findings) == {"index-overflow"}
    assert "MIOpen Error" not in case.log


@pytest.mark.parametrize(
    "workload",
    [
        "lstm-long-batch-wide",
        pytest.param("lstm-long-batch", marks=pytest.mark.matrix),
        pytest.param("lstm-long", marks=pytest.mark.matrix),
    ],
)
def test_inference_runs_at_any_size(case_of, repaired, workload):
    case = case_of(repaired, workload)
    assert case.status == "pass", case.findings


@pytest.mark.matrix
def test_the_kernels_of_a_large_split_stay_inside_their_buffers(case_of, repaired):
    case = case_of(repaired, "lstm-huge-batch", "cpu")
    assert case.status == "pass", case.findings
    assert case.sampled


def test_a_split_lstm_agrees_with_numpy(case_of, repaired, with_small_limit):
    sizes = {"steps": 4, "batch": 12, "input_size": 7, "hidden": 11, "layers": 2}
    lstm = Lstm(name="split", op="lstm", inference=True, bidirectional=True, **sizes)
    case = case_of(with_small_limit, lstm, "cpu")
    assert case.status == "pass", case.findings
    assert case.comparisons
    assert case.launches > 1.5 * case_of(repaired, lstm).launches


def results(case):
    assert case.status == "pass", case.log
    lines = (line.split() for line in case.log.splitlines() if line.startswith("result "))
    return {words[1]: numpy.array(words[2:], float) for words in lines}


@pytest.mark.matrix
@pytest.mark.parametrize(
    "layouts", ["by-step by-step-padded packed padded batch-major", "by-step-gru"]
)
def test_a_split_gives_what_one_call_does_in_every_layout(run, repaired, with_small_limit, layouts):
    whole = run(repaired, "./rnn", "infer", *layouts.split(), device="cpu")
    split = run(with_small_limit, "./rnn", "infer", *layouts.split(), device="cpu")
    expected, found = results(whole), results(split)
    assert len(expected) == 3 * len(layouts.split())
    for name, values in expected.items():
        numpy.testing.assert_allclose(found[name], values, atol=1e-5, err_msg=name)
    assert split.launches > 1.5 * whole.launches


def test_every_call_of_training_is_refused_with_the_limit_and_the_largest_batch(run, repaired):
    log = run(repaired, "./rnn", "train", "1536").log
    said = (
        r"MIOpen Error: (\w+) is refused: its reserve space has 2,752,512,000 elements, which "
        r"exceeds the 32-bit limit of 2,147,483,647\. The largest batch that fits is 1,198\."
    )
    assert set(re.findall(said, log)) == TRAINING_CALLS
    assert set(re.findall(r"status (\w+) 3\b", log)) == TRAINING_CALLS


@pytest.mark.parametrize(("batch", "refusals"), [("1198", 0), ("1199", 6)])
def test_the_largest_batch_that_is_named_is_the_last_to_reach_miopen(
    run, repaired, batch, refusals
):
    log = run(repaired, "./rnn", "train", batch).log
    assert log.count("status miopenRNN") == 6
    assert log.count("is refused") == refusals


def test_inference_is_refused_if_one_sequence_is_too_long(case_of, with_small_limit):
    lstm = Lstm(name="long", op="lstm", inference=True, steps=200, batch=2, input_size=7, hidden=11)
    case = case_of(with_small_limit, lstm)
    assert errors(case.findings) == {"index-overflow"}
    assert "Not even a batch of 1 fits" in case.log
    assert case.launches == 0


def test_a_small_network_runs_in_a_workspace_that_is_too_large_to_count(run, repaired, unrepaired):
    assert errors(run(unrepaired, "./rnn", "arena").findings) >= {"index-overflow"}
    assert run(repaired, "./rnn", "arena").status == "pass"


def test_a_program_that_opens_miopen_gets_the_wrapper(run, repaired):
    symbols = ("miopenRNNForwardInference", "miopenCreate")
    case = run(repaired, "./opener", f"{LIBRARIES}/libMIOpen.so.1", *symbols)
    assert case.log.split()[-2:] == [WRAPPER, "libMIOpen.so.1"]


def test_the_declared_limit_excuses_only_the_refusal(case_of, repaired, inputs):
    refused = case_of(repaired, "lstm-long-batch-training")
    assert "The largest batch that fits is 1,198" in refused.findings[0].message
    assert declared(refused, inputs.spec.limits).status == "limit"
    other = Limit(workload=refused.workload, finding="crashed", why="Another fault.")
    assert declared(refused, [other]).status == "fail"


def test_a_limit_whose_workload_passes_is_outlived(case_of, repaired):
    lstm = Lstm(name="cured", op="lstm", inference=True, steps=1, batch=1, input_size=7, hidden=11)
    gone = Limit(workload="cured", finding="index-overflow", why="Cured since.")
    assert errors(declared(case_of(repaired, lstm), [gone]).findings) == {"limit-outlived"}
