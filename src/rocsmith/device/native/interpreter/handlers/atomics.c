// Atomic operations through Wave.pointers, lane after lane. Each is an expression of what memory
// holds, `old`, of the lane's data `a`, and of the value `b` that it compares with.
#include "vectors.h"

#define ATOMIC(name, Type, Bits, expression)                                                       \
    HANDLER(atomic_##name) {                                                                       \
        READ_SOURCES(Type, Type, none);                                                            \
        (void)c_lanes;                                                                             \
        Type results[LANES] = {0};                                                                 \
        EACH_LANE_IN (active) {                                                                    \
            UNUSED const Type a = a_lanes[lane], b = b_lanes[lane];                                \
            Bits *memory = (Bits *)wave->pointers[lane];                                           \
            union {                                                                                \
                Bits bits;                                                                         \
                Type value;                                                                        \
            } seen = {__atomic_load_n(memory, __ATOMIC_RELAXED)}, updated;                         \
            do {                                                                                   \
                UNUSED const Type old = seen.value;                                                \
                updated.value = expression;                                                        \
            } while (!__atomic_compare_exchange_n(memory, &seen.bits, updated.bits, false,         \
                                                  __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));            \
            results[lane] = seen.value;                                                            \
        }                                                                                          \
        write_##Type(place(wave, op->d), results, active);                                         \
        return op + 1;                                                                             \
    }

#define ATOMICS(U, I, F, Real)                                                                     \
    ATOMIC(add_##U, U, U, old + a)                                                                 \
    ATOMIC(sub_##U, U, U, old - a)                                                                 \
    ATOMIC(swap_##U, U, U, a)                                                                      \
    ATOMIC(cmpswap_##U, U, U, old == b ? a : old)                                                  \
    ATOMIC(and_##U, U, U, (old & a))                                                               \
    ATOMIC(or_##U, U, U, old | a)                                                                  \
    ATOMIC(xor_##U, U, U, old ^ a)                                                                 \
    ATOMIC(inc_##U, U, U, old >= a ? 0 : old + 1)                                                  \
    ATOMIC(dec_##U, U, U, old == 0 || old > a ? a : old - 1)                                       \
    ATOMIC(min_##U, U, U, LESSER(old, a))                                                          \
    ATOMIC(max_##U, U, U, GREATER(old, a))                                                         \
    ATOMIC(min_##I, I, U, LESSER(old, a))                                                          \
    ATOMIC(max_##I, I, U, GREATER(old, a))                                                         \
    ATOMIC(add_##F, F, U, old + a)                                                                 \
    ATOMIC(min_##F, F, U, least_##Real(old, a))                                                    \
    ATOMIC(max_##F, F, U, greatest_##Real(old, a))

ATOMICS(u32, i32, f32, float)
ATOMICS(u64, i64, f64, double)

static uint32_t half_sum(uint16_t a, uint16_t b) {
    return bits_of_half((float)half_from(a) + (float)half_from(b));
}

static uint32_t bfloat_sum(uint16_t a, uint16_t b) {
    return to_bfloat(from_bfloat(a) + from_bfloat(b));
}

ATOMIC(pk_add_f16, u32, u32, half_sum(old, a) | half_sum(old >> 16, a >> 16) << 16)
ATOMIC(pk_add_bf16, u32, u32, bfloat_sum(old, a) | bfloat_sum(old >> 16, a >> 16) << 16)
