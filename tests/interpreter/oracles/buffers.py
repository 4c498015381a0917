"""Accesses through a buffer resource. Past its end, a load gives 0 and a store does nothing."""

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.model import GROUP_SIZE, Program

# Each work-item owns 64 bytes. The resource ends inside those of the second-to-last one.
_SIZE = 64 * GROUP_SIZE - 104
_BEFORE = f"""
    u8 *base = work + group_id() * {64 * GROUP_SIZE}, *p = base + local_id() * 64;
    const u32 offset = local_id() * 64;
    auto inside = [=](u32 at) {{ return offset + at < {_SIZE}; }};
    EITHER(auto resource = raw_buffer(base, {_SIZE}), );
"""
_FILL = "*(u32x4 *)(p + 16) = u32x4{x, y, z, ~x}; barrier();"
_AFTER = "barrier(); load<u64>(p + 16) + 3 * load<u64>(p + 24)"
_TYPES = {8: "u8", 16: "u16", 32: "u32", 64: "u32x2", 96: "u32x3", 128: "u32x4"}


def _words(width):
    every_word = f"for (int word = 0; word < {width // 32}; word++)"
    total = f"u64 sum = 0; {every_word} sum = sum * 0x10001 + v[word]; sum;"
    access, place = "resource, offset + 16, 0, 0", "((u32 *)(p + 16))[word]"
    loaded = f"u32x4 v; {every_word} v[word] = inside(16 + 4 * word) ? {place} : 0;"
    yield Check(
        "u64",
        f"({{ {_FILL} auto v = __builtin_amdgcn_raw_buffer_load_b{width}({access}); {total} }})",
        f"({{ {_FILL} {loaded} {total} }})",
    )
    start = f"{_FILL} u32x4 v = {{~z, ~y, 5, x + 1}};"
    store = f"__builtin_amdgcn_raw_buffer_store_b{width}(v.{'xyzw'[: width // 32]}, {access});"
    yield Check(
        "u64",
        f"({{ {start} {store} {_AFTER}; }})",
        f"({{ {start} {every_word} if (inside(16 + 4 * word)) {place} = v[word]; {_AFTER}; }})",
    )


def _scalars(width):
    name, access = _TYPES[width], "resource, offset + 20, 0, 0"
    load = f"__builtin_amdgcn_raw_buffer_load_b{width}({access})"
    loaded = f"({name})(inside(20) ? load<{name}>(p + 20) : 0)"
    for use in ("{}", f"(i{width}){{}}"):
        yield Check("u32", *(f"({{ {_FILL} {use.format(value)}; }})" for value in (load, loaded)))
    store = f"__builtin_amdgcn_raw_buffer_store_b{width}(~z, {access})"
    stored = f"if (inside(20)) *({name} *)(p + 20) = ~z"
    yield Check("u64", *(f"({{ {_FILL} {code}; {_AFTER}; }})" for code in (store, stored)))


def _others():
    load = "__builtin_amdgcn_raw_buffer_load_b32(resource, offset + 4, uniform(16), 0)"
    yield Check("u32", f"({{ {_FILL} {load}; }})", f"({{ {_FILL} y; }})", where="inside(20)")
    # The register is negative in the first lane, and the instruction's offset brings it back.
    before = 'u32 before = offset - 4; asm("" : "+v"(before));'
    load = "__builtin_amdgcn_raw_buffer_load_b32(resource, before + 20, 0, 0)"
    yield Check("u32", f"({{ {_FILL} {before} {load}; }})", f"({{ {_FILL} inside(16) ? x : 0; }})")
    # Tensile drops a store by giving it the offset -1. Its later words do not wrap around to 0.
    store = "__builtin_amdgcn_raw_buffer_store_b64(u32x2{y, z}, resource, nowhere, 0, 0);"
    store = f'u32 nowhere = -1; asm("" : "+v"(nowhere)); {store}'
    codes = (f"({{ *(u64 *)p = x; barrier(); {s} barrier(); load<u64>(p); }})" for s in (store, ""))
    yield Check("u64", *codes)
    add = (
        "u32 old = __builtin_amdgcn_raw_ptr_buffer_atomic_add_i32(z, resource, offset + 20, 0, 0);"
    )
    added = "u32 old = 0; if (inside(20)) old = y, *(u32 *)(p + 20) += z;"
    codes = (f"({{ {_FILL} {code} {_AFTER} + old; }})" for code in (add, added))
    yield Check("u64", *codes)


def programs():
    checks = list(_others())
    checks += [check for width in (8, 16, 32) for check in _scalars(width)]
    checks += [check for width in (64, 96, 128) for check in _words(width)]
    yield Program("buffers", kernels("buffers", checks, before=_BEFORE, items=256))
