"""Floating-point arithmetic and conversions, which must be exact unless a check has `ulps`."""

from tests.interpreter.oracles.checks import Check, in_both_units, kernels, typed
from tests.interpreter.oracles.machines import CDNA, GFX9_UP, GFX11_UP, GFX12
from tests.interpreter.oracles.model import Program

_SUFFIXES = {"f16": "h", "f32": "f", "f64": ""}
_ARITHMETIC = (
    *("a + b", "a - b", "a * b", "fused(a, b, c)", "fused(-a, b, -c)", "-a * magnitude(b)"),
    *("-magnitude(a) - b", "T(4) - a", "a * T(0.15915494309189535)", "a + T(1234.5)", "a * T(-2)"),
    *("fused(a, b, T(3.25))", "fused(a, T(3.25), c)", "fused(a, T(0.5), T(-1))", "-a"),
    *("min_num(a, b)", "max_num(a, b)", "minimum(a, b)", "maximum(a, b)", "magnitude(a)"),
    *("saturated<T>(a + b)", "saturated(fused(a, b, c))"),
    *("minimum(minimum(a, b), c)", "maximum(maximum(a, b), c)"),
)
_SCALAR = (
    *("rounded_down(a)", "rounded_up(a)", "truncated(a)", "rounded_even(a)", "rounded_away(a)"),
    *("min_num(min_num(a, b), c)", "max_num(max_num(a, b), c)", "min_num(max_num(a, b), c)"),
    *("max_num(min_num(a, b), c)", "minimum(maximum(a, b), c)", "maximum(minimum(a, b), c)"),
    *("min_num(max_num<T>(a + b, 2), T(4))", "x & 1 ? -a : magnitude(b)", "a < b ? a : b"),
    *("scaled(a, (i32)x)", "scaled(a, (i8)x)", "scaled(a, (i32)x >> 20)", "with_sign(a, T(-1))"),
    *("(T)(i8)x", "(T)(u8)x", "(T)(i16)x", "(T)(u16)x", "(T)(i32)x", "(T)x", "(T)(x >> 24)"),
    *("(T)(u8)(x >> 8)", "(T)(u8)(x >> 16)", "(T)((u64)x << 32 | y)", "(T)(i64)((u64)x << 32 | y)"),
)
_PREDICATES = (
    *(f"a {relation} b" for relation in ("==", "!=", "<", "<=", ">", ">=")),
    *(f"!(a {relation} b)" for relation in ("<", "<=", ">", ">=")),
    *(
        f"{no}__builtin_{test}(a, b)"
        for no in ("", "!")
        for test in ("isunordered", "islessgreater")
    ),
    *(f"__builtin_isfpclass(a, {mask})" for mask in (0x1, 0x2, 0x90, 0x108, 0x204, 0x155, 0x2AA)),
    *("magnitude(a) < -b", "a > T(255)"),
)
_PACKED = ("a.yx + b.xx", "a.yy * -b", "fused(a.xx, b.yx, c.yy)", "T{a.y, b.x}", "a * T{2, 3}")
_HALVES = (
    *("T{a.x, E(b.y + c.x)}", "T{E(b.y * c.y), a.y}", "T{E(a.x + b.x), E(a.y * c.x)}"),
    *("T{a.x, fused(a.y, b.y, c.x)}", "T{fused(a.y, b.x, c.y), a.y}", "T{truncated(a.y), b.y}"),
    *("T{a.x, (E)(i16)x}", "T{a.y < b.x ? a.y : c.y, b.y}", "T{a.x, (E)((f32)b.y + (f32)x)}"),
    *(
        "T{a.x, (E)fused<f32>(a.y, b.x, (f32)(i8)x)}",
        "T{(E)fused<f32>(a.y, -b.y, (f32)(i8)x), c.y}",
    ),
)
# On gfx9, LLVM 22 assumes that these clear the other half of their register, though its own
# instruction table and Mesa's say that they keep it. So their checks convert the result to f32,
# which reads only one half.
_TAKEN_TO_CLEAR_HIGH_HALF = (
    "saturated(fused(a, b, c))",
    "min_num(min_num(a, b), c)",
    "max_num(max_num(a, b), c)",
)
_INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")


def _arithmetic():
    for name in _SUFFIXES:
        for code in _ARITHMETIC + _SCALAR:
            widens = name == "f16" and code in _TAKEN_TO_CLEAR_HIGH_HALF
            yield typed(name, code, gives="f32" if widens else "")
        yield from (typed(name, code, gives="u32") for code in _PREDICATES)
        yield Check(name, "with_sign(a, b)", where="b == b")
        yield from (Check(name, "a", gives=other) for other in _SUFFIXES if other != name)
        for integer in _INTEGERS:
            fits = f"truncated((f80)a) == saturating<{integer}>(a)"
            yield Check(name, "a", gives=integer, where=fits)
        # The device libraries count on these two to saturate.
        yield from (Check(name, "a", f"saturating<{to}>(a)", to) for to in ("i32", "u32"))
    yield Check("f32", "a", gives="bf16")
    yield Check("f32x2", "converted<bf16x2>(a)", gives="bf16x2")
    yield Check("f32x2", "converted<f16x2>(a)", gives="f16x2")
    yield Check("bf16", "a * b")


