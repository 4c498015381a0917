// Vector integer arithmetic, in RDNA3's spelling. A name that ends in _clamp saturates.
#include "vectors.h"

#define MIDDLE(a, b, c) GREATER(LESSER(a, b), LESSER(GREATER(a, b), c))

#define ORDERED(Type)                                                                              \
    BINARY(v_min_##Type, Type, LESSER(a, b))                                                       \
    BINARY(v_max_##Type, Type, GREATER(a, b))                                                      \
    TERNARY(v_min3_##Type, Type, LESSER(LESSER(a, b), c))                                          \
    TERNARY(v_max3_##Type, Type, GREATER(GREATER(a, b), c))                                        \
    TERNARY(v_med3_##Type, Type, MIDDLE(a, b, c))

ORDERED(u16)
ORDERED(i16)
ORDERED(u32)
ORDERED(i32)
TERNARY(v_minmax_u32,
        u32, GREATER(LESSER(a, b), c))
TERNARY(v_minmax_i32, i32, GREATER(LESSER(a, b), c))
TERNARY(v_maxmin_u32, u32, LESSER(GREATER(a, b), c))
TERNARY(v_maxmin_i32, i32, LESSER(GREATER(a, b), c))

#define COMPARISON(Type) VECTOR2(v_cmp_##Type, bit, Type, Type, SATISFIES(imm, a, b))
COMPARISON(u16)
COMPARISON(i16)
COMPARISON(u32)
COMPARISON(i32)
COMPARISON(u64)
COMPARISON(i64)

// Sums

BINARY(v_add_u16, u16, a + b)
BINARY(v_sub_u16, u16, a - b)
BINARY(v_add_u32, u32, a + b)
BINARY(v_sub_u32, u32, a - b)
BINARY(v_add_u16_clamp, u16, LESSER(a + b, UINT16_MAX))
BINARY(v_sub_u16_clamp, u16, a - LESSER(a, b))
BINARY(v_add_i16_clamp, i16, WITHIN(a + b, INT16_MIN, INT16_MAX))
BINARY(v_sub_i16_clamp, i16, WITHIN(a - b, INT16_MIN, INT16_MAX))
BINARY(v_add_u32_clamp, u32, a + LESSER(b, ~a))
BINARY(v_sub_u32_clamp, u32, a - LESSER(a, b))
BINARY(v_add_i32_clamp, i32, WITHIN((i64)a + b, INT32_MIN, INT32_MAX))
BINARY(v_sub_i32_clamp, i32, WITHIN((i64)a - b, INT32_MIN, INT32_MAX))
TERNARY(v_add3_u32, u32, a + b + c)
TERNARY(v_xad_u32, u32, (a ^ b) + c)
TERNARY(v_lshl_add_u32, u32, (a << (b & 31)) + c)
TERNARY(v_add_lshl_u32, u32, (a + b) << (c & 31))
VECTOR3(v_lshl_add_u64, u64, u64, u32, u64, (a << (b & 7)) + c)

WITH_CARRY(v_add_co_u32, u32, u32, u32, none, a + b, a + b < a)
WITH_CARRY(v_sub_co_u32, u32, u32, u32, none, a - b, a < b)
WITH_CARRY(v_add_co_u32_clamp, u32, u32, u32, none, a + LESSER(b, ~a), a + b < a)
WITH_CARRY(v_sub_co_u32_clamp, u32, u32, u32, none, a - LESSER(a, b), a < b)
WITH_CARRY(v_add_co_ci_u32, u32, u32, u32, bit, a + b + c, (a + b < a) | (a + b + c < c))
WITH_CARRY(v_sub_co_ci_u32, u32, u32, u32, bit, a - b - c, (a < b) | (a - b < c))

// Sums the distances between the fields of `a` and of `b`, which have `bits` bits.
INLINE u32 distances(u32 a, u32 b, int bits) {
    u32 sum = 0;
    for (int shift = 0; shift < 32; shift += bits) {
        const u32 field = UINT32_MAX >> (32 - bits), x = a >> shift & field, y = b >> shift & field;
        sum += GREATER(x, y) - LESSER(x, y);
    }
    return sum;
}

TERNARY(v_sad_u8, u32, distances(a, b, 8) + c)
TERNARY(v_sad_hi_u8, u32, (distances(a, b, 8) << 16) + c)
TERNARY(v_sad_u16, u32, distances(a, b, 16) + c)
TERNARY(v_sad_u32, u32, distances(a, b, 32) + c)

// Returns a mask of the bytes that are not zero.
INLINE u32 used_bytes(u32 x) {
    return ((((x & 0x7f7f7f7f) + 0x7f7f7f7f) | x) >> 7 & 0x01010101) * 255;
}

TERNARY(v_msad_u8, u32, distances(a & used_bytes(b), b, 8) + c)

// Averages each pair of bytes. The low bit of the byte of `c` says whether to round up.
INLINE u32 averages(u32 a, u32 b, u32 c) {
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101);
}

TERNARY(v_lerp_u8, u32, averages(a, b, c))

// Products

INLINE u32 u24(u32 x) { return x & 0xffffff; }
INLINE i32 i24(u32 x) { return (i32)(x << 8) >> 8; }

BINARY(v_mul_lo_u16, u16, (a * b))
BINARY(v_mul_lo_u32, u32, (a * b))
BINARY(v_mul_hi_u32, u32, ((u64)a * b) >> 32)
BINARY(v_mul_hi_i32, i32, ((i64)a * b) >> 32)
BINARY(v_mul_u32_u24, u32, u24(a) * u24(b))
BINARY(v_mul_i32_i24, i32, i24(a) * i24(b))
BINARY(v_mul_hi_u32_u24, u32, ((u64)u24(a) * u24(b)) >> 32)
BINARY(v_mul_hi_i32_i24, i32, ((i64)i24(a) * i24(b)) >> 32)
TERNARY(v_mad_u16, u16, (a * b) + c)
TERNARY(v_mad_u32_u24, u32, u24(a) * u24(b) + c)
TERNARY(v_mad_i32_i24, i32, i24(a) * i24(b) + c)
VECTOR3(v_mad_u32_u16, u32, u16, u16, u32, (a * b) + c)
VECTOR3(v_mad_i32_i16, i32, i16, i16, i32, (a * b) + c)
WITH_CARRY(v_mad_u64_u32, u64, u32, u32, u64, ((u64)a * b) + c, ((u64)a * b) + c < c)
// The carry is bit 64 of the exact sum, which is its sign.
WITH_CARRY(v_mad_i64_i32, i64, i32, i32, i64, ((i64)a * b) + c,
           (((i64)a * b) >> 1) + (c >> 1) + (a & b & c & 1) < 0)

// Bits

UNARY(v_mov_b16, u16, a)
UNARY(v_mov_b32, u32, a)
UNARY(v_mov_b64, u64, a)
VECTOR3(v_cndmask_b16, u16, u16, u16, bit, c ? b : a)
VECTOR3(v_cndmask_b32, u32, u32, u32, bit, c ? b : a)
UNARY(v_not_b16, u16, ~a)
UNARY(v_not_b32, u32, ~a)
BINARY(v_and_b16, u16, (a & b))
BINARY(v_and_b32, u32, (a & b))
BINARY(v_or_b16, u16, a | b)
BINARY(v_or_b32, u32, a | b)
BINARY(v_xor_b16, u16, a ^ b)
BINARY(v_xor_b32, u32, a ^ b)
BINARY(v_xnor_b32, u32, ~(a ^ b))
TERNARY(v_or3_b32, u32, a | b | c)
TERNARY(v_xor3_b32, u32, a ^ b ^ c)
TERNARY(v_and_or_b32, u32, (a & b) | c)
TERNARY(v_lshl_or_b32, u32, a << (b & 31) | c)
TERNARY(v_bfi_b32, u32, (a & b) | (~a & c))

INLINE u32 by_truth_table(u32 table, u32 a, u32 b, u32 c) {
    u32 result = 0;
    for (int line = 0; line < 8; ++line)
        result |=
            -(table >> line & 1) & (line & 4 ? a : ~a) & (line & 2 ? b : ~b) & (line & 1 ? c : ~c);
    return result;
}

TERNARY(v_bitop3_b16, u16, by_truth_table(imm, a, b, c))
TERNARY(v_bitop3_b32, u32, by_truth_table(imm, a, b, c))

BINARY(v_lshlrev_b16, u16, b << (a & 15))
BINARY(v_lshrrev_b16, u16, b >> (a & 15))
BINARY(v_ashrrev_i16, i16, b >> (a & 15))
BINARY(v_lshlrev_b32, u32, b << (a & 31))
BINARY(v_lshrrev_b32, u32, b >> (a & 31))
BINARY(v_ashrrev_i32, i32, b >> (a & 31))
VECTOR2(v_lshlrev_b64, u64, u32, u64, b << (a & 63))
VECTOR2(v_lshrrev_b64, u64, u32, u64, b >> (a & 63))
VECTOR2(v_ashrrev_i64, i64, u32, i64, b >> (a & 63))

INLINE u32 low_bits(u32 count) { return (1u << (count & 31)) - 1; }
INLINE u32 funnel(u32 high, u32 low, u32 shift) { return low >> shift | high << 1 << (31 - shift); }

INLINE i32 signed_field(i32 x, u32 width) {
    const u32 field = x & low_bits(width), sign = (1u << width) >> 1;
    return (field ^ sign) - sign;
}

BINARY(v_bfm_b32, u32, low_bits(a) << (b & 31))
TERNARY(v_bfe_u32, u32, a >> (b & 31) & low_bits(c))
TERNARY(v_bfe_i32, i32, signed_field(a >> (b & 31), c & 31))
TERNARY(v_alignbit_b32, u32, funnel(a, b, c & 31))
TERNARY(v_alignbyte_b32, u32, funnel(a, b, (c & 3) * 8))

// Selectors 0 to 7 name a byte, 8 to 11 the sign of an odd byte, 12 zeros, and the rest ones.
INLINE u32 permuted_bytes(u32 high, u32 low, u32 selectors) {
    u32 result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const u32 selector = selectors >> shift & 255;
        const u32 byte = (selector & 4 ? high : low) >> (selector & 3) * 8 & 255;
        const u32 sign = (selector & 2 ? high : low) >> (15 + (selector & 1) * 16) & 1;
        const u32 filled = selector < 12 ? sign * 255 : selector > 12 ? 255 : 0;
        result |= (selector < 8 ? byte : filled) << shift;
    }
    return result;
}

TERNARY(v_perm_b32, u32, permuted_bytes(a, b, c))
UNARY(v_bfrev_b32, u32, reversed_bits(a))
UNARY(v_clz_i32_u32, u32, leading_zeros(a))
UNARY(v_cls_i32, i32, leading_zeros(a ^ a >> 31))
UNARY(v_ctz_i32_b32, u32, trailing_zeros(a))
BINARY(v_bcnt_u32_b32, u32, __builtin_popcount(a) + b)

// Counts the bits of `a` below the lane's own. `imm` is the number that the first lane has there.
INLINE u32 bits_below(i32 number) {
    return number > 31 ? UINT32_MAX : low_bits(GREATER(number, 0));
}
BINARY(v_mbcnt_u32_b32, u32, __builtin_popcount(a & bits_below((i32)imm + lane)) + b)
