import numpy as np
import pytest

from rocsmith.check.workloads import problems
from rocsmith.check.workloads.tolerance import ROUNDING, Expected, compare, decode, encode
from rocsmith.spec.workloads import Gemm

VALUES = np.random.default_rng(0).normal(size=(4, 50))


@pytest.mark.parametrize("dtype", ROUNDING)
def test_one_rounding_passes_and_a_few_percent_do_not(dtype):
    expected = Expected(VALUES, terms=100, roundings=1)
    assert compare(expected, encode(VALUES, dtype), dtype).wrong == 0
    off = VALUES.copy()
    off[2, 7] += 0.1
    worst = compare(expected, encode(off, dtype), dtype)
    assert worst.index == (2, 7)
    assert worst.wrong == 1
    assert worst.expected == VALUES[2, 7]


@pytest.mark.parametrize("dtype", ROUNDING)
def test_memory_that_was_never_written_is_wrong(dtype):
    poison = b"\xff" * len(encode(VALUES, dtype))
    assert np.isnan(decode(poison, dtype)).all()
    assert compare(Expected(VALUES, 1, 1), poison, dtype).wrong == VALUES.size


def test_fp64_that_was_computed_in_fp32_is_wrong():
    expected = Expected(VALUES, terms=100, roundings=1)
    narrowed = encode(VALUES.astype(np.float32), "fp64")
    assert compare(expected, narrowed, "fp64").wrong == VALUES.size


@pytest.mark.parametrize("dtype", ROUNDING)
def test_a_gemm_that_drops_its_last_term_is_wrong(dtype):
    problem = problems.problem(Gemm(name="small", op="gemm", dtype=dtype, m=37, n=29, k=75))
    short = problem.inputs["b"][:, :, :-1] @ problem.inputs["a"][:, :-1, :]
    assert compare(problem.expected["ab"], encode(short, dtype), dtype).wrong > 0


def test_a_lone_sum_that_cancels_is_allowed_the_error_of_a_typical_one():
    expected = Expected(np.array([1e-4]), terms=1000, roundings=1, typical=10)
    assert compare(expected, encode(expected.values + 1e-5, "fp32"), "fp32").wrong == 0
