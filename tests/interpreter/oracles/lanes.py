"""Moves between lanes. Each reference names the lane that a result comes from."""

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.machines import ALL, CDNA2_UP, GCN, GFX11_UP, GFX12, RDNA
from tests.interpreter.oracles.model import Program

_BEFORE = "const u32 lane = lane_id();"
_ACTIVE = "(z & 3) != 0"
# Each DPP control, with the source lane and whether there is one, and the processors that have it.
_CONTROLS = (
    (0x1B, "lane ^ 3", "true", ALL),
    (0x61, "(lane & ~3) + (0x61 >> 2 * (lane & 3) & 3)", "true", ALL),
    (0x101, "lane + 1", "lane % 16 < 15", ALL),
    (0x10B, "lane + 11", "lane % 16 < 5", ALL),
    (0x113, "lane - 3", "lane % 16 >= 3", ALL),
    (0x125, "(lane & ~15) + (lane - 5) % 16", "true", ALL),
    (0x140, "lane ^ 15", "true", ALL),
    (0x141, "lane ^ 7", "true", ALL),
    (0x130, "lane + 1", "lane < 63", GCN),
    (0x134, "lane + 1", "true", GCN),
    (0x138, "lane - 1", "lane > 0", GCN),
    (0x13C, "lane - 1", "true", GCN),
    (0x156, "(lane & ~15) + 6", "true", RDNA | CDNA2_UP),
    (0x169, "lane ^ 9", "true", RDNA),
)


def _dpp(control, source, exists, *, rows=15, banks=15, zero=False, active="true", old="y"):
    """Return the code and the reference of a DPP move of `x`."""
    code = f"(u32)__builtin_amdgcn_update_dpp({old}, x, {control}, {rows}, {banks}, {int(zero)})"
    reference = f"""({{
        u32 moved = shuffled(x, {source}), source_active = shuffled({active}, {source});
        bool written = {rows} >> lane / 16 & {banks} >> lane / 4 % 4 & 1;
        !written ? {old} : ({exists}) && source_active ? moved : {"0" if zero else old};
    }})"""
    return code, reference


def _data_parallel():
    for *control, on in _CONTROLS:
        for options in ({}, {"zero": True}, {"rows": 0b1001, "banks": 0b0111, "zero": True}):
            yield Check("u32", *_dpp(*control, **options), on=on)
        for zero in (False, True):
            yield _when_active(*_dpp(*control, zero=zero, active=_ACTIVE), on=on)
        # The compiler folds these moves into the instructions that use them.
        code, reference = _dpp(*control, zero=True, old="0u")
        yield Check("u32", f"{code} - y", f"{reference} - y", on=on)
        yield Check("f32", f"a * -as<f32>({code})", f"a * -as<f32>({reference})", on=on)
        code, reference = _dpp(*control, old="0u", banks=0b1101)
        yield Check("u32", f"{code} + y", f"{reference} + y", on=on)
    yield Check("u32", *_dpp(0x142, "(lane & ~15) - 1", "true", rows=0b1010), on=GCN)
    yield Check("u32", *_dpp(0x143, "31", "true", rows=0b1100), on=GCN)
    both = "shuffled(a, lane & ~15 | 3) | (u64)shuffled(a >> 32, lane & ~15 | 3) << 32"
    code = "__builtin_amdgcn_update_dpp(b, a, 0x153, 15, 15, false)"
    yield Check("u64", code, both, on=RDNA | CDNA2_UP)
    selectors = 0o31750264
    source = f"(lane & ~7) + ({selectors} >> 3 * (lane & 7) & 7)"
    code = f"__builtin_amdgcn_mov_dpp8(x, {selectors})"
    yield Check("u32", code, f"shuffled(x, {source})", on=RDNA)


def _when_active(code, reference, **options):
    """Check code with 3 lanes in 4 active. The host runs all lanes, as they exchange values."""
    on_host = f"({{ u32 all = {reference}; {_ACTIVE} ? all : 99; }})"
    return Check("u32", f"{_ACTIVE} ? {code} : 99", on_host, **options)


