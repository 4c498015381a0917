// Conversions between types, in RDNA3's spelling. For FP8, `imm` is the format.
#include "fp8.h"
#include "vectors.h"

#define CONVERSION(To, From) VECTOR1(v_cvt_##To##_##From, To, From, a)

CONVERSION(f16, f32)
CONVERSION(f16, i16)
CONVERSION(f16, u16)
CONVERSION(f32, f16)
CONVERSION(f32, f64)
CONVERSION(f32, i32)
CONVERSION(f32, u32)
CONVERSION(f64, f32)
CONVERSION(f64, i32)
CONVERSION(f64, u32)
CONVERSION(i32, i16)
CONVERSION(u32, u16)
// `imm` is the byte's number.
VECTOR1(v_cvt_f32_ubyte, f32, u32, (i32)(a >> 8 * imm & 255))

// A float is rounded towards zero and saturated, and NaN becomes zero.
#define SATURATED(a, low, high) (a != a ? 0 : WITHIN((double)a, low, high))

VECTOR1(v_cvt_i16_f16, i16, f16, SATURATED(a, INT16_MIN, INT16_MAX))
VECTOR1(v_cvt_u16_f16, u16, f16, SATURATED(a, 0, UINT16_MAX))
VECTOR1(v_cvt_i32_f32, i32, f32, SATURATED(a, INT32_MIN, INT32_MAX))
VECTOR1(v_cvt_u32_f32, u32, f32, SATURATED(a, 0, UINT32_MAX))
VECTOR1(v_cvt_i32_f64, i32, f64, SATURATED(a, INT32_MIN, INT32_MAX))
VECTOR1(v_cvt_u32_f64, u32, f64, SATURATED(a, 0, UINT32_MAX))
VECTOR1(v_cvt_floor_i32_f32, i32, f32, SATURATED(floorf(a), INT32_MIN, INT32_MAX))
VECTOR1(v_cvt_nearest_i32_f32, i32, f32, SATURATED(floor(a + 0.5), INT32_MIN, INT32_MAX))

// Two results in one register

INLINE u32 pair_of(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

INLINE u32 half_towards_zero(float x) {
    const _Float16 nearest = x;
    return bits_of_half(nearest) - (fabsf(nearest) > fabsf(x));
}

INLINE u32 byte_pair(i32 low, i32 high, i32 least, i32 most) {
    return (WITHIN(low, least, most) & 255) | (WITHIN(high, least, most) & 255) << 8;
}

VECTOR2(v_pack_b32_f16, u32, f16_bits, f16_bits, pair_of(a, b))
VECTOR2(v_cvt_pk_rtz_f16_f32, u32, f32, f32, pair_of(half_towards_zero(a), half_towards_zero(b)))
VECTOR2(v_cvt_pk_bf16_f32, u32, f32, f32, pair_of(to_bfloat(a), to_bfloat(b)))
VECTOR1(v_cvt_f32_bf16, f32, u16, from_bfloat(a))
BINARY(v_cvt_pk_u16_u32, u32, pair_of(LESSER(a, UINT16_MAX), LESSER(b, UINT16_MAX)))
BINARY(v_cvt_pk_i16_i32, i32,
       pair_of(WITHIN(a, INT16_MIN, INT16_MAX), WITHIN(b, INT16_MIN, INT16_MAX)))
VECTOR1(v_sat_pk_u8_i16, u16, i32, byte_pair((int16_t)a, a >> 16, 0, UINT8_MAX))
VECTOR3(v_ashr_pk_i8_i32, u16, i32, i32, u32,
        byte_pair(a >> (c & 31), b >> (c & 31), INT8_MIN, INT8_MAX))
VECTOR3(v_ashr_pk_u8_i32, u16, i32, i32, u32, byte_pair(a >> (c & 31), b >> (c & 31), 0, UINT8_MAX))

// A number from -1 or 0 to 1 becomes a fraction of the largest integer.
INLINE i32 normalised(float x, int least, double scale) {
    return rint(SATURATED(x, least, 1) * scale);
}

VECTOR2(v_cvt_pk_norm_i16_f32, u32, f32, f32,
        pair_of(normalised(a, -1, INT16_MAX), normalised(b, -1, INT16_MAX)))
VECTOR2(v_cvt_pk_norm_u16_f32, u32, f32, f32,
        pair_of(normalised(a, 0, UINT16_MAX), normalised(b, 0, UINT16_MAX)))

// FP8

// `noise` below 1 is added before truncating. A negative one rounds to nearest even.
static u32 to_fp8(float x, u32 format, double noise) {
    const u32 sign = signbit(x) ? 0x80 : 0, largest = largest_of(format);
    const u32 overflow = format & FNUZ ? 0x80 : sign | (largest + 1);
    if (!isfinite(x))
        return isnan(x) && !(format & FNUZ) ? sign | 0x7f : overflow;
    const int bits = fraction_bits_of(format), least = 1 - bias_of(format);
    const int exponent = GREATER((int)(bits_of_float(x) >> 23 & 255) - 127, least);
    const double units = ldexp(fabsf(x), bits - exponent);
    const u32 rounded = noise < 0 ? rint(units) : floor(units + noise);
    const u32 magnitude = ((exponent - least) << bits) + rounded;
    if (magnitude > largest)
        return format & SATURATES ? sign | largest : overflow;
    return magnitude || !(format & FNUZ) ? sign | magnitude : 0;
}

// As many of the top bits count as the conversion drops.
static double noise_from(u32 random, u32 format) {
    const int dropped = 23 - fraction_bits_of(format);
    return ldexp(random >> (32 - dropped), -dropped);
}

INLINE u64 single_from_fp8(u32 byte, u32 format) { return bits_of_float(from_fp8(byte, format)); }

VECTOR1(v_cvt_f32_fp8, f32, u32, from_fp8(a, imm))
VECTOR1(v_cvt_pk_f32_fp8, u64, u16, single_from_fp8(a, imm) | single_from_fp8(a >> 8, imm) << 32)
VECTOR2(v_cvt_pk_fp8_f32, u16, f32, f32, to_fp8(a, imm, -1) | to_fp8(b, imm, -1) << 8)
VECTOR2(v_cvt_sr_fp8_f32, u32, f32, u32, to_fp8(a, imm, noise_from(b, imm)))
