"""Instructions and modifiers that hand-written kernels use, but that the compiler seldom chooses.

These oracles are the weakest: each reference is a second reading of AMD's manuals.
"""

import re

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.machines import (
    ALL,
    CDNA2_UP,
    GCN,
    GFX9,
    GFX9_UP,
    GFX10,
    GFX11,
    GFX11_UP,
    GFX12,
    RDNA,
)
from tests.interpreter.oracles.model import Program

_SDWA = GCN | GFX10
_SHIFTED_SUMS = [(f"s_lshl{count}_add_u32", f"((u64)a << {count}) + b") for count in (1, 2, 3, 4)]


def instruction(unit, type_name, text, reference, **options):
    """Return a check of inline assembly, whose result is {r} and whose operands are {a} to {z}."""
    operands = sorted(set(re.findall(r"\{([abcxyz])\}", text))) or ["x"]
    numbers = {name: f"%{number}" for number, name in enumerate(["r", *operands])}
    constraint = unit[0].lower()
    inputs = ", ".join(f'"{constraint}"(in_register({name}))' for name in operands)
    lines = text.format(**numbers).replace("; ", r"\n")
    code = f'{unit}({options.get("gives", type_name)}, "{lines}", {inputs})'
    return Check(type_name, code, reference, **options)


def _vector(*arguments, **options):
    return instruction("VECTOR", *arguments, **options)


def _scalar(*arguments, **options):
    return instruction("SCALAR", *arguments, **options)


def _with_scc(name, text, value, scc="", **options):
    """Yield checks of an instruction's result and of its SCC, by default `result != 0`."""
    gives = options.setdefault("gives", name)
    yield _scalar(name, text, value, **options)
    select = f"s_cselect_b{gives[1:]} {{r}}, 1, 0"
    yield _scalar(name, f"{text}; {select}", scc or f"({gives})({value}) != 0", **options)


def _scalar_logic(width):
    name = f"u{width}"
    for operation, value in {
        "and": "a & b",
        "or": "a | b",
        "xor": "a ^ b",
        "andn2": "a & ~b",
        "orn2": "a | ~b",
        "nand": "~(a & b)",
        "nor": "~(a | b)",
        "xnor": "~(a ^ b)",
    }.items():
        yield from _with_scc(name, f"s_{operation}_b{width} {{r}}, {{a}}, {{b}}", value)
    size = f"min<u32>(x >> 16 & 127, {width} - x % {width})"
    within = f"(x >> 16 & 127) + x % {width} < {width}"
    for operation, value, where in (
        (f"lshl_b{width}", "shl(a, x)", ""),
        (f"lshr_b{width}", "shr(a, x)", ""),
        (f"ashr_i{width}", f"shr((i{width})a, x)", ""),
        (f"bfe_u{width}", f"{size} ? field(shr(a, x), {size}, 0, false) : 0", within),
        (f"bfe_i{width}", f"{size} ? field(shr(a, x), {size}, 0, true) : 0", within),
    ):
        yield from _with_scc(name, f"s_{operation} {{r}}, {{a}}, {{x}}", value, where=where)
    yield from _with_scc(name, f"s_not_b{width} {{r}}, {{a}}", "~a")
    for bit, counted in enumerate(("~a", "a")):
        count = f"s_bcnt{bit}_i32_b{width} {{r}}, {{a}}"
        yield from _with_scc(name, count, f"ones({counted})", gives="u32")
        first = f"s_ff{bit}_i32_b{width} {{r}}, {{a}}"
        on = ALL if bit else GCN | GFX10
        yield _scalar(name, first, f"trailing_zeros({counted}, -1)", gives="u32", on=on)
        text = f"s_mov_b{width} {{r}}, {{a}}; s_bitset{bit}_b{width} {{r}}, {{x}}"
        yield _scalar(name, text, f"a & ~shl<{name}>(1, x) | shl<{name}>({bit}, x)")
        text = f"s_bitcmp{bit}_b{width} {{a}}, {{x}}; s_cselect_b{width} {{r}}, 1, 0"
        yield _scalar(name, text, f"(shr(a, x) & 1) == {bit}")
    leading = f"leading_zeros((i{width})a < 0 ? ~a : a, -1)"
    suffix = "_i64" if width == 64 else ""
    yield _scalar(name, f"s_flbit_i32{suffix} {{r}}, {{a}}", leading, gives="u32")
    mask = f"shl<{name}>(shl<{name}>(1, x) - 1, y)"
    yield _scalar(name, f"s_bfm_b{width} {{r}}, {{x}}, {{y}}", mask)
    moves = f"s_mov_b{width} {{r}}, {{a}}; s_cmp_lt_u32 {{x}}, {{y}}; s_cmov_b{width} {{r}}, {{b}}"
    yield _scalar(name, moves, "x < y ? b : a")


