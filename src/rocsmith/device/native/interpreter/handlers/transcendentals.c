// Roots, reciprocals and the like. They are rounded to nearest here, and to within one unit in the
// last place on a card. In single precision they flush denormals, whatever the mode.
#include "vectors.h"

// The argument counts whole turns. It is reduced exactly, so that a zero is a zero.
static double sine_of_turns(double turns) {
    const double near_zero = turns - rint(turns);
    const double folded = fabs(near_zero) > 0.25 ? copysign(0.5, near_zero) - near_zero : near_zero;
    return turns == 0 ? turns : sin(2 * M_PI * folded);
}

static double cosine_of_turns(double turns) {
    return sine_of_turns(0.25 - fabs(turns - rint(turns)));
}

#define FUNCTIONS(Type)                                                                            \
    UNARY(v_rcp_##Type, Type, flushed(1 / flushed(a)))                                             \
    UNARY(v_sqrt_##Type, Type, sqrtf(flushed(a)))                                                  \
    UNARY(v_rsq_##Type, Type, 1 / sqrt(flushed(a)))                                                \
    UNARY(v_exp_##Type, Type, flushed(exp2f(a)))                                                   \
    UNARY(v_log_##Type, Type, log2f(flushed(a)))                                                   \
    UNARY(v_sin_##Type, Type, sine_of_turns(a))                                                    \
    UNARY(v_cos_##Type, Type, cosine_of_turns(a))

FUNCTIONS(f16)
FUNCTIONS(f32)
UNARY(v_rcp_f64, f64, 1 / a)
UNARY(v_sqrt_f64, f64, sqrt(a))
UNARY(v_rsq_f64, f64, 1 / sqrt(a))

// The first 1,201 bits of the fraction of 2/pi.
static const uint32_t TWO_OVER_PI[] = {
    0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
    0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
    0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
    0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
    0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b0000,
};

// Returns 53 of those bits, from where they matter for reducing `x`.
static double segment_of_two_over_pi(double x, u32 segment) {
    const int exponent = bits_of_double(x) >> 52 & 2047;
    const int first = (segment & 31) * 53 + GREATER(exponent - 1077, 0);
    u64 bits = 0;
    for (int at = first; at < first + 53; ++at)
        bits = bits << 1 | (at < 1201 ? TWO_OVER_PI[at / 32] >> (31 - at % 32) & 1 : 0);
    return ldexp(bits, (exponent >= 1968 ? 128 : 0) - 53 - first);
}

VECTOR2(v_trig_preop_f64, f64, f64, u32, segment_of_two_over_pi(a, b))
