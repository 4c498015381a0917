"""Integer arithmetic, written so that the compiler chooses many different instructions."""

from tests.interpreter.oracles.checks import Check, in_both_units, kernels, typed
from tests.interpreter.oracles.machines import CDNA, GFX11_UP
from tests.interpreter.oracles.model import Program

_RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_OF_ANY_SIGN = (
    *("a + b", "a - b", "a * b", "a * b + c", "-a", "~a", "a + 1234", "77 - a", "a * 1000"),
    *("a & b", "a | b", "a ^ b", "a & ~b", "a | ~b", "~(a & b)", "~(a | b)", "~(a ^ b)"),
    *("a + b + c", "a | b | c", "a ^ b ^ c", "(a & b) | c", "(a ^ b) + c", "(a & b) | (~a & c)"),
    *("shl(a, b)", "shl(a, b) + c", "shl(a, b) | c", "shl<T>(a + b, c)", "rotated(a, b)"),
    *(f"(a << {count}) + b" for count in (1, 2, 3, 4)),
    *("ones(a)", "ones(a) + b", "ones<T>(~a)", "reversed(a)", "x & 1 ? a : b"),
    *("trailing_zeros(a, -1)", "leading_zeros(a, width<T>)"),
    *("trailing_zeros<T>(~a, -1)", "a | shl<T>(1, b)", "a & ~shl<T>(1, b)"),
    *("a & shl<T>(1, b) ? b : c", "a & 32 ? b : c", "a & 64 ? 5 : c", "a & b ? b : c"),
    *("a + b + (x < y)", "a - b - (x < y)", "shl<T>(shl<T>(1, a) - 1, b)"),
)
_OF_EACH_SIGN = (
    *("shr(a, b)", "a >> 3", "a / divisor(b)", "a % divisor(b)", "a / 7", "distance(a, b)"),
    *("min(a, b)", "max(a, b)", "min(min(a, b), c)", "max(max(a, b), c)", "median(a, b, c)"),
    *("min(max(a, b), c)", "max(min(a, b), c)", "clamped<T>(a, 3, 60)", "distance(a, b) + c"),
    *("add_sat(a, b)", "sub_sat(a, b)", "add_overflows(a, b)", "sub_overflows(a, b)"),
    "mul_overflows(a, b)",
    *(f"a {relation} b" for relation in _RELATIONS),
    *(f"a {relation} 127 ? b : c" for relation in _RELATIONS),
)
_WORDS = (
    *("(u64)x * y >> 32", "(i64)(i32)x * (i32)y >> 32", "u24(x) * u24(y)", "i24(x) * i24(y)"),
    *("u24(x) * u24(y) + z", "i24(x) * i24(y) + z", "(u64)u24(x) * u24(y) >> 32"),
    *("(i64)i24(x) * i24(y) >> 32", "(u32)(u16)x * (u16)y + z", "(i16)x * (i16)y + z"),
    *("(i8)x", "(i16)x", "(i8)(x >> 8)", "x >> 5 & 0x7ff", "(i32)(x << 7) >> 19"),
    *("shr(x, y) & (shl(1u, z) - 1)", "((u64)x << 32 | y) >> (z & 31)", "x << 8 | y >> 24"),
    *("__builtin_bswap32(x)", "__builtin_bswap16(x)", "__builtin_clrsb(x)", "magnitude((i32)x)"),
    *("magnitude((i32)(x - y))", "magnitude((i16)x)", "0x80000000 + x", "x ^ 0x3e22f983"),
    *("(x & 0xffff) | y << 16", "(x & 0xffff) | (y & 0xffff0000)", "x >> 16 | y << 16"),
    *("x >> 16 | (y & 0xffff0000)", "(x & 0xff00ff00) | (y >> 8 & 0xff00ff)"),
    *("(x >> 16) + (u8)(y >> 8)", "(i16)x + (i8)(y >> 16)", "(u8)(x >> 24) * (u16)y"),
    *("(u8)(x >> 8) < (u8)y ? x : z", "(u16)(x + y) << 16 | (u16)z", "(u8)(x ^ y) << 8"),
    *("x < y && y < z", "x < y || y < z", "(x < y) != (y < z)", "(x < y) == (y < z)"),
    *(f"x {relation} 40000u ? y : z" for relation in _RELATIONS),
    *(f"(i32)x {relation} -256 ? y : z" for relation in _RELATIONS),
)
_PAIRS = (
    *("(u64)x * y + a", "(i64)(i32)x * (i32)y + a", "(i64)(i32)x * (i32)y", "(u64)x * y"),
    *("(unsigned __int128)a * b >> 64", "(__int128)(i64)a * (i64)b >> 64", "magnitude((i64)a)"),
    *("(((unsigned __int128)a << 64 | b) + ((unsigned __int128)c << 64 | a)) >> 64",),
    *("(((unsigned __int128)a << 64 | b) - ((unsigned __int128)c << 64 | a)) >> 64",),
    *("(i64)(i8)a", "(i64)(i16)a", "(i64)(a << 9) >> 21", "a >> 13 & 0xffffffffff"),
    *("__builtin_bswap64(a)", "a + 0x123456789abcdef", "a & 0xffffffff80000000", "a + -17"),
    *("a == 0x80000000 ? b : c", "(i64)a < -65536 ? b : c", "a ^ 0x4000000000000000"),
)
_PACKED = (
    *("a + b", "a - b", "a * b", "a * b + c", "a << (b & 15)", "a >> (b & 15)", "a >> 3", "a + 5"),
    *("__builtin_elementwise_min(a, b)", "__builtin_elementwise_max(a, b)", "a.yx + b.xx"),
    *("add_sat(a, b)", "sub_sat(a, b)", "a.yy * b + c.yx", "a - T{1, 300}", "a < b ? a : c"),
    *("T{a.x, E(b.y + c.x)}", "T{E(b.y * c.y), a.y}", "T{min(a.y, b.x), max(a.x, b.y)}"),
)
_BYTES = ("a + b", "a * b", "a.wzyx", "a >> (b & 7)", "T{a.x, b.z, a.w, c.y}", "sub_sat(a, b)")
_DOTS = CDNA | {"gfx906", "gfx1030"}


