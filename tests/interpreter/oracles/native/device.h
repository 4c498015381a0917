// The device's side of a generated program. HIP's headers are left out, as they compile slowly.

#pragma clang force_cuda_host_device begin
#include "common.h"

#define KERNEL(name)                                                                               \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 128))) void name(             \
        const u64 *__restrict inputs, u64 *__restrict outputs, u8 *work)
#define SHARED __attribute__((shared, aligned(16)))
#define EITHER(on_device, on_host) on_device
#define ONLY_WHERE(slot, condition)

INLINE u32 local_id() { return __builtin_amdgcn_workitem_id_x(); }
INLINE u32 group_id() { return __builtin_amdgcn_workgroup_id_x(); }
INLINE u32 lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

INLINE void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

INLINE u32 shuffled(u32 value, u32 lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, value); }

INLINE u64 ballot(bool vote) {
#if WAVE == 32
    return __builtin_amdgcn_ballot_w32(vote);
#else
    return __builtin_amdgcn_ballot_w64(vote);
#endif
}

// These two give a value of which the compiler knows nothing, so that no two checks share code.
template <class T> INLINE T divergent(T word) {
    asm volatile("" : "+v"(word));
    return word;
}

template <class T> INLINE T uniform(T word) {
    asm volatile("" : "+s"(word));
    return word;
}

template <class T> INLINE T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
INLINE f16 scaled(f16 a, int exponent) { return __builtin_ldexpf16(a, exponent); }

// The last word of the resource is the one that Composable Kernel uses for each family.
INLINE __amdgpu_buffer_rsrc_t raw_buffer(void *base, u32 size) {
#if defined(__GFX10__)
    const u32 format = 0x31014000;
#elif defined(__GFX11__) || defined(__GFX12__)
    const u32 format = 0x31004000;
#else
    const u32 format = 0x00020000;
#endif
    return __builtin_amdgcn_make_buffer_rsrc(base, 0, size, format);
}

// A lane's part of a matrix. It converts to whichever type a builtin wants.
template <int size> struct Registers {
    const u64 *words;
    Registers(const u64 *words) : words(words) {}
    template <class T> operator T() const {
        static_assert(sizeof(T) == size);
        T value;
        __builtin_memcpy(&value, words, size);
        return value;
    }
};

// Takes a mode as FLT_ROUNDS numbers it. The compiler knows how the MODE register does.
INLINE void set_rounding(int mode) { __builtin_set_flt_rounds(mode); }

#define STARTS_ROUNDING(mode)

template <class T> INLINE auto in_register(T value) {
    if constexpr (sizeof(T) == 8)
        return bits(value);
    else
        return (u32)bits(value);
}

// Runs one instruction, for those that the compiler never chooses. Its result is %0.
#define VECTOR(type, text, ...)                                                                    \
    ({                                                                                             \
        Bits<type> result;                                                                         \
        asm volatile(text : "=&v"(result) : __VA_ARGS__ : "vcc", "scc");                           \
        as<type>(result);                                                                          \
    })
#define SCALAR(type, text, ...)                                                                    \
    ({                                                                                             \
        Bits<type> result;                                                                         \
        asm volatile(text : "=&s"(result) : __VA_ARGS__ : "vcc", "scc", "m0", "s20", "s21");       \
        as<type>(result);                                                                          \
    })
#pragma clang force_cuda_host_device end

// What a generated program declares between these is for the device.
#define BEGIN_FUNCTIONS _Pragma("clang force_cuda_host_device begin")
#define END_FUNCTIONS _Pragma("clang force_cuda_host_device end")
