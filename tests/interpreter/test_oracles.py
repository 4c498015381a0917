"""The interpreter computes what the host does. See docs/interpreter.md."""

import numpy as np
import pytest

from tests.interpreter.oracles import catalogue, running
from tests.interpreter.oracles.comparing import agree
from tests.interpreter.oracles.machines import MACHINES, Machine
from tests.interpreter.oracles.model import Result

# Each of these has a seed of its own, and every program that is not random.
QUICK = {
    Machine("gfx803", 64): 0,
    Machine("gfx942", 64): 1,
    Machine("gfx1100", 32): 2,
    Machine("gfx1201", 64): 3,
}


@pytest.fixture(scope="module")
def faults(oracle_builder, oracle_runner):
    def faults(machine, programs):
        return oracle_runner(machine).faults(running.launches(oracle_builder, programs, machine))

    return faults


@pytest.mark.parametrize("machine", QUICK, ids=str)
def test_the_quick_set_agrees_with_the_host(faults, machine):
    assert faults(machine, catalogue.programs(seeds=[QUICK[machine]])) == []


@pytest.mark.matrix
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_every_program_agrees_with_the_host(faults, machine):
    assert faults(machine, catalogue.programs()) == []


def test_every_result_is_specified_for_some_operands(oracle_builder):
    unspecified = [
        result.name
        for program in catalogue.programs(seeds=[])
        for expected in [oracle_builder.expected(program, 64)]
        for kernel in program.kernels
        for result, specified in zip(kernel.results, expected[kernel.name].specified.T, strict=True)
        if not specified.any()
    ]
    assert unspecified == []


@pytest.mark.parametrize(
    ("result", "got", "wanted", "agrees"),
    [
        (Result("another NaN", "f32"), 0xFFC00001, 0x7FC00000, True),
        (Result("infinity for NaN", "f32", ulps=4), 0x7F800000, 0x7F800001, False),
        (Result("the other zero", "f64"), 1 << 63, 0, False),
        (Result("within the ULPs", "f32", ulps=2), 0x3F7FFFFF, 0x3F800001, True),
        (Result("beyond the ULPs", "f32", ulps=2), 0x3F7FFFFE, 0x3F800001, False),
        (Result("bits beside a half", "f16"), 0x00013C00, 0x3C00, False),
        (Result("wrong beside a NaN", "f16x2"), 0x3C017E00, 0x3C007E00, False),
        (Result("an integer like a NaN", "u32"), 0x7FC00001, 0x7FC00000, False),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_only_nans_and_stated_errors_are_forgiven(result, got, wanted, agrees):
    assert agree(result, np.array([got], np.uint64), np.array([wanted], np.uint64))[0] == agrees
