// The steps around the Newton iterations with which a compiler divides. v_div_scale moves operands
// away from the ends of the exponent's range, v_div_fmas undoes that, and v_div_fixup handles
// zeros, infinities and NaNs.
#include "vectors.h"

typedef struct {
    int fraction_bits, bias;
    int step;       // The exponent by which operands are scaled.
    int widest_gap; // A quotient's exponent from which on the iterations could overflow.
} Precision;

static const Precision SINGLE = {23, 127, 64, 96}, DOUBLE = {52, 1023, 128, 768};

// The exponent field that a value has in the precision.
INLINE int biased_exponent(double x, Precision precision) {
    const int exponent = (int)(bits_of_double(x) >> 52 & 2047) - 1023 + precision.bias;
    return WITHIN(exponent, 0, 2 * precision.bias + 1);
}

typedef struct {
    int numerator, denominator; // The exponents to scale them by.
} Scaling;

INLINE Scaling scaling_for(double denominator, double numerator, Precision precision) {
    const int above = biased_exponent(numerator, precision), step = precision.step;
    const int below = biased_exponent(denominator, precision);
    const bool reciprocal_is_tiny = below >= 2 * precision.bias - 1;
    const bool quotient_is_tiny = above - below <= 1 - precision.bias;
    if (above - below >= precision.widest_gap)
        return (Scaling){0, step};
    if (below == 0)
        return (Scaling){step, step};
    if (reciprocal_is_tiny)
        return (Scaling){quotient_is_tiny ? 0 : -step, -step};
    if (quotient_is_tiny)
        return (Scaling){step, 0};
    return above <= precision.fraction_bits + 1 ? (Scaling){step, step} : (Scaling){0, 0};
}

// `operand` is one of the other two.
INLINE double scaled(double operand, double denominator, double numerator, Precision precision) {
    const Scaling scaling = scaling_for(denominator, numerator, precision);
    const int exponent = operand == denominator ? scaling.denominator : scaling.numerator;
    const double factor = double_from((u64)(1023 + exponent) << 52);
    return (numerator == 0) | (denominator == 0) ? NAN : operand * factor;
}

INLINE bool scales_quotient(double denominator, double numerator, Precision precision) {
    const Scaling scaling = scaling_for(denominator, numerator, precision);
    return (numerator != 0) & (denominator != 0) & (scaling.numerator != scaling.denominator);
}

WITH_CARRY(v_div_scale_f32, f32, f32, f32, f32, scaled(a, b, c, SINGLE),
           scales_quotient(b, c, SINGLE))
WITH_CARRY(v_div_scale_f64, f64, f64, f64, f64, scaled(a, b, c, DOUBLE),
           scales_quotient(b, c, DOUBLE))

// The sum is scaled before it is rounded, so a denormal quotient is rounded once.
static __float128 unscaled_sum(double a, double b, double quotient, Precision precision) {
    const int exponent = fabs(quotient) >= 1 ? precision.step : -precision.step;
    return ((__float128)a * b + quotient) * ldexp(1, exponent);
}

// The place `extra` has the mask that v_div_scale has made.
#define FUSED_STEP(Type, fused, precision)                                                         \
    TYPED_HANDLER(v_div_fmas_##Type, Type##_LETTER Type##_LETTER Type##_LETTER Type##_LETTER) {    \
        READ_SOURCES(Type, Type, Type);                                                            \
        COMPUTE(results, Type, Type, Type, Type, fused(a, b, c))                                   \
        EACH_LANE_IN (active &*place(wave, op->extra)) {                                           \
            results[lane] = unscaled_sum(a_lanes[lane], b_lanes[lane], c_lanes[lane], precision);  \
        }                                                                                          \
        write_##Type(place(wave, op->d), results, active);                                         \
        return op + 1;                                                                             \
    }

FUSED_STEP(f32, fmaf, SINGLE)
FUSED_STEP(f64, fma, DOUBLE)

// The iterations give NaN when the quotient is out of range, or when an operand is not a finite
// number other than zero. The result is then the zero, the infinity or the NaN of IEEE 754.
INLINE double fixed_up(double quotient, double denominator, double numerator, Precision precision) {
    const double exact = numerator / denominator;
    const int gap = biased_exponent(numerator, precision) - biased_exponent(denominator, precision);
    const bool is_special = !isfinite(numerator) | !isfinite(denominator) | (numerator == 0) |
                            (denominator == 0) |
                            (gap < -precision.bias - precision.fraction_bits - 1);
    return is_special ? exact : copysign(quotient != quotient ? INFINITY : quotient, exact);
}

TERNARY(v_div_fixup_f16, f16, fixed_up(a, b, c, SINGLE))
TERNARY(v_div_fixup_f32, f32, fixed_up(a, b, c, SINGLE))
TERNARY(v_div_fixup_f64, f64, fixed_up(a, b, c, DOUBLE))
