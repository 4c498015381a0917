// Scalar arithmetic, in RDNA3's spelling. An expression also sees the old result `d`, and `scc`.
#include "vectors.h"

#define SCALAR2(name, D, A, B, expression)                                                         \
    TYPED_HANDLER(name, D##_LETTER A##_LETTER B##_LETTER) {                                        \
        UNUSED const A a = *(const Unaligned_##A *)source(wave, op->a);                            \
        UNUSED const B b = *(const Unaligned_##B *)source(wave, op->b);                            \
        UNUSED uint32_t *scc = &wave->scalars[SCC];                                                \
        UNUSED D d = *(Unaligned_##D *)place(wave, op->d);                                         \
        const D result = expression;                                                               \
        *(Unaligned_##D *)place(wave, op->d) = result;                                             \
        return op + 1;                                                                             \
    }
#define SCALAR1(name, D, A, expression) SCALAR2(name, D, A, none, expression)
#define SCALAR(name, Type, expression) SCALAR2(name, Type, Type, Type, expression)

typedef uint32_t Unaligned_u32, Unaligned_none;
typedef int32_t Unaligned_i32;
typedef uint64_t Unaligned_u64 __attribute__((aligned(4)));
typedef int64_t Unaligned_i64 __attribute__((aligned(4)));

// These set SCC, to whether the value is not zero and to whether it overflows.
#define TESTED(value) (d = (value), *scc = d != 0, d)
#define CHECKED(operation, a, b) (*scc = __builtin_##operation##_overflow(a, b, &d), d)

// `where` has the field's first bit, and its width 16 bits further up.
INLINE u64 field_of(u64 x, u32 where, u32 bits, bool is_signed) {
    const u32 first = where % bits, width = LESSER(where >> 16 & 127, bits - first);
    if (!width)
        return 0;
    const u64 on_top = x << (64 - first - width);
    return is_signed ? (u64)((i64)on_top >> (64 - width)) : on_top >> (64 - width);
}

#define BIT_OPERATIONS(bits, U, I)                                                                 \
    SCALAR1(s_mov_b##bits, U, U, a)                                                                \
    SCALAR(s_cselect_b##bits, U, *scc ? a : b)                                                     \
    SCALAR1(s_not_b##bits, U, U, TESTED(~a))                                                       \
    SCALAR(s_and_b##bits, U, TESTED((a & b)))                                                      \
    SCALAR(s_or_b##bits, U, TESTED(a | b))                                                         \
    SCALAR(s_xor_b##bits, U, TESTED(a ^ b))                                                        \
    SCALAR(s_and_not1_b##bits, U, TESTED(a & ~b))                                                  \
    SCALAR(s_or_not1_b##bits, U, TESTED(a | ~b))                                                   \
    SCALAR(s_nand_b##bits, U, TESTED(~(a & b)))                                                    \
    SCALAR(s_nor_b##bits, U, TESTED(~(a | b)))                                                     \
    SCALAR(s_xnor_b##bits, U, TESTED(~(a ^ b)))                                                    \
    SCALAR2(s_lshl_b##bits, U, U, u32, TESTED(a << b % bits))                                      \
    SCALAR2(s_lshr_b##bits, U, U, u32, TESTED(a >> b % bits))                                      \
    SCALAR2(s_ashr_i##bits, I, I, u32, TESTED(a >> b % bits))                                      \
    SCALAR2(s_bfe_u##bits, U, U, u32, TESTED(field_of(a, b, bits, false)))                         \
    SCALAR2(s_bfe_i##bits, I, I, u32, TESTED(field_of(a, b, bits, true)))                          \
    SCALAR2(s_bfm_b##bits, U, u32, u32, ((1ull << a % bits) - 1) << b % bits)                      \
    SCALAR1(s_bcnt0_i32_b##bits, u32, U, TESTED(bits - __builtin_popcountll(a)))                   \
    SCALAR1(s_ff0_i32_b##bits, u32, U, ~a ? __builtin_ctzll(~a) : -1)                              \
    SCALAR1(s_bcnt1_i32_b##bits, u32, U, TESTED(__builtin_popcountll(a)))                          \
    SCALAR1(s_ctz_i32_b##bits, u32, U, a ? __builtin_ctzll(a) : -1)                                \
    SCALAR1(s_clz_i32_u##bits, u32, U, a ? __builtin_clzll(a) - (64 - bits) : -1)                  \
    SCALAR1(s_bitset0_b##bits, U, u32, d & ~(1ull << a % bits))                                    \
    SCALAR1(s_bitset1_b##bits, U, u32, d | 1ull << a % bits)                                       \
    SCALAR2(s_bitcmp_b##bits, u32, U, u32, (a >> b % bits & 1) == op->imm)                         \
    SCALAR2(s_cmp_u##bits, u32, U, U, SATISFIES(op->imm, a, b))

BIT_OPERATIONS(32, u32, i32)
BIT_OPERATIONS(64, u64, i64)

SCALAR2(s_cmp_i32, u32, i32, i32, SATISFIES(op->imm, a, b))
SCALAR1(s_brev_b32, u32, u32, reversed_bits(a))
SCALAR1(s_brev_b64, u64, u64, (u64)reversed_bits(a) << 32 | reversed_bits(a >> 32))
SCALAR1(s_cls_i32, i32, i32, leading_zeros(a ^ a >> 31))
SCALAR1(s_cls_i32_i64, i32, i64, a ^ a >> 63 ? __builtin_clzll(a ^ a >> 63) : -1)
SCALAR1(s_sext_i32_i8, i32, i32, (int8_t)a)
SCALAR1(s_sext_i32_i16, i32, i32, (int16_t)a)
// Bit 0 of `imm` picks the high half of `a`, and bit 1 that of `b`.
SCALAR(s_pack_b32_b16, u32, (uint16_t)(a >> 16 * (op->imm & 1)) | b >> 8 * (op->imm & 2) << 16)

SCALAR(s_add_u32, u32, CHECKED(add, a, b))
SCALAR(s_add_i32, i32, CHECKED(add, a, b))
SCALAR(s_sub_u32, u32, CHECKED(sub, a, b))
SCALAR(s_sub_i32, i32, CHECKED(sub, a, b))
SCALAR(s_addc_u32, u32, CHECKED(add, (u64)a + *scc, b))
SCALAR(s_subb_u32, u32, CHECKED(sub, a, (u64)b + *scc))
SCALAR(s_lshl_add_u32, u32, CHECKED(add, (u64)a << op->imm, b))
SCALAR(s_add_u64, u64, a + b)
SCALAR(s_sub_u64, u64, a - b)
SCALAR(s_mul_u64, u64, (a * b))
SCALAR(s_mul_i32, u32, (a * b))
SCALAR(s_mul_hi_u32, u32, ((u64)a * b) >> 32)
SCALAR(s_mul_hi_i32, i32, ((i64)a * b) >> 32)
SCALAR(s_min_u32, u32, (*scc = a < b) ? a : b)
SCALAR(s_min_i32, i32, (*scc = a < b) ? a : b)
SCALAR(s_max_u32, u32, (*scc = a > b) ? a : b)
SCALAR(s_max_i32, i32, (*scc = a > b) ? a : b)
SCALAR1(s_abs_i32, i32, i32, TESTED(a < 0 ? -a : a))
SCALAR(s_absdiff_i32, i32, TESTED(a - b < 0 ? b - a : a - b))

// These two move a scalar, where one of the places is M0 scalars further on. `extra` is the number
// of scalars that can be reached.
HANDLER(move_from_indexed_scalar) {
    const uint32_t index = wave->scalars[M0];
    *place(wave, op->d) = index < op->extra ? source(wave, op->a)[index] : -1;
    return op + 1;
}

HANDLER(move_to_indexed_scalar) {
    const uint32_t index = wave->scalars[M0];
    if (index < op->extra)
        place(wave, op->d)[index] = *source(wave, op->a);
    return op + 1;
}