def _permutations():
    def move(call, source, **options):
        return Check("u32", f"__builtin_amdgcn_{call}", f"shuffled(x, {source})", **options)

    # In a wave of 64, RDNA permutes each half on its own.
    in_half = "(lane & 32 | y & 31)"
    yield move(f"ds_bpermute(4 * {in_half}, x)", in_half)
    yield move("ds_bpermute(4 * (y & 63), x)", "y", on=GCN | GFX12)
    yield move("ds_bpermute(4 * (y & 63), x)", "y", on=RDNA, waves=(32,))
    yield move("ds_bpermute(4 * (lane & 32 | lane & 15) + 8, x)", "(lane & 47) + 2")
    yield move("ds_permute(4 * (lane & 32 | lane + 5 & 31), x)", "lane & 32 | lane - 5 & 31")
    yield _when_active(
        f"(u32)__builtin_amdgcn_ds_bpermute(4 * {in_half}, x)",
        f"shuffled({_ACTIVE} ? x : 0, {in_half})",
    )
    yield move("ds_swizzle(x, 0x80b1)", "lane ^ 1")
    yield move("ds_swizzle(x, 0x801b)", "lane ^ 3")
    for keep, add, flip in ((31, 0, 16), (24, 3, 0), (15, 2, 21)):
        pattern = keep | add << 5 | flip << 10
        yield move(f"ds_swizzle(x, {pattern})", f"lane & 32 | (lane & {keep} | {add}) ^ {flip}")
    selected = "(0x3c5a96e10f2d4b78 >> 4 * (lane & 15) & 15)"
    for name, row in (("permlane16", "(lane & ~15)"), ("permlanex16", "(lane & ~15 ^ 16)")):
        yield move(f"{name}(y, x, 0x0f2d4b78, 0x3c5a96e1, 0, 0)", f"{row} + {selected}", on=RDNA)
        yield move(f"{name}_var(z, x, y & 15, 0, 0)", f"{row} + (y & 15)", on=GFX12)
    yield move("permlane64(x)", "lane ^ 32", on=GFX11_UP, waves=(64,))
    for size in (16, 32):
        swap, on = f"__builtin_amdgcn_permlane{size}_swap(x, y, 0, 0)", frozenset({"gfx950"})
        others = f"u32 to_x = shuffled(y, lane ^ {size}), to_y = shuffled(x, lane ^ {size});"
        swapped = f"({{ {others} lane & {size} ? u32x2{{to_x, y}} : u32x2{{x, to_y}}; }})"
        yield Check("u32", swap, swapped, "u32x2", on=on)
    yield move("readfirstlane(x)", "0")
    yield move("readlane(x, 19)", "19")
    yield move("readlane(x, WAVE - 2)", "WAVE - 2")
    yield move("readlane(x, __builtin_amdgcn_readfirstlane(y) % WAVE)", "shuffled(y, 0)")
    first = f"shuffled(x, trailing_zeros(ballot({_ACTIVE}), 0))"
    yield _when_active("(u32)__builtin_amdgcn_readfirstlane(x)", first)


def _votes():
    yield Check("u32", "lane")
    yield Check("u32", "ballot(x < y)", gives="u64")
    yield Check("f32", "ballot(a < b)", gives="u64")
    yield Check("u32", "ones(ballot(x & 1)) + trailing_zeros(ballot(x == y), 77)")
    yield _when_active("(u32)ones(ballot(x < y))", f"ones(ballot({_ACTIVE} && x < y))")
    yield _when_active("(u32)ones(__builtin_amdgcn_read_exec())", f"ones(ballot({_ACTIVE}))")
    below = "ones((u64)y << 32 & (1ull << lane) - 1 | x & (1ull << lane) - 1) + z"
    yield Check("u32", "__builtin_amdgcn_mbcnt_hi(y, __builtin_amdgcn_mbcnt_lo(x, z))", below)


def _reductions():
    """Yield checks of wave reductions, which compile to DPP, swizzles and permutes."""
    folds = {"add": ("a + b", "0u"), "max": ("max(a, b)", "0u"), "xor": ("a ^ b", "0u")}
    for name, (fold, start) in folds.items():

        def reference(value, count, fold=fold, start=start):
            return f"folded<u32>({value}, {count}, {start}, [](u32 a, u32 b) {{ return {fold}; }})"

        yield Check("u32", f"__ockl_wfred_{name}_u32(x)", reference("x", "WAVE"))
        yield Check("u32", f"__ockl_wfscan_{name}_u32(x, true)", reference("x", "lane + 1"))
        yield Check("u32", f"__ockl_wfscan_{name}_u32(x, false)", reference("x", "lane"))
        builtin = f"__builtin_amdgcn_wave_reduce_{name}_{'b' if name == 'xor' else 'u'}32(x, 0)"
        yield _when_active(builtin, reference(f"{_ACTIVE} ? x : 0", "WAVE"))


def programs():
    checks = [*_data_parallel(), *_permutations(), *_votes()]
    yield Program("lanes", kernels("lanes", checks, before=_BEFORE), depends_on_wave=True)
    declarations = "\n".join(
        f'extern "C" u32 __ockl_wfred_{name}_u32(u32), __ockl_wfscan_{name}_u32(u32, bool);'
        for name in ("add", "max", "xor")
    )
    made = kernels("reductions", _reductions(), before=_BEFORE, functions=declarations)
    yield Program("reductions", made, device_libraries=True, depends_on_wave=True)