def _scalar_arithmetic():
    signed = "(i32)a, (i32)b"
    for operation, value, scc in (
        ("add_u32", "a + b", "add_overflows(a, b)"),
        ("sub_u32", "a - b", "a < b"),
        ("add_i32", "a + b", f"add_overflows({signed})"),
        ("sub_i32", "a - b", f"sub_overflows({signed})"),
        ("min_u32", "min(a, b)", "a < b"),
        ("min_i32", f"min({signed})", "(i32)a < (i32)b"),
        ("absdiff_i32", "magnitude((i32)(a - b))", "a != b"),
    ):
        yield from _with_scc("u32", f"s_{operation} {{r}}, {{a}}, {{b}}", value, scc)
    # The manuals differ on the SCC of a maximum of equal numbers.
    for name in ("u32", "i32"):
        text = f"s_max_{name} {{r}}, {{a}}, {{b}}"
        yield from _with_scc(name, text, "max(a, b)", "a > b", where="a != b")
    for operation, total in (("addc", "(u64)a + b + (x < y)"), ("subb", "(u64)a - b - (x < y)")):
        text = f"s_cmp_lt_u32 {{x}}, {{y}}; s_{operation}_u32 {{r}}, {{a}}, {{b}}"
        yield from _with_scc("u32", text, total, f"({total}) >> 32 != 0")
    for mnemonic, total in _SHIFTED_SUMS:
        text = f"{mnemonic} {{r}}, {{a}}, {{b}}"
        yield from _with_scc("u32", text, total, f"({total}) >> 32 != 0", on=GFX9_UP)
    yield from _with_scc("i32", "s_abs_i32 {r}, {a}", "magnitude(a)")
    text = "s_mov_b32 {r}, {a}; s_addk_i32 {r}, 0x8001"
    yield from _with_scc("i32", text, "a - 32767", "add_overflows(a, -32767)")
    yield _scalar("i32", "s_mov_b32 {r}, {a}; s_mulk_i32 {r}, 0xfff1", "a * -15")
    text = "s_mov_b32 {r}, {a}; s_cmp_eq_i32 {a}, {b}; s_cmovk_i32 {r}, 0x8000"
    yield _scalar("i32", text, "a == b ? -32768 : a")
    yield _scalar("u32", "s_pack_hl_b32_b16 {r}, {a}, {b}", "a >> 16 | b << 16", on=GFX11_UP)
    yield _scalar("u64", "s_mov_b64 {r}, 0x80000001", "0x80000001")
    yield _scalar("u64", "s_mov_b64 {r}, -2.0", "bits(-2.0)")


def _masks(wave):
    """Yield checks of saveexec. Each sets EXEC to `a`, and restores it afterwards."""
    name, exec_, on = f"u{wave}", "exec" if wave == 64 else "exec_lo", ALL if wave == 64 else RDNA
    vcc, move = exec_.replace("exec", "vcc"), f"s_mov_b{wave}"
    for operation, value, has_it in (
        *(("and", "b & a", ALL), ("or", "b | a", ALL), ("xor", "b ^ a", ALL)),
        *(("andn2", "b & ~a", ALL), ("orn2", "b | ~a", ALL), ("nand", "~(b & a)", ALL)),
        *(("nor", "~(b | a)", ALL), ("xnor", "~(b ^ a)", ALL)),
        *(("andn1", "~b & a", GFX9_UP), ("orn1", "~b | a", GFX9_UP)),
    ):
        saving = f"s_{operation}_saveexec_b{wave} {{r}}, {{b}}"
        for then, reference in (
            ("s_nop 0", "a"),
            (f"{move} {{r}}, {exec_}", value),
            (f"s_cselect_b{wave} {{r}}, 1, 0", f"({value}) != 0"),
        ):
            text = f"{move} {vcc}, {exec_}; {move} {exec_}, {{a}}; {saving}; {then}"
            yield _scalar(
                name, f"{text}; {move} {exec_}, {vcc}", reference, on=on & has_it, waves=(wave,)
            )


