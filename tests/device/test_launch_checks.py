"""Launches with too few bytes of arguments."""

import pytest

from rocsmith.device.kernels import Kernel
from rocsmith.device.launch_checks import size_faults


@pytest.mark.parametrize(
    ("name", "given", "code"),
    [
        ("bluestein_pad_mul_sp_CI_CI", 120, "unused-argument-missing"),
        ("bluestein_pad_mul_sp_CI_CI", 116, "launch-invalid"),
        ("transpose_sp_CI_CI", 120, "launch-invalid"),
    ],
)
def test_only_an_argument_that_is_known_to_be_unused_may_be_missing(name, given, code):
    kernel = Kernel(name, 0, 0, max_group_size=64, argument_bytes=124, pointers=(), words=())
    assert [found for found, _ in size_faults(kernel, given)] == [code]
