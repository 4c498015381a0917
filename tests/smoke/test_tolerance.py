import numpy as np
import pytest

from rocsmith.smoke.tolerance import ROUNDING, Expected, compare, decode, encode

VALUES = np.random.default_rng(0).normal(size=(4, 50))


@pytest.mark.parametrize("dtype", ROUNDING)
def test_one_rounding_passes_and_a_few_percent_do_not(dtype):
    expected = Expected(VALUES, terms=100, roundings=1)
    assert compare(expected, encode(VALUES, dtype), dtype).wrong == 0
    off = VALUES.copy()
    off[2, 7] += 0.1
    worst = compare(expected, encode(off, dtype), dtype)
    assert (worst.index, worst.wrong, worst.expected) == ((2, 7), 1, VALUES[2, 7])


@pytest.mark.parametrize("dtype", ROUNDING)
def test_memory_that_was_never_written_is_wrong(dtype):
    poison = b"\xff" * len(encode(VALUES, dtype))
    assert np.isnan(decode(poison, dtype)).all()
    assert compare(Expected(VALUES, 1, 1), poison, dtype).wrong == VALUES.size
