// Types and helpers that mean the same on the host and on the device.

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;

template <class T, int count> using Vector = T __attribute__((ext_vector_type(count)));
using i8x4 = Vector<i8, 4>;
using u8x4 = Vector<u8, 4>;
using i16x2 = Vector<i16, 2>;
using u16x2 = Vector<u16, 2>;
using u32x2 = Vector<u32, 2>;
using u32x3 = Vector<u32, 3>;
using u32x4 = Vector<u32, 4>;
using f16x2 = Vector<f16, 2>;
using bf16x2 = Vector<bf16, 2>;
using f32x2 = Vector<f32, 2>;

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

template <int size> struct Unsigned;
template <> struct Unsigned<1> {
    using Type = u8;
};
template <> struct Unsigned<2> {
    using Type = u16;
};
template <> struct Unsigned<4> {
    using Type = u32;
};
template <> struct Unsigned<8> {
    using Type = u64;
};
template <class T> using Bits = typename Unsigned<sizeof(T)>::Type;
template <class T> constexpr int width = 8 * sizeof(T);

template <class T> INLINE Bits<T> bits(T value) { return __builtin_bit_cast(Bits<T>, value); }

// Reads the low bits of an integer as a T.
template <class T> INLINE T as(u64 word) { return __builtin_bit_cast(T, (Bits<T>)word); }

// Stores a result. A narrow one is extended with zeros, which shows what an instruction left in the
// rest of its register.
template <class T> INLINE void put(u64 *slot, T value) {
    if constexpr (sizeof(T) == 8)
        *slot = bits(value);
    else
        *(u32 *)slot = bits(value);
}

// Keeps the compiler from carrying a value past this point in place of loading it.
INLINE void forget_memory() { asm volatile("" ::: "memory"); }

#define UNARY(name, builtin)                                                                       \
    template <class T> INLINE T name(T a) { return __builtin_elementwise_##builtin(a); }
#define BINARY(name, builtin)                                                                      \
    template <class T> INLINE T name(T a, T b) { return __builtin_elementwise_##builtin(a, b); }
UNARY(magnitude, abs)
UNARY(reversed, bitreverse)
UNARY(ones, popcount)
UNARY(rounded_down, floor)
UNARY(rounded_up, ceil)
UNARY(truncated, trunc)
UNARY(rounded_even, roundeven)
UNARY(rounded_away, round)
UNARY(root, sqrt)
BINARY(add_sat, add_sat)
BINARY(sub_sat, sub_sat)
BINARY(with_sign, copysign)
BINARY(minimum, minimum)
BINARY(maximum, maximum)
BINARY(min_num, minimumnum)
BINARY(max_num, maximumnum)

template <class T> INLINE T min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T max(T a, T b) { return a > b ? a : b; }
template <class T> INLINE T median(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }
template <class T> INLINE T clamped(T a, T low, T high) { return min(max(a, low), high); }
template <class T> INLINE T distance(T a, T b) { return max(a, b) - min(a, b); }
template <class T> INLINE T saturated(T a) { return min_num(max_num(a, T(0)), T(1)); }
template <class T> INLINE T shl(T a, u32 count) { return a << (count & (width<T> - 1)); }
template <class T> INLINE T shr(T a, u32 count) { return a >> (count & (width<T> - 1)); }
template <class T> INLINE T rotated(T a, u32 count) {
    return shr(bits(a), count) | shl(bits(a), -count);
}
template <class T> INLINE T divisor(T a) { return a == 0 || a == T(-1) ? T(7) : a; }
template <class T> INLINE int leading_zeros(T a, int of_zero) {
    return __builtin_clzg(bits(a), of_zero);
}
template <class T> INLINE int trailing_zeros(T a, int of_zero) {
    return __builtin_ctzg(bits(a), of_zero);
}
template <class T> INLINE T add_overflows(T a, T b) { return __builtin_add_overflow(a, b, &a); }
template <class T> INLINE T sub_overflows(T a, T b) { return __builtin_sub_overflow(a, b, &a); }
template <class T> INLINE T mul_overflows(T a, T b) { return __builtin_mul_overflow(a, b, &a); }
template <class To, class From> INLINE To converted(From a) {
    return __builtin_convertvector(a, To);
}
template <class T> INLINE i32 whole(T a) { return magnitude(a) < T(30000) ? (i32)a : 5; }
INLINE u32 u24(u32 a) { return a & 0xffffff; }
INLINE i32 i24(u32 a) { return (i32)(a << 8) >> 8; }

INLINE f32 scaled(f32 a, int exponent) { return __builtin_ldexpf(a, exponent); }
INLINE f64 scaled(f64 a, int exponent) { return __builtin_ldexp(a, exponent); }

template <class T> INLINE T load(const void *address) { return *(const T *)address; }
