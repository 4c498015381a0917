// Plain definitions, for the host, of what has no operator in C.

using f80 = long double;
using f128 = __float128;

template <class T> INLINE T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }

INLINE f16 scaled(f16 a, int exponent) { return (f16)scaled((f64)a, exponent); }

// A sum in single precision would be rounded twice.
INLINE f16 fused(f16 a, f16 b, f16 c) { return (f16)((f128)a * (f128)b + (f128)c); }
INLINE f16x2 fused(f16x2 a, f16x2 b, f16x2 c) {
    return {fused(a.x, b.x, c.x), fused(a.y, b.y, c.y)};
}

template <class T> constexpr T smallest_normal = 0;
template <> constexpr f16 smallest_normal<f16> = __FLT16_MIN__;
template <> constexpr f32 smallest_normal<f32> = __FLT_MIN__;
template <> constexpr f64 smallest_normal<f64> = __DBL_MIN__;

template <class T> INLINE bool is_denormal(T a) {
    return a != 0 && magnitude(a) < smallest_normal<T>;
}
template <class T> INLINE T flushed(T a) { return is_denormal(a) ? with_sign(T(0), a) : a; }
INLINE f16x2 flushed(f16x2 a) { return {flushed(a.x), flushed(a.y)}; }
INLINE f32x2 flushed(f32x2 a) { return {flushed(a.x), flushed(a.y)}; }

// IEEE 754 leaves open whether a result that rounds up to the smallest normal number is tiny.
template <class T> INLINE bool may_be_tiny(T a) { return magnitude(a) == smallest_normal<T>; }
INLINE bool may_be_tiny(f16x2 a) { return may_be_tiny(a.x) || may_be_tiny(a.y); }
INLINE bool may_be_tiny(f32x2 a) { return may_be_tiny(a.x) || may_be_tiny(a.y); }

template <class T> INLINE bool is_finite(T a) { return __builtin_isfinite(a); }

// Truncates to an integer type, with the nearest limit for what is out of range, and 0 for NaN.
template <class T> static T saturating(f80 a) {
    const bool is_signed = T(-1) < 0;
    const T highest = (Bits<T>)-1 >> is_signed, lowest = ~highest;
    if (a != a)
        return 0;
    return a >= highest ? highest : a <= lowest ? lowest : (T)a;
}

static f64 mantissa_of(f64 a) {
    int exponent;
    return __builtin_frexp(a, &exponent);
}

static int exponent_of(f64 a) {
    int exponent;
    __builtin_frexp(a, &exponent);
    return is_finite(a) ? exponent : 0;
}

// OpenCL's fract, which stays below 1.
template <class T> static T fraction_of(T a) {
    return a != a ? a : min(T(a - rounded_down(a)), as<T>(bits(T(1)) - 1));
}

static f16 half_toward_zero(f32 a) {
    const f16 nearest = a;
    return magnitude((f32)nearest) > magnitude(a) ? as<f16>(bits(nearest) - 1) : nearest;
}

// Returns field `index` of a word that is cut into fields of `size` bits.
static i64 field(u64 word, int size, int index, bool is_signed) {
    const u64 top = word << (64 - size * (index + 1));
    return is_signed ? (i64)top >> (64 - size) : top >> (64 - size);
}

INLINE u32x4 widened(u32 bytes) { return converted<u32x4>(as<u8x4>(bytes)); }

static i64 dot(u32 a, bool a_signed, u32 b, bool b_signed, int size) {
    i64 sum = 0;
    for (int index = 0; index < 32 / size; index++)
        sum += field(a, size, index, a_signed) * field(b, size, index, b_signed);
    return sum;
}

static u32 sum_of_distances(u32 a, u32 b, int size, bool skip_zeros_of_b = false) {
    u32 sum = 0;
    for (int index = 0; index < 32 / size; index++)
        if (!skip_zeros_of_b || field(b, size, index, false))
            sum += distance(field(a, size, index, false), field(b, size, index, false));
    return sum;
}

static u32 permuted_bytes(u32 high, u32 low, u32 selectors) {
    const u64 both = (u64)high << 32 | low;
    u32 result = 0;
    for (int index = 0; index < 4; index++) {
        const int selector = field(selectors, 8, index, false);
        u8 byte = selector == 12 ? 0 : 0xff;
        if (selector < 8)
            byte = field(both, 8, selector, false);
        else if (selector < 12)
            byte = field(both, 16, selector - 8, true) < 0 ? 0xff : 0;
        result |= (u32)byte << 8 * index;
    }
    return result;
}