def _operators():
    for width in (8, 16, 32, 64):
        yield from (typed(f"u{width}", code) for code in _OF_ANY_SIGN + _OF_EACH_SIGN)
        yield from (typed(f"i{width}", code) for code in _OF_EACH_SIGN)
    # For narrower types, LLVM 22 compiles this to count the zeros of the whole register.
    yield from (Check(name, "leading_zeros(a, -1)") for name in ("u32", "u64"))
    yield from (Check("u32", code) for code in _WORDS)
    yield from (Check("u64", code) for code in _PAIRS)


def _vectors():
    yield from (typed(name, code) for name in ("i16x2", "u16x2") for code in _PACKED)
    yield from (typed(name, code) for name in ("i8x4", "u8x4") for code in _BYTES)


def _indexed():
    """A vector with a variable index stays in registers."""
    start = "Vector<u32, 16> v = {a, b, c, x, y, 5, ~a, ~b, ~c, ~x, ~y, 6, -a, -b, -c, 7};"
    for index in ("z", "group_id()"):
        yield Check("u32", f"({{ {start} v[{index} & 15]; }})")
        yield Check("u32", f"({{ {start} v[{index} & 15] = 9; v[0] - v[3] + v[x >> 28]; }})")


def _builtins():
    for name, reference in {
        "alignbit(x, y, z)": "((u64)x << 32 | y) >> (z & 31)",
        "alignbyte(x, y, z & 3)": "((u64)x << 32 | y) >> 8 * (z & 3)",
        "ubfe(x, y, z)": "shr(x, y) & (shl(1u, z) - 1)",
        "sbfe(x, y, z)": "z & 31 ? field(shr((i32)x, y), z & 31, 0, true) : 0",
        "perm(x, y, z & 0x0f0f0f0f)": "permuted_bytes(x, y, z & 0x0f0f0f0f)",
        "perm(x, y, z)": "permuted_bytes(x, y, z)",
        "lerp(x, y, z)": "bits(converted<u8x4>((widened(x) + widened(y) + (widened(z) & 1)) >> 1))",
        "sad_u8(x, y, z)": "sum_of_distances(x, y, 8) + z",
        "sad_hi_u8(x, y, z)": "(sum_of_distances(x, y, 8) << 16) + z",
        "sad_u16(x, y, z)": "sum_of_distances(x, y, 16) + z",
        "msad_u8(x, y, z)": "sum_of_distances(x, y, 8, true) + z",
    }.items():
        yield Check("u32", f"__builtin_amdgcn_{name}", reference)
    for name, reference, gives in (
        ("cvt_pk_u16(x, y)", "u16x2{saturating<u16>(x), saturating<u16>(y)}", "u16x2"),
        ("cvt_pk_i16(x, y)", "i16x2{saturating<i16>((i32)x), saturating<i16>((i32)y)}", "i16x2"),
    ):
        yield Check("u32", f"__builtin_amdgcn_{name}", reference, gives)


def _dot_products():
    for clamp in ("false", "true"):
        yield _dot("sdot2(as<i16x2>(x), as<i16x2>(y)", 16, (1, 1), clamp, _DOTS)
        yield _dot("udot2(as<u16x2>(x), as<u16x2>(y)", 16, (0, 0), clamp, _DOTS)
        for size in (4, 8):
            yield _dot(f"sdot{32 // size}(x, y", size, (1, 1), clamp, _DOTS)
            yield _dot(f"udot{32 // size}(x, y", size, (0, 0), clamp, _DOTS | GFX11_UP)
            for signs in ((0, 1), (1, 0), (1, 1)):
                call = f"sudot{32 // size}({signs[0]}, x, {signs[1]}, y"
                yield _dot(call, size, signs, clamp, GFX11_UP)


def _dot(call, size, signs, clamp, on):
    gives = "i32" if any(signs) else "u32"
    total = f"dot(x, {signs[0]}, y, {signs[1]}, {size}) + ({gives})z"
    reference = f"saturating<{gives}>({total})" if clamp == "true" else total
    return Check("u32", f"__builtin_amdgcn_{call}, z, {clamp})", reference, gives, on=on)


def programs():
    yield Program("integers", in_both_units("integers", list(_operators())))
    special = [*_vectors(), *_builtins(), *_dot_products()]
    yield Program("packed-integers", kernels("packed_integers", special))
    yield Program("indexed-registers", in_both_units("indexed", list(_indexed())))
