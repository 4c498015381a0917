// A vector handler is one expression of a lane's sources `a`, `b` and `c`, and of the op's `imm`.
// Its types say how registers are read and written, and give the lowering their letters.
#pragma once

#include "numbers.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

// Sixteen-bit values lie in the low half of a register, and are computed in 32 bits.
typedef uint32_t u32, u16, bit, none;
typedef int32_t i32, i16;
typedef uint64_t u64;
typedef int64_t i64;
typedef float f32, f16;
typedef double f64;
typedef uint32_t f16_bits, f16_pair, bf16_pair;

#define none_LETTER ""
#define bit_LETTER "m"
#define u16_LETTER "w"
#define i16_LETTER "w"
#define u32_LETTER "u"
#define i32_LETTER "u"
#define u64_LETTER "q"
#define i64_LETTER "l"
#define f16_LETTER "h"
#define f32_LETTER "f"
#define f64_LETTER "d"
#define f16_bits_LETTER "h"
#define f16_pair_LETTER "H"
#define bf16_pair_LETTER "B"

// Returns the lanes of a source, in its own registers or converted into `buffer`.
#define READ_IN_PLACE(Type)                                                                        \
    INLINE const Type *read_##Type(const uint32_t *row, Type *buffer) { return (const Type *)row; }
#define READ_CONVERTED(Type, conversion)                                                           \
    INLINE const Type *read_##Type(const uint32_t *row, Type *buffer) {                            \
        EACH_LANE buffer[lane] = conversion;                                                       \
        return buffer;                                                                             \
    }

READ_IN_PLACE(u32)
READ_IN_PLACE(i32)
READ_IN_PLACE(f32)
READ_IN_PLACE(f16_pair)
READ_IN_PLACE(bf16_pair)
READ_CONVERTED(none, 0)
READ_CONVERTED(bit, (*row & LANE_BITS[lane]) != 0)
READ_CONVERTED(u16, (uint16_t)row[lane])
READ_CONVERTED(i16, (int16_t)row[lane])
READ_CONVERTED(f16_bits, (uint16_t)row[lane])
READ_CONVERTED(u64, row[lane] | (uint64_t)row[LANES + lane] << 32)
READ_CONVERTED(i64, row[lane] | (uint64_t)row[LANES + lane] << 32)
READ_CONVERTED(f64, double_from(row[lane] | (uint64_t)row[LANES + lane] << 32))

// Converts the low or the high half of each lane. Compilers do not vectorise this by themselves.
INLINE const float *read_halves(const uint32_t *row, int shift, float *buffer) {
    uint16_t halves[LANES];
    EACH_LANE
        halves[lane] = row[lane] >> shift;
#ifdef __F16C__
    for (int lane = 0; lane < LANES; lane += 8)
        _mm256_storeu_ps(buffer + lane, _mm256_cvtph_ps(_mm_loadu_si128((void *)(halves + lane))));
#else
    EACH_LANE
        buffer[lane] = half_from(halves[lane]);
#endif
    return buffer;
}

INLINE const f16 *read_f16(const uint32_t *row, f16 *buffer) { return read_halves(row, 0, buffer); }

// Writes the lanes in `mask`.
#define WRITE_AS_THEY_ARE(Type)                                                                    \
    INLINE void write_##Type(uint32_t *row, const Type *values, uint32_t mask) {                   \
        write_lanes(row, (const uint32_t *)values, mask);                                          \
    }
#define WRITE_CONVERTED(Type, conversion)                                                          \
    INLINE void write_##Type(uint32_t *row, const Type *values, uint32_t mask) {                   \
        Row words;                                                                                 \
        EACH_LANE words[lane] = conversion;                                                        \
        write_lanes(row, words, mask);                                                             \
    }
#define WRITE_PAIR(Type, conversion)                                                               \
    INLINE void write_##Type(uint32_t *rows, const Type *values, uint32_t mask) {                  \
        Row low, high;                                                                             \
        EACH_LANE low[lane] = conversion, high[lane] = (uint64_t)(conversion) >> 32;               \
        write_lanes(rows, low, mask);                                                              \
        write_lanes(rows + LANES, high, mask);                                                     \
    }

