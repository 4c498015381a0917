"""Arithmetic with denormals flushed, and under each rounding mode."""

import re
from dataclasses import replace

from tests.interpreter.oracles.checks import Check, in_both_units, kernels, typed
from tests.interpreter.oracles.machines import GCN, RDNA
from tests.interpreter.oracles.model import Program

_TYPES = ("f16", "f32", "f64", "f16x2", "f32x2")
_OPERATIONS = ("a + b", "a - b", "a * b", "fused(a, b, c)")
# Each mode's number in FLT_ROUNDS, and in a kernel's descriptor.
_ROUNDINGS = {"toward_zero": (0, 3), "upward": (2, 1), "downward": (3, 2)}


def _flushing(name, code, **options):
    unflushed = re.sub(r"\b[abc]\b", r"flushed(\g<0>)", code)
    gives = options.get("gives", name)
    reference = f"flushed(({gives})({unflushed}))"
    return typed(name, code, reference, where="!may_be_tiny(result)", **options)


def _flushed(types):
    """Return checks in which `types` have their denormals flushed, and other types keep theirs."""
    for name in _TYPES:
        make = _flushing if name in types else typed
        yield from (make(name, code) for code in _OPERATIONS)
    for name in ("f16", "f32", "f64"):
        if name in types:
            yield Check(name, "a < b", "flushed(a) < flushed(b)", "u32")
            yield Check(name, "a == b", "flushed(a) == flushed(b)", "u32")
            yield Check(name, "__builtin_elementwise_canonicalize(a)", "flushed(a)")
            yield _flushing(name, "rounded_up(a)")
            yield _flushing(name, "scaled(a, (i8)x)")
    # With denormals flushed, the compiler may use the unfused v_mad_f32 and v_mac_f32.
    for code in ("a * b + c", "a * b + 3.25f", "a * 3.25f + c", "c - a * b"):
        yield Check("f32", code, spread="moderate")
    # Division turns denormals on for its middle steps.
    yield _flushing("f32", "a / b")
    yield _flushing("f32", "a", gives="f64")
    if "f64" in types:
        yield _flushing("f64", "a", gives="f32")


def _rounded():
    yield from (typed(name, code) for name in _TYPES for code in _OPERATIONS)
    yield Check("f64", "a", gives="f32")
    yield Check("f32", "a", gives="f16")
    yield Check("f32x2", "converted<f16x2>(a)", gives="f16x2")
    yield from (Check("f32", code) for code in ("(i32)x", "x"))
    yield from (Check("f16", code) for code in ("(i16)x", "(u16)x"))
    # These do not depend on the mode.
    yield Check("f32", "rounded_even(a)")
    yield Check("f64", "rounded_even(a)")
    yield Check("f32", "a", "saturating<i32>(a)", "i32")


def programs():
    single = in_both_units("single", list(_flushed({"f32", "f32x2"})))
    yield Program("f32-flushed", single, options=("-fgpu-flush-denormals-to-zero",))
    every = kernels("every", _flushed(_TYPES))
    options = ("-fgpu-flush-denormals-to-zero", "-fdenormal-fp-math=preserve-sign")
    yield Program("all-flushed", every, options=options)
    checks, switching = list(_rounded()), ()
    for name, (in_c, in_descriptor) in _ROUNDINGS.items():
        # The builtin is checked on f32 alone, as the compiler then restores the other sizes' mode.
        singles = [check for check in checks if check.type == "f32" and not check.gives]
        switching += kernels(f"{name}_builtin", singles, before=f"set_rounding({in_c});")
        for on, text in (
            (GCN, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4),"),
            (RDNA, "s_round_mode"),
        ):
            setting = f'EITHER(asm volatile("{text} {5 * in_descriptor}"), set_rounding({in_c}));'
            own = [replace(check, on=on) for check in checks]
            switching += kernels(f"{name}_{min(on)}", own, before=setting)
        yield Program(
            f"starts-{name.replace('_', '-')}",
            in_both_units(name, checks, before=f"STARTS_ROUNDING({in_c});"),
            descriptor={f"float_round_mode_{sizes}": in_descriptor for sizes in ("32", "16_64")},
        )
    yield Program("sets-rounding", switching)
    yield Program("two-roundings", _two_roundings(), descriptor={"float_round_mode_32": 1})


def _two_roundings():
    """Single precision rounds upward, and the other sizes to the nearest."""
    checks = [
        Check(name, code, f"set_rounding({2 if name == 'f32' else 1}), {code}")
        for name in ("f16", "f32", "f64")
        for code in _OPERATIONS
    ]
    return kernels("two_roundings", checks)
