// Vector floating-point arithmetic, in RDNA3's spelling. The lowering adds the modes' effects.
// Half precision is computed in single, which rounds twice to no harm but in a fused sum.
#include "vectors.h"

#define COMMON(Type, Real, suffix)                                                                 \
    BINARY(v_add_##Type, Type, a + b)                                                              \
    BINARY(v_mul_##Type, Type, (a * b))                                                            \
    BINARY(v_min_##Type, Type, least_##Real(a, b))                                                 \
    BINARY(v_max_##Type, Type, greatest_##Real(a, b))                                              \
    BINARY(v_minimum_##Type, Type, (a != a) | (b != b) ? a + b : least_##Real(a, b))               \
    BINARY(v_maximum_##Type, Type, (a != a) | (b != b) ? a + b : greatest_##Real(a, b))            \
    UNARY(v_floor_##Type, Type, floor##suffix(a))                                                  \
    UNARY(v_ceil_##Type, Type, ceil##suffix(a))                                                    \
    UNARY(v_trunc_##Type, Type, trunc##suffix(a))                                                  \
    UNARY(v_rndne_##Type, Type, rint##suffix(a))                                                   \
    UNARY(v_frexp_mant_##Type, Type, frexp(a, &(int){0}))                                          \
    VECTOR2(v_cmp_##Type, bit, Type, Type, SATISFIES(imm, a, b))

COMMON(f16, float, f)
COMMON(f32, float, f)
COMMON(f64, double, )

INLINE float median(float a, float b, float c) {
    const float low = least_float(a, b), high = greatest_float(a, b);
    const bool has_nan = (a != a) | (b != b) | (c != c);
    return has_nan ? least_float(low, c) : greatest_float(low, least_float(high, c));
}

INLINE float unless_nan(float a, float b, float c, float result) {
    return (a != a) | (b != b) | (c != c) ? NAN : result;
}

#define NARROW(Type)                                                                               \
    BINARY(v_sub_##Type, Type, a - b)                                                              \
    TERNARY(v_min3_##Type, Type, least_float(least_float(a, b), c))                                \
    TERNARY(v_max3_##Type, Type, greatest_float(greatest_float(a, b), c))                          \
    TERNARY(v_med3_##Type, Type, median(a, b, c))                                                  \
    TERNARY(v_minmax_##Type, Type, greatest_float(least_float(a, b), c))                           \
    TERNARY(v_maxmin_##Type, Type, least_float(greatest_float(a, b), c))                           \
    TERNARY(v_minimummaximum_##Type, Type,                                                         \
            unless_nan(a, b, c, greatest_float(least_float(a, b), c)))                             \
    TERNARY(v_maximumminimum_##Type, Type,                                                         \
            unless_nan(a, b, c, least_float(greatest_float(a, b), c)))                             \
    TERNARY(v_minimum3_##Type, Type, unless_nan(a, b, c, least_float(least_float(a, b), c)))       \
    TERNARY(v_maximum3_##Type, Type, unless_nan(a, b, c, greatest_float(greatest_float(a, b), c)))

NARROW(f16)
NARROW(f32)

// Fused and unfused sums of products

// The product of two halves is exact. An inexact sum is made odd, so that it can be rounded again.
INLINE float fused_for_half(float a, float b, float c) {
    const float product = a * b, sum = product + c, part = sum - product;
    const float error = (product - (sum - part)) + (c - part);
    const uint32_t bits = bits_of_float(sum), is_too_large = (bits ^ bits_of_float(error)) >> 31;
    return (error < 0) | (error > 0) ? float_from((bits - is_too_large) | 1) : sum;
}

INLINE float flushed_half(float x) {
    const float rounded = (_Float16)x;
    return fabsf(rounded) < 0x1p-14f ? copysignf(0, x) : rounded;
}

TERNARY(v_fma_f16, f16, fused_for_half(a, b, c))
TERNARY(v_fma_f32, f32, fmaf(a, b, c))
TERNARY(v_fma_f64, f64, fma(a, b, c))
TERNARY(v_mad_f16, f16,
        flushed_half(flushed_half(flushed_half(a) * flushed_half(b)) + flushed_half(c)))
TERNARY(v_mad_f32, f32, flushed(flushed(flushed(a) * flushed(b)) + flushed(c)))
BINARY(v_mul_dx9_zero_f32, f32, (a == 0) | (b == 0) ? 0 : a * b)

// Exponents and fractions

INLINE double scaled(double x, i32 exponent) {
    return x * double_from((u64)(WITHIN(exponent, -400, 400) + 1023) << 52);
}

static i32 exponent_of(double x) {
    int exponent = 0;
    if (isfinite(x))
        frexp(x, &exponent);
    return exponent;
}

VECTOR2(v_ldexp_f16, f16, f16, i16, scaled(a, WITHIN(b, -64, 64)))
VECTOR2(v_ldexp_f32, f32, f32, i32, scaled(a, b))
VECTOR2(v_ldexp_f64, f64, f64, i32, ldexp(a, b))
VECTOR1(v_frexp_exp_i16_f16, i16, f16, exponent_of(a))
VECTOR1(v_frexp_exp_i32_f32, i32, f32, exponent_of(a))
VECTOR1(v_frexp_exp_i32_f64, i32, f64, exponent_of(a))
UNARY(v_fract_f16, f16, LESSER(0x1.ffcp-1f, a - floorf(a)))
UNARY(v_fract_f32, f32, LESSER(0x1.fffffep-1f, a - floorf(a)))
UNARY(v_fract_f64, f64, LESSER(0x1.fffffffffffffp-1, a - floor(a)))

// Returns the bit of a class mask: two kinds of NaN, and then from -infinity to +infinity.
INLINE u32 class_of(u64 bits, int exponent_bits, int fraction_bits) {
    const u64 top = (1u << exponent_bits) - 1, exponent = bits >> fraction_bits & top;
    const u64 fraction = bits & ((1ull << fraction_bits) - 1);
    const u32 size = exponent == top ? 3 : exponent ? 2 : fraction ? 1 : 0;
    const u32 number = bits >> (exponent_bits + fraction_bits) ? 5 - size : 6 + size;
    return (exponent == top) & (fraction != 0) ? fraction >> (fraction_bits - 1) : number;
}

VECTOR2(v_cmp_class_f16, bit, f16_bits, u16, b >> class_of(a, 5, 10) & 1)
VECTOR2(v_cmp_class_f32, bit, f32, u32, b >> class_of(bits_of_float(a), 8, 23) & 1)
VECTOR2(v_cmp_class_f64, bit, f64, u32, b >> class_of(bits_of_double(a), 11, 52) & 1)
