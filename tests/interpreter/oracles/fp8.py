"""Conversions of 8-bit floats, against the host code of HIP's own header."""

import itertools

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.machines import GFX12
from tests.interpreter.oracles.model import Program

FNUZ = frozenset({"gfx942"})
OCP = GFX12 | {"gfx950"}
# HIP's name for each format, and its largest number.
_FORMATS = (
    (FNUZ, "fp8", "E4M3_FNUZ", 240),
    (FNUZ, "bf8", "E5M2_FNUZ", 57344),
    (OCP, "fp8", "E4M3", 448),
    (OCP, "bf8", "E5M2", 57344),
)


def _checks(on, name, form, largest):
    def widened(word, byte):
        return f"from_fp8({word} >> {8 * byte}, {form})"

    for byte in range(4):
        # The byte is replaced by the item's number, so that every code is covered.
        word = f"(x ^ (u8)(x >> {8 * byte} ^ item) << {8 * byte})"
        yield Check(
            "f32", f"__builtin_amdgcn_cvt_f32_{name}({word}, {byte})", widened(word, byte), on=on
        )
    for half in range(2):
        pair = f"f32x2{{{widened('x', 2 * half)}, {widened('x', 2 * half + 1)}}}"
        yield Check("f32", f"__builtin_amdgcn_cvt_pk_f32_{name}(x, {half})", pair, "f32x2", on=on)
        packed = f"(u32)(to_fp8(a, {form}) | to_fp8(b, {form}) << 8) << {16 * half}"
        # HIP's host code overflows before it rounds, so it differs just above the largest number.
        yield Check(
            "f32",
            f"__builtin_amdgcn_cvt_pk_{name}_f32(a, b, x, {half})",
            f"{packed} | (x & {0xFFFF0000 >> 16 * half:#x})",
            "u32",
            where=f"magnitude(a) <= {largest} && magnitude(b) <= {largest}",
            on=on,
            spread="eighths",
        )
    yield Check(
        "f32",
        f"__builtin_amdgcn_cvt_f32_{name}(__builtin_amdgcn_cvt_pk_{name}_f32(a, a, 0, 0), 0)",
        f"from_fp8(to_fp8(a, {form}), {form})",
        where=f"!(magnitude(a) > {largest} && magnitude(a) < {largest} * 1.125)",
        on=on,
        spread="eighths",
    )


def _stochastic(on, name, form, largest):
    """Yield checks of stochastic rounding: noise of 0 truncates, and all ones rounds away."""
    dropped = (1 << (20 if name == "fp8" else 21)) - 1
    for byte, noise in ((0, 0), (1, dropped), (2, 0), (3, dropped)):
        rounded = f"to_fp8(as<f32>(bits(a) + {noise} & ~{dropped}), {form})"
        yield Check(
            "f32",
            f"__builtin_amdgcn_cvt_sr_{name}_f32(a, {-1 if noise else 0}, x, {byte})",
            f"(u32){rounded} << {8 * byte} | x & ~(255u << {8 * byte})",
            "u32",
            where=f"magnitude(a) >= 0x1p-6f && magnitude(a) <= {largest}",
            on=on,
            spread="moderate",
        )


def _dot_products():
    """Yield checks of dot products. Each byte's magnitude is 2 to 8, so the sum is exact."""
    forms = {"fp8": "E4M3", "bf8": "E5M2"}
    words = [f"({word} & 0x87878787 | 0x40404040)" for word in "xy"]
    for names in itertools.product(forms, repeat=2):
        products = (
            " * ".join(
                f"from_fp8({word} >> {shift}, {forms[name]})"
                for word, name in zip(words, names, strict=True)
            )
            for shift in range(0, 32, 8)
        )
        code = f"__builtin_amdgcn_dot4_f32_{'_'.join(names)}({', '.join(words)}, a)"
        yield Check("f32", code, f"{' + '.join(products)} + a", on=GFX12, spread="exact")


def programs():
    checks = [check for form in _FORMATS for check in _checks(*form)]
    checks += [check for form in _FORMATS for check in _stochastic(*form)]
    checks += _dot_products()
    yield Program("fp8", kernels("fp8", checks, items=4096))