def _comparisons(wave):
    """Yield checks of v_cmpx. The lanes that pass stay active and write 1, and the rest keep 0."""
    exec_, vcc = ("exec", "vcc") if wave == 64 else ("exec_lo", "vcc_lo")
    tests = {"lt": "a < b", "eq": "a == b", "le": "a <= b", "gt": "a > b", "ge": "a >= b"}
    ordered = {"lg": "a < b || a > b", "o": "a == a && b == b"}
    negated = {f"n{name}": f"!({test})" for name, test in (tests | ordered).items()}
    negated["u"] = negated.pop("no")
    for name in ("i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"):
        relations = tests | (ordered | negated if name[0] == "f" else {"ne": "a != b"})
        for relation, test in relations.items():
            for on, written in ((GCN, f"{vcc}, "), (RDNA, "")):
                if "16" in name:
                    on -= GFX11_UP
                compare = f"v_cmpx_{relation}_{name} {written}{{a}}, {{b}}"
                text = (
                    f"v_mov_b32 {{r}}, 0; {compare}; v_mov_b32 {{r}}, 1; s_mov_b{wave} {exec_}, -1"
                )
                if wave == 64 or not written:
                    yield _vector(name, text, test, gives="u32", on=on, waves=(wave,))


def _sub_dwords():
    fields = {f"BYTE_{index}": (8, index) for index in range(4)}
    fields |= {f"WORD_{index}": (16, index) for index in range(2)}
    for field, (size, index) in fields.items():
        whole = "dst_sel:DWORD dst_unused:UNUSED_PAD"
        text = f"v_xor_b32_sdwa {{r}}, sext({{a}}), {{b}} {whole} src0_sel:{field} src1_sel:{field}"
        value = f"field(a, {size}, {index}, true) ^ field(b, {size}, {index}, false)"
        yield _vector("u32", text, value, on=_SDWA)
        shift = size * index
        for unused, value in {
            "PAD": f"field(a, {size}, 0, false) << {shift}",
            "SEXT": f"field(a, {size}, 0, true) << {shift}",
            "PRESERVE": f"field(a, {size}, 0, false) << {shift} | c & ~({2**size - 1}u << {shift})",
        }.items():
            move = f"v_mov_b32_sdwa {{r}}, {{a}} dst_sel:{field} dst_unused:UNUSED_{unused}"
            yield _vector("u32", f"v_mov_b32 {{r}}, {{c}}; {move} src0_sel:DWORD", value, on=_SDWA)


def _vector_arithmetic():
    yield _vector("f32", "v_subrev_f32 {r}, {a}, {b}", "b - a")
    yield _vector("f32", "v_add_f32 {r}, -|{a}|, {b} clamp", "saturated(b - magnitude(a))")
    yield _vector("u32", "v_bfm_b32 {r}, {a}, {b}", "shl(shl(1u, a) - 1, b)")
    yield _vector("i32", "v_ffbh_i32 {r}, {a}", "leading_zeros(a < 0 ? ~a : a, -1)")
    for name in ("i32", "u32"):
        yield _vector(name, f"v_med3_{name} {{r}}, {{a}}, {{b}}, {{c}}", "median(a, b, c)")
    yield _vector("u32", "v_sad_u32 {r}, {a}, {b}, {c}", "distance(a, b) + c")
    text = "v_mov_b32 {r}, {a}; v_swap_b32 {r}, {b}; v_swap_b32 {r}, {b}; v_xor_b32 {r}, {r}, {b}"
    yield _vector("u32", text, "a ^ b", on=GFX9_UP)
    yield _vector(
        "u32", "v_mov_b32 {r}, {a}; v_writelane_b32 {r}, 7, 21", "lane_id() == 21 ? 7 : a"
    )
    text = "v_mov_b32 {r}, {a}; v_writelane_b32 {r}, 7, 53"
    yield _vector("u32", text, "lane_id() == 53 ? 7 : a", waves=(64,))
    text = "v_mad_u32_u16 {r}, {a}, {b}, {c} op_sel:[1,0,0,0]"
    yield _vector("u32", text, "(a >> 16) * (u16)b + c", on=GFX9 | GFX10)
    text = "v_mov_b32 {r}, {c}; v_fma_f16 {r}, {a}, {b}, {c} op_sel:[1,0,1,1]"
    yield _vector("f16x2", text, "f16x2{c.x, fused(a.y, b.x, c.y)}", on=GFX9 | GFX10)
    text = "v_pk_fma_f16 {r}, {a}, {b}, {c} op_sel:[1,0,0] op_sel_hi:[0,0,1] neg_lo:[0,1,0]"
    yield _vector("f16x2", text, "fused(a.yx, f16x2{-b.x, b.x}, c)", on=GFX9_UP)
    yield _vector(
        "f32x2", "v_pk_mov_b32 {r}, {a}, {b} op_sel:[1,0]", "f32x2{a.y, b.x}", on=CDNA2_UP
    )


