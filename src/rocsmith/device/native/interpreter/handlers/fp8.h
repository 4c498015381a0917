// The 8-bit floating-point formats.
#pragma once

#include "numbers.h"

// A format is a set of these, which formats.py has too.
enum {
    FIVE_EXPONENT_BITS = 1, // BF8. FP8 has four.
    FNUZ = 2,               // No infinity and no -0, and a bias that is larger by one. Else OCP's.
    SATURATES = 4,          // A finite value that is too large becomes the largest.
};

INLINE int fraction_bits_of(uint32_t format) { return format & FIVE_EXPONENT_BITS ? 2 : 3; }

INLINE int bias_of(uint32_t format) {
    return (format & FIVE_EXPONENT_BITS ? 15 : 7) + (format & FNUZ ? 1 : 0);
}

INLINE uint32_t largest_of(uint32_t format) {
    return format & FNUZ ? 0x7f : format & FIVE_EXPONENT_BITS ? 0x7b : 0x7e;
}

INLINE float from_fp8(uint32_t byte, uint32_t format) {
    const int bits = fraction_bits_of(format);
    const uint32_t magnitude = byte & 0x7f, exponent = magnitude >> bits;
    const int32_t significand = (magnitude & ((1 << bits) - 1)) | (exponent != 0) << bits;
    const float unit = float_from((GREATER(exponent, 1) + 127 - bias_of(format) - bits) << 23);
    const float beyond = magnitude == 0x7c ? INFINITY : NAN;
    const float value = magnitude > largest_of(format) ? beyond : significand * unit;
    return format & FNUZ && (byte & 0xff) == 0x80 ? NAN : byte & 0x80 ? -value : value;
}
