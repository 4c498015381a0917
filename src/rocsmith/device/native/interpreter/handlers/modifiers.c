// The micro-ops that operands, modifiers and modes are lowered to.
#include "vectors.h"

#include <xmmintrin.h>

// Gives each lane the scalar `a`.
HANDLER(splat) {
    const uint32_t value = *source(wave, op->a);
    uint32_t *row = place(wave, op->d);
    EACH_LANE
        row[lane] = value;
    return op + 1;
}

// Fills `imm` rows.
HANDLER(poison_rows) {
    memset(place(wave, op->d), POISON, op->imm * sizeof(Row));
    return op + 1;
}

// Keeps the bits `b` and flips the bits `c`: abs and neg.
TERNARY(set_sign_b32, u32, (a & b) ^ c)
TERNARY(set_sign_b64, u64, (a & b) ^ c)

// Puts `a` into the bits `c` of `b`, which start at bit `imm`.
TERNARY(insert_bits, u32, (a << imm & c) | (b & ~c))

// `imm` says whether a NaN becomes zero.
#define CLAMPED(a) (a > 1 ? 1 : a > 0 ? a : (a != a) & !imm ? a : 0)
UNARY(clamp_f16, f16, CLAMPED(a))
UNARY(clamp_f32, f32, CLAMPED(a))
UNARY(clamp_f64, f64, CLAMPED(a))

UNARY(flush_f16, f16_bits, a & 0x7c00 ? a : a & 0x8000)
UNARY(flush_f32, f32, flushed(a))
UNARY(flush_f64, f64, fabs(a) < 0x1p-1022 ? copysign(0, a) : a)

// `imm` is a rounding mode as the MODE register has it.
HANDLER(set_rounding) {
    static const unsigned MODES[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                     _MM_ROUND_TOWARD_ZERO};
    _MM_SET_ROUNDING_MODE(MODES[op->imm]);
    return op + 1;
}

// These two move between rows, one of which is M0 rows further on. `imm` has the bits of M0 that
// count, and `extra` the number of rows that can be reached.
HANDLER(move_from_indexed) {
    const uint32_t index = wave->scalars[M0] & op->imm;
    Row values;
    EACH_LANE
        values[lane] = index < op->extra ? source(wave, op->a)[index * LANES + lane] : -1;
    write_lanes(place(wave, op->d), values, active_lanes(wave, op));
    return op + 1;
}

HANDLER(move_to_indexed) {
    const uint32_t index = wave->scalars[M0] & op->imm;
    Row values;
    EACH_LANE
        values[lane] = source(wave, op->a)[lane];
    if (index < op->extra)
        write_lanes(place(wave, op->d) + index * LANES, values, active_lanes(wave, op));
    return op + 1;
}