def _conversions():
    yield _vector(
        "f32", "v_cvt_flr_i32_f32 {r}, {a}", "saturating<i32>(rounded_down(a))", gives="i32"
    )
    nearest = "saturating<i32>(rounded_down((f80)a + 0.5))"
    yield _vector("f32", "v_cvt_rpi_i32_f32 {r}, {a}", nearest, gives="i32")
    product = "a == 0 || b == 0 ? 0 : a * b"
    yield _vector("f32", "v_mul_legacy_f32 {r}, {a}, {b}", product)
    text = "v_mad_i32_i16 {r}, {a}, {b}, {c}"
    yield _vector("i32", text, "(i16)a * (i16)b + c", on=GFX9 | GFX10)
    bytes_ = "u8x4{saturating<u8>(a.x), saturating<u8>(a.y)}"
    text = "v_sat_pk_u8_i16 {r}, {a}; v_and_b32 {r}, 0xffff, {r}"
    yield _vector("i16x2", text, bytes_, gives="u8x4", on=GFX9 | GFX10)
    for name in ("i8", "u8"):
        text = f"v_ashr_pk_{name}_i32 {{r}}, {{a}}, {{b}}, {{c}}; v_and_b32 {{r}}, 0xffff, {{r}}"
        pair = f"{name}x4{{saturating<{name}>(shr(a, c)), saturating<{name}>(shr(b, c))}}"
        yield _vector("i32", text, pair, gives=f"{name}x4", on=frozenset({"gfx950"}))
    for text, value in (
        ("v_cvt_i32_i16 {r}, {a}.h", "(i16)(a >> 16)"),
        ("v_cvt_u32_u16 {r}, {a}.l", "(u16)a"),
        ("v_mov_b32 {r}, {b}; v_not_b16 {r}.h, {a}.l", "~a << 16 | (u16)b"),
    ):
        yield _vector("u32", text, value, on=GFX11)


def _indexed_scalars():
    """Yield checks of s_movrel, in which M0 picks s20 or s21."""
    start = "s_mov_b32 s20, {a}; s_mov_b32 s21, {b}; s_and_b32 m0, {x}, 1; s_nop 0"
    yield _scalar("u32", f"{start}; s_movrels_b32 {{r}}, s20", "x & 1 ? b : a")
    text = f"{start}; s_movreld_b32 s20, {{c}}; s_sub_u32 {{r}}, s20, s21"
    yield _scalar("u32", text, "x & 1 ? a - c : c - b")


def _other_halves():
    """Check a 16-bit result's effect on its register's other half, as LLVM and Mesa list it."""
    for text, value, has_it, keeps in (
        ("v_add_f16 {r}, {a}, {b}", "f16(a.x + b.x)", GCN | GFX10, GFX10),
        ("v_fma_f16 {r}, {a}, {b}, {c}", "fused(a.x, b.x, c.x)", GCN | GFX10, GFX9_UP),
        ("v_mac_f16 {r}, {a}, {b}", "f16(a.x * b.x + c.x)", GCN, GFX9_UP),
    ):
        for on, rest in ((has_it & keeps, "c.y"), (has_it - keeps, "0")):
            reference = f"f16x2{{{value}, {rest}}}"
            yield _vector(
                "f16x2", f"v_mov_b32 {{r}}, {{c}}; {text}", reference, on=on, spread="exact"
            )


def _scaled_results():
    """Yield checks of the output modifier, which needs IEEE mode off and denormals flushed."""
    for modifier, factor in (("mul:2", 2), ("mul:4", 4), ("div:2", 0.5)):
        text = f"v_add_f32 {{r}}, {{a}}, {{b}} {modifier}"
        yield _vector(
            "f32",
            text,
            f"(a + b) * {factor}",
            where="result != 0",
            spread="moderate",
            on=ALL - GFX12,
        )


def programs():
    scalar = [
        *_scalar_logic(32),
        *_scalar_logic(64),
        *_scalar_arithmetic(),
        *_indexed_scalars(),
        *_masks(32),
        *_masks(64),
    ]
    vector = [
        *_comparisons(32),
        *_comparisons(64),
        *_sub_dwords(),
        *_vector_arithmetic(),
        *_other_halves(),
        *_conversions(),
    ]
    made = kernels("scalar", scalar, uniform=True) + kernels("vector", vector, items=256)
    yield Program("assembly", made, depends_on_wave=True)
    options = ("-fgpu-flush-denormals-to-zero", "-fno-honor-nans", "-mno-amdgpu-ieee")
    yield Program("output-modifiers", kernels("scaled", _scaled_results()), options=options)