def _vectors():
    for name in ("f16x2", "f32x2"):
        yield from (typed(name, code) for code in _ARITHMETIC + _PACKED)
    yield from (typed("f16x2", code) for code in _HALVES)
    for code in ("fused<f32>(a.x, b.y, c.y)", "fused<f32>(-a.y, as<f32>(x), magnitude(c.x))"):
        yield Check("f16x2", code, gives="f32")
    yield Check("f16x2", "a.y", gives="f32")


def _builtins():
    for name, suffix in _SUFFIXES.items():

        def builtin(call, reference, name=name, suffix=suffix, **options):
            code = "__builtin_amdgcn_" + call.replace("(", f"{suffix}(", 1)
            return Check(name, code, reference, **options)

        yield builtin("fract(a)", "fraction_of(a)", where="is_finite(a)")
        yield builtin("frexp_mant(a)", "mantissa_of(a)")
        yield builtin("frexp_exp(a)", "exponent_of(a)", gives="i32")
        classes = " || ".join(
            f"x >> {bit} & __builtin_isfpclass(a, {1 << bit})" for bit in range(10)
        )
        yield builtin("class(a, x)", classes, gives="u32")
        # The manuals give these 1 ULP, or 2**29 in double precision.
        approximate = {
            "ulps": 2**29 if name == "f64" else 1,
            "where": "!is_denormal(a) && !is_denormal(result)" if name == "f32" else "",
        }
        yield builtin("rcp(a)", "1 / (f80)a", **approximate)
        yield builtin("rsq(a)", "1 / root((f80)a)", **approximate)
        yield builtin("sqrt(a)", "root((f80)a)", **approximate)
        for function in ("sin", "cos") if name != "f64" else ():
            turns = f"__builtin_{function}l(a * 6.283185307179586476925L)"
            where = "magnitude(a) < 256 && magnitude(result) > 0.25"
            yield builtin(f"{function}(a)", turns, where=where, ulps=4, spread="moderate")
    normal = {"where": "!is_denormal(a) && !is_denormal(result)", "ulps": 1}
    yield Check("f32", "__builtin_amdgcn_exp2f(a)", "__builtin_exp2l(a)", **normal)
    yield Check("f32", "__builtin_amdgcn_logf(a)", "__builtin_log2l(a)", **normal)
    for function in ("exp2", "log2"):
        yield Check("f16", f"__builtin_{function}f16(a)", f"__builtin_{function}l(a)", ulps=1)
    ordered = "a == a && b == b && c == c && result != 0"
    yield Check("f32", "__builtin_amdgcn_fmed3f(a, b, c)", "median(a, b, c)", where=ordered)
    median = "__builtin_amdgcn_fmed3h(a, b, c)"
    yield Check("f16", median, "median(a, b, c)", "f32", where=ordered, on=GFX9_UP)
    for name, least, scale in (("i16", -1, 32767), ("u16", 0, 65535)):
        parts = (f"({name})rounded_even(clamped<f80>({x}, {least}, 1) * {scale})" for x in "ab")
        code, reference = f"__builtin_amdgcn_cvt_pknorm_{name}(a, b)", ", ".join(parts)
        yield Check("f32", code, f"{name}x2{{{reference}}}", f"{name}x2", spread="moderate")
    halves = "f16x2{half_toward_zero(a), half_toward_zero(b)}"
    yield Check("f32", "as<f16x2>(bits(__builtin_amdgcn_cvt_pkrtz(a, b)))", halves, "f16x2")


def _dot_products():
    """Yield checks of dot products, with operands for which every sum is exact."""
    total = "(f32)a.x * (f32)b.x + (f32)a.y * (f32)b.y"
    dots = CDNA | GFX11_UP | {"gfx906", "gfx1030"}
    shorts = "as<i16x2>(bits(a)), as<i16x2>(bits(b))"
    for name, call, gives, on in (
        ("f16x2", "fdot2(a, b, (f32)c.x, false)", "f32", dots),
        ("f16x2", "fdot2_f16_f16(a, b, c.x)", "f16", GFX11_UP),
        ("bf16x2", f"fdot2_bf16_bf16({shorts}, bits(c.x))", "bf16", GFX11_UP),
        ("bf16x2", f"fdot2_f32_bf16({shorts}, (f32)c.x, false)", "f32", GFX12 | {"gfx950"}),
    ):
        code, reference = f"__builtin_amdgcn_{call}", f"{total} + (f32)c.x"
        if gives == "bf16":
            # The sum is exact in single precision, so it is rounded once.
            code = f"as<bf16>({code})"
        yield Check(name, code, reference, gives, where="result != 0", on=on, spread="exact")


def programs():
    yield Program("floats", in_both_units("floats", list(_arithmetic())))
    special = [*_vectors(), *_dot_products()]
    builtins = in_both_units("builtins", list(_builtins()))
    yield Program("packed-floats-and-builtins", kernels("packed", special) + builtins)
    division = [
        typed(name, code) for name in _SUFFIXES for code in ("a / b", "T(1) / a", "root(a)")
    ]
    yield Program("division", kernels("division", division, items=16384))
