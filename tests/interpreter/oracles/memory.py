"""Loads, stores and atomics of each size, in each address space."""

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.machines import CDNA3_UP, GFX12
from tests.interpreter.oracles.model import GROUP_SIZE, Program

_LDS = f"SHARED u8 lds[{GROUP_SIZE} * 64];"
_PRIVATE = "alignas(16) u8 own[128];"
# Statements that point `p` at 64 bytes of the work-item's own.
_SPACES = {
    "global": "u8 *p = work + item * 64;",
    "lds": f"{_LDS} u8 *p = lds + local_id() * 64;",
    "private": f"{_PRIVATE} u8 *p = own + (divergent(x_word) & 64);",
    "flat": f"""{_LDS} {_PRIVATE}
        u8 *p = divergent(item % 3 == 0 ? own : item % 3 == 1 ? lds + local_id() * 64
                                                            : work + item * 64);""",
}
_FILL = "*(u32x4 *)p = u32x4{x, y, z, x ^ y}; *(u32x4 *)(p + 16) = u32x4{~z, ~x, ~y, 7};"
_LOADS = (
    *(f"load<{name}>(p + 6)" for name in ("u8", "i8", "u16", "i16")),
    *("load<u32>(p + (z & 12))", "load<u64>(p + 8)", "load<u32>(p) - load<u32>(p + 20)"),
    "load<u64>(p) - load<u64>(p + 24)",
    "({ u32x3 v = load<u32x3>(p + 16); v.x + 3 * v.y + 5 * v.z; })",
    "({ u32x4 v = load<u32x4>(p + (z & 16)); v.x + 3 * v.y + 5 * v.z + 7 * v.w; })",
    *(
        f"({{ i16x2 v = as<i16x2>(y); v.{half} = load<{name}>(p + 2); bits(v); }})"
        for name in ("u8", "i8", "i16")
        for half in "xy"
    ),
)
_STORES = (
    *("p[9] = z", "p[10] = z >> 16", "*(u16 *)(p + 10) = z", "*(u16 *)(p + 8) = z >> 16"),
    *("*(u32 *)(p + 12) = z", "*(u64 *)(p + 8) = a", "*(u32 *)(p + 8) = y, *(u32 *)(p + 28) = x"),
    "*(u64 *)(p + 8) = a, *(u64 *)(p + 24) = b",
    "({ u32 *q = (u32 *)__builtin_assume_aligned(p, 16); q[0] = z, q[1] = x, q[2] = y; })",
)
_SCOPE = "__ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE"
_FETCHES = ("add", "sub", "and", "or", "xor", "min", "max")


def _accesses():
    for code in _LOADS:
        yield Check("u64", f"({{ {_FILL} forget_memory(); (u64)({code}); }})")
    for code in _STORES:
        after = "load<u64>(p) + 3 * load<u64>(p + 8) + 5 * load<u64>(p + 24)"
        yield Check("u64", f"({{ {_FILL} forget_memory(); {code}; forget_memory(); {after}; }})")


def _atomic(name, operation, reference="", **options):
    """Check what an operation on `*q` returns, and what it leaves when its result is unused."""
    start = f"{name} *q = ({name} *)(p + 8); *q = a; forget_memory();"
    code = f"EITHER(({operation}), ({reference}))" if reference else operation
    yield Check(
        name, f"({{ {start} {name} old = {code}; forget_memory(); old - *q - *q; }})", **options
    )
    yield Check(name, f"({{ {start} {code}; forget_memory(); *q; }})", **options)


def _atomics():
    for name in ("u32", "u64"):
        for fetch in _FETCHES:
            yield from _atomic(name, f"__scoped_atomic_fetch_{fetch}(q, b, {_SCOPE})")
        yield from _atomic(name, f"__scoped_atomic_exchange_n(q, b, {_SCOPE})")
        swap = f"__scoped_atomic_compare_exchange_n(q, &b, c, false, __ATOMIC_RELAXED, {_SCOPE})"
        yield from _atomic(name, f"({swap}, b)")
        for step, after in (("inc", "a >= b ? 0 : a + 1"), ("dec", "a == 0 || a > b ? b : a - 1")):
            pointer = "(unsigned long *)q" if name == "u64" else "q"
            arguments = f'{pointer}, b, __ATOMIC_RELAXED, "agent"'
            code = f"__builtin_amdgcn_atomic_{step}{name[1:]}({arguments})"
            yield from _atomic(name, code, f"*q = {after}, a")
    for name in ("i32", "i64"):
        for fetch in ("min", "max"):
            yield from _atomic(name, f"__scoped_atomic_fetch_{fetch}(q, b, {_SCOPE})")
    for name in ("f32", "f64"):
        for fetch in ("add", "min", "max"):
            code = f"__scoped_atomic_fetch_{fetch}(q, b, {_SCOPE})"
            yield from _atomic(name, code, spread="moderate")


def _packed_atomics():
    for name in ("f16x2", "bf16x2"):
        pointer, value = ("(i16x2 *)q", "as<i16x2>(bits(b))") if name == "bf16x2" else ("q", "b")
        call = f"__builtin_amdgcn_flat_atomic_fadd_v2{name[:-2]}({pointer}, {value})"
        add = f"__builtin_bit_cast({name}, {call})"
        yield from _atomic(name, add, "*q = a + b, a", spread="exact", on=CDNA3_UP | GFX12)


def _scalar_loads():
    for name in ("u8", "i8", "u16", "i16", "u32"):
        yield Check("u64", f"load<{name}>((const u8 *)in + (x & 28) + 4)")
    for count in (2, 3, 4, 8, 16):
        total = " + ".join(f"{2 * index + 1} * v[{index}]" for index in range(count))
        address = "inputs + (x & 7) * 8"
        yield Check("u64", f"({{ auto v = load<Vector<u32, {count}>>({address}); {total}; }})")


def _strided_lds():
    """Yield checks of the stride64 forms, which two accesses 64n elements apart compile to."""
    for name in ("u32", "u64"):
        code = f"""({{
            SHARED {name} rows[{5 * GROUP_SIZE}]; {name} *p = rows + local_id();
            p[0] = a; p[{4 * GROUP_SIZE}] = b; forget_memory(); p[{4 * GROUP_SIZE}] - p[0];
        }})"""
        yield Check(name, code)


def programs():
    accesses, atomics = (), ()
    for space, pointer in _SPACES.items():
        accesses += kernels(f"{space}_accesses", _accesses(), before=pointer, items=256)
        if space != "private":
            # An atomic on private memory is no atomic, and needs no instruction of its own.
            pointer = pointer.replace("item % 3 == 0 ? own : ", "")
            atomics += kernels(
                f"{space}_atomics", [*_atomics(), *_packed_atomics()], before=pointer, items=256
            )
    scalar = kernels("scalar_loads", _scalar_loads(), uniform=True, items=64)
    yield Program("accesses", accesses + scalar + kernels("strided", _strided_lds()))
    yield Program("atomics", atomics, options=("-munsafe-fp-atomics",))
