// Dot products of the fields of two registers, added to a third.
#include "fp8.h"
#include "vectors.h"

enum { A_IS_SIGNED = 1, B_IS_SIGNED = 2, CLAMPS = 4 }; // For integers, `imm` is a set of these.

INLINE i32 field_of(u32 x, int shift, int bits, bool is_signed) {
    const u32 sign = (u32)is_signed << (bits - 1);
    return ((x >> shift & ((1u << bits) - 1)) ^ sign) - sign;
}

INLINE u32 integer_dot(u32 a, u32 b, u32 c, int bits, u32 options) {
    const bool is_signed = options & (A_IS_SIGNED | B_IS_SIGNED);
    i64 sum = is_signed ? (i64)(i32)c : (i64)c;
    for (int shift = 0; shift < 32; shift += bits)
        sum += (i64)field_of(a, shift, bits, options & A_IS_SIGNED) *
               field_of(b, shift, bits, options & B_IS_SIGNED);
    const i64 least = is_signed ? INT32_MIN : 0, most = is_signed ? INT32_MAX : (i64)UINT32_MAX;
    return options & CLAMPS ? WITHIN(sum, least, most) : sum;
}

TERNARY(v_dot2_i32_i16,
        u32, integer_dot(a, b, c, 16, imm))
TERNARY(v_dot4_i32_i8, u32, integer_dot(a, b, c, 8, imm))
TERNARY(v_dot8_i32_i4, u32, integer_dot(a, b, c, 4, imm))

#define HALF_DOT(name, Type)                                                                       \
    TYPED_HANDLER(name, Type##_LETTER f16_pair_LETTER f16_pair_LETTER Type##_LETTER) {             \
        float sums[LANES], a[LANES], b[LANES];                                                     \
        const float *addends = read_##Type(source(wave, op->c), sums);                             \
        for (int shift = 0; shift < 32; shift += 16, addends = sums) {                             \
            read_halves(source(wave, op->a), shift, a);                                            \
            read_halves(source(wave, op->b), shift, b);                                            \
            EACH_LANE sums[lane] = a[lane] * b[lane] + addends[lane];                              \
        }                                                                                          \
        write_##Type(place(wave, op->d), sums, active_lanes(wave, op));                            \
        return op + 1;                                                                             \
    }

HALF_DOT(v_dot2_f32_f16, f32)
HALF_DOT(v_dot2_f16_f16, f16)

INLINE float bfloat_dot(u32 a, u32 b, float c) {
    return fmaf(from_bfloat(a >> 16), from_bfloat(b >> 16),
                fmaf(from_bfloat(a), from_bfloat(b), c));
}

VECTOR3(v_dot2_f32_bf16, f32, bf16_pair, bf16_pair, f32, bfloat_dot(a, b, c))
VECTOR3(v_dot2_bf16_bf16, u16, bf16_pair, bf16_pair, u16,
        to_bfloat(bfloat_dot(a, b, from_bfloat(c))))

// `formats` has that of `a` in its low byte, and that of `b` in the next.
INLINE float fp8_dot(u32 a, u32 b, float sum, u32 formats) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += from_fp8(a >> shift, formats & 255) * from_fp8(b >> shift, formats >> 8);
    return sum;
}

VECTOR3(v_dot4_f32_fp8, f32, u32, u32, f32, fp8_dot(a, b, c, imm))