WRITE_AS_THEY_ARE(u32)
WRITE_AS_THEY_ARE(i32)
WRITE_AS_THEY_ARE(f32)
WRITE_CONVERTED(u16, (uint16_t)values[lane])
WRITE_CONVERTED(i16, (uint16_t)values[lane])
WRITE_CONVERTED(f16_bits, (uint16_t)values[lane])
WRITE_PAIR(u64, values[lane])
WRITE_PAIR(i64, values[lane])
WRITE_PAIR(f64, bits_of_double(values[lane]))

// The bits of inactive lanes become zero.
INLINE void write_bit(uint32_t *word, const bit *values, uint32_t mask) {
    *word = mask_of(values) & mask;
}

INLINE void write_f16(uint32_t *row, const f16 *values, uint32_t mask) {
    Row words;
#ifdef __F16C__
    for (int lane = 0; lane < LANES; lane += 8) {
        const __m256 singles = _mm256_loadu_ps(values + lane);
        const __m128i halves = _mm256_cvtps_ph(singles, _MM_FROUND_CUR_DIRECTION);
        _mm256_storeu_si256((void *)(words + lane), _mm256_cvtepu16_epi32(halves));
    }
#else
    EACH_LANE
        words[lane] = bits_of_half(values[lane]);
#endif
    write_lanes(row, words, mask);
}

#define UNUSED __attribute__((unused))

#define READ_SOURCES(A, B, C)                                                                      \
    const uint32_t active = active_lanes(wave, op);                                                \
    UNUSED const uint32_t imm = op->imm;                                                           \
    A a_buffer[LANES];                                                                             \
    B b_buffer[LANES];                                                                             \
    C c_buffer[LANES];                                                                             \
    const A *a_lanes = read_##A(source(wave, op->a), a_buffer);                                    \
    const B *b_lanes = read_##B(source(wave, op->b), b_buffer);                                    \
    const C *c_lanes = read_##C(source(wave, op->c), c_buffer)

#define COMPUTE(results, D, A, B, C, expression)                                                   \
    D results[LANES];                                                                              \
    EACH_LANE {                                                                                    \
        UNUSED const A a = a_lanes[lane];                                                          \
        UNUSED const B b = b_lanes[lane];                                                          \
        UNUSED const C c = c_lanes[lane];                                                          \
        results[lane] = expression;                                                                \
    }

#define VECTOR3(name, D, A, B, C, expression)                                                      \
    TYPED_HANDLER(name, D##_LETTER A##_LETTER B##_LETTER C##_LETTER) {                             \
        READ_SOURCES(A, B, C);                                                                     \
        COMPUTE(results, D, A, B, C, expression)                                                   \
        write_##D(place(wave, op->d), results, active);                                            \
        return op + 1;                                                                             \
    }

// The same with a mask as a second result, which goes to the place `extra`.
#define WITH_CARRY(name, D, A, B, C, expression, carry)                                            \
    TYPED_HANDLER(name, D##_LETTER A##_LETTER B##_LETTER C##_LETTER "+") {                         \
        READ_SOURCES(A, B, C);                                                                     \
        COMPUTE(results, D, A, B, C, expression)                                                   \
        COMPUTE(carries, bit, A, B, C, carry)                                                      \
        write_##D(place(wave, op->d), results, active);                                            \
        write_bit(place(wave, op->extra), carries, active);                                        \
        return op + 1;                                                                             \
    }

#define VECTOR2(name, D, A, B, expression) VECTOR3(name, D, A, B, none, expression)
#define VECTOR1(name, D, A, expression) VECTOR3(name, D, A, none, none, expression)
#define UNARY(name, Type, expression) VECTOR1(name, Type, Type, expression)
#define BINARY(name, Type, expression) VECTOR2(name, Type, Type, Type, expression)
#define TERNARY(name, Type, expression) VECTOR3(name, Type, Type, Type, Type, expression)
