// Arithmetic on one value, written so that a loop over it can be vectorised.
#pragma once

#include "../wave.h"

#include <math.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define WITHIN(value, low, high) LESSER(GREATER(value, low), high)

#define REINTERPRET(name, To, From)                                                                \
    INLINE To name(From value) {                                                                   \
        To result;                                                                                 \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }

REINTERPRET(float_from, float, uint32_t)
REINTERPRET(bits_of_float, uint32_t, float)
REINTERPRET(double_from, double, uint64_t)
REINTERPRET(bits_of_double, uint64_t, double)
REINTERPRET(half_from, _Float16, uint16_t)
REINTERPRET(bits_of_half, uint16_t, _Float16)

INLINE float from_bfloat(uint32_t bits) { return float_from(bits << 16); }

INLINE uint32_t to_bfloat(float value) {
    const uint32_t bits = bits_of_float(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

INLINE float flushed(float value) { return fabsf(value) < 0x1p-126f ? copysignf(0, value) : value; }

// These prefer a number to a NaN, and put -0 below +0.
#define EXTREMES(Type, from, bits_of)                                                              \
    INLINE Type least_##Type(Type a, Type b) {                                                     \
        const Type unequal = (a < b) | (b != b) ? a : b;                                           \
        return a == b ? from(bits_of(a) | bits_of(b)) : unequal;                                   \
    }                                                                                              \
    INLINE Type greatest_##Type(Type a, Type b) {                                                  \
        const Type unequal = (a > b) | (b != b) ? a : b;                                           \
        return a == b ? from(bits_of(a) & bits_of(b)) : unequal;                                   \
    }

EXTREMES(float, float_from, bits_of_float)
EXTREMES(double, double_from, bits_of_double)

// Bit 0 of a predicate accepts less, bit 1 equal, bit 2 greater and bit 3 unordered.
#define SATISFIES(predicate, a, b)                                                                 \
    (((predicate) & (a < b)) | ((predicate) >> 1 & (a == b)) | ((predicate) >> 2 & (a > b)) |      \
     ((predicate) >> 3 & ((a != a) | (b != b))))

INLINE uint32_t reversed_bits(uint32_t x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

INLINE uint32_t leading_zeros(uint32_t x) { return x ? __builtin_clz(x) : -1; }
INLINE uint32_t trailing_zeros(uint32_t x) { return x ? __builtin_ctz(x) : -1; }
