// waits PREFIX: launches the kernels whose names start with PREFIX. Those named compiled_* are
// ordinary code. The others are assembly, each for one rule of waiting, and either safe or unsafe.
#include <hip/hip_runtime.h>

#include <cstring>

constexpr int GROUP = 128;

struct Listed {
    const char *name;
    void (*kernel)(int *, const int *);
    const Listed *next;
    static inline const Listed *first;
    Listed(const char *name, void (*kernel)(int *, const int *))
        : name(name), kernel(kernel), next(first) {
        first = this;
    }
};

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(int *, const int *);                                           \
    static const Listed listed_##name(#name, name);                                                \
    extern "C" __global__ void name(int *out, const int *in)

KERNEL(compiled_global) {
    const int *own = in + threadIdx.x;
    out[threadIdx.x] = (own[0] * 3 ^ own[GROUP]) * own[2 * GROUP] + own[own[3 * GROUP]];
}

KERNEL(compiled_lds) {
    __shared__ int shared[4 * GROUP];
    for (int i = 0; i < 4; ++i)
        shared[threadIdx.x + i * GROUP] = threadIdx.x * i;
    __syncthreads();
    out[threadIdx.x] = __shfl_xor(shared[shared[threadIdx.x ^ 77] + shared[threadIdx.x ^ 200]], 3);
}

KERNEL(compiled_flat) {
    __shared__ int shared[GROUP];
    shared[threadIdx.x] = 1;
    const int *anywhere = threadIdx.x % 2 ? shared : in;
    asm volatile("" : "+v"(anywhere));
    out[threadIdx.x] = 5 * anywhere[threadIdx.x];
}

KERNEL(compiled_scratch) {
    int own[300];
    for (int i = 0; i < 300; ++i)
        own[i] = i * threadIdx.x;
    out[threadIdx.x] = 7 * own[in[threadIdx.x] + 1];
}

KERNEL(compiled_atomic) { out[1 + threadIdx.x] = 3 * atomicAdd(out, 1); }

// clang-format off
#ifdef __GFX12__
#define MEMORY_WAIT(count) "s_wait_loadcnt " #count "\n"
#define LDS_WAIT(count) "s_wait_dscnt " #count "\n"
#define SCALAR_WAIT(count) "s_wait_kmcnt " #count "\n"
#else
#define MEMORY_WAIT(count) "s_waitcnt vmcnt(" #count ")\n"
#define LDS_WAIT(count) "s_waitcnt lgkmcnt(" #count ")\n"
#define SCALAR_WAIT LDS_WAIT
#endif
#ifdef __GFX8__
#define LOAD(to) "flat_load_dword " #to ", %0\n"
#define STORE(from) "flat_store_dword %0, " #from "\n"
#else
#define LOAD(to) "global_load_dword " #to ", %0, off\n"
#define STORE(from) "global_store_dword %0, " #from ", off\n"
#endif
#if defined(__GFX8__) || defined(__GFX9__)
#define FLIP_EXEC "s_not_b64 exec, exec\n"
#define HALVE_EXEC "s_mov_b32 exec_lo, 0xffff\n"
#define FILL_EXEC "s_mov_b64 exec, -1\n"
#define INDEXED_MOVE "s_set_gpr_idx_on s20, gpr_idx(SRC0)\n v_mov_b32 v13, v10\n s_set_gpr_idx_off\n"
#else
#define FLIP_EXEC "s_not_b32 exec_lo, exec_lo\n"
#define HALVE_EXEC "s_mov_b32 exec_lo, 0xffff\n"
#define FILL_EXEC "s_mov_b32 exec_lo, -1\n"
#define INDEXED_MOVE "s_mov_b32 m0, s20\n v_movrels_b32 v13, v10\n"
#endif
#define LDS_LOAD(to) "ds_read_b32 " #to ", %2\n"
#define SCALAR_LOAD(to) "s_load_dword " #to ", %1, 0\n"
#define FLAT_LDS_LOAD(to) "flat_load_dword " #to ", %3\n"
#define USE(from) "v_mov_b32 v13, " #from "\n"
#define CLEAR(to) "v_mov_b32 " #to ", 0\n"
#define ALL_WAITS MEMORY_WAIT(0) LDS_WAIT(0) SCALAR_WAIT(0)

// These need instructions that only some families have, and do nothing on the others.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define WITH_HALVES(code) code
#else
#define WITH_HALVES(code) ""
#endif
#ifdef __gfx942__
#define ON_GFX942(code) code
#else
#define ON_GFX942(code) ""
#endif
#define FILL_LDS "s_mov_b32 m0, 0\n s_nop 0\n global_load_lds_dword %0, off\n"

#ifdef __HIP_DEVICE_COMPILE__
#define RULE(name, code)                                                                           \
    KERNEL(name) {                                                                                 \
        __shared__ int shared[GROUP];                                                              \
        asm volatile(ALL_WAITS code FILL_EXEC ALL_WAITS                                            \
                     :: "v"(out + threadIdx.x), "s"(in), "v"(4 * threadIdx.x), "v"(shared + threadIdx.x) \
                     : "v10", "v11", "v12", "v13", "s20", "s21", "vcc", "scc", "memory");          \
    }
#else
#define RULE(name, code) KERNEL(name) {}
#endif

RULE(safe_count, LOAD(v10) LOAD(v11) MEMORY_WAIT(1) USE(v10))
RULE(unsafe_count, LOAD(v10) LOAD(v11) MEMORY_WAIT(1) USE(v11))
RULE(unsafe_other_counter, LDS_LOAD(v10) LDS_LOAD(v11) MEMORY_WAIT(0) USE(v10))
RULE(unsafe_store_data, LOAD(v10) STORE(v10))
RULE(unsafe_after_jump, LOAD(v10) "s_branch 1\n" MEMORY_WAIT(0) USE(v10))
RULE(unsafe_next_round, "s_mov_b32 s20, 0\n 1:" USE(v10) LOAD(v10)
     "s_add_u32 s20, s20, 1\n s_cmp_lt_u32 s20, 2\n s_cbranch_scc1 1b\n")
RULE(safe_full_counter, LDS_LOAD(v10) ".rept 63\n" LDS_LOAD(v11) ".endr\n" USE(v10))
RULE(unsafe_scalar_order, SCALAR_LOAD(s20) SCALAR_LOAD(s21) SCALAR_WAIT(1) USE(s20))
RULE(safe_lds_beside_scalar, LDS_LOAD(v10) SCALAR_LOAD(s20) LDS_LOAD(v11) LDS_WAIT(1) USE(v10))
RULE(unsafe_lds_before_scalar, LDS_LOAD(v10) SCALAR_LOAD(s20) LDS_WAIT(1) USE(v10))
RULE(unsafe_vcc, SCALAR_LOAD(vcc_lo) "s_cbranch_vccz 0\n")
RULE(safe_flat_lds, FLAT_LDS_LOAD(v10) LDS_WAIT(0) USE(v10))
RULE(unsafe_flat_lds, FLAT_LDS_LOAD(v10) MEMORY_WAIT(0) USE(v10))
RULE(safe_other_lanes, HALVE_EXEC LOAD(v10) FLIP_EXEC CLEAR(v10) USE(v10) ALL_WAITS FILL_EXEC USE(v10))
RULE(safe_no_lanes, FLIP_EXEC LOAD(v10) FLIP_EXEC USE(v10))
RULE(safe_other_lane, HALVE_EXEC LOAD(v10) "v_readlane_b32 s20, v10, 16\n")
RULE(unsafe_inactive_lane, HALVE_EXEC LOAD(v10) FLIP_EXEC "v_readlane_b32 s20, v10, 15\n")
RULE(unsafe_overwrite, LOAD(v10) CLEAR(v10) ALL_WAITS USE(v10))
RULE(safe_unread_overwrite, LOAD(v10) CLEAR(v10) ALL_WAITS CLEAR(v10) USE(v10))
RULE(safe_lds_twice, LDS_LOAD(v10) LDS_LOAD(v10) ALL_WAITS USE(v10))
RULE(unsafe_two_paths, LOAD(v10) LDS_LOAD(v10) ALL_WAITS USE(v10))
RULE(safe_index, "s_mov_b32 s20, 1\n" LOAD(v10) INDEXED_MOVE)
RULE(unsafe_index, "s_mov_b32 s20, 1\n" LOAD(v11) INDEXED_MOVE)
RULE(safe_other_half, WITH_HALVES("ds_read_u16_d16_hi v10, %2\n ds_write_b16 %2, v10\n"))
RULE(some_same_half, WITH_HALVES("ds_read_u16_d16_hi v10, %2\n ds_write_b16_d16_hi %2, v10\n"))
RULE(some_store_between, LOAD(v10) STORE(v11) MEMORY_WAIT(1) USE(v10))
RULE(some_memory_twice, LOAD(v10) LOAD(v10) ALL_WAITS USE(v10))
RULE(safe_filled_lds, ON_GFX942(FILL_LDS MEMORY_WAIT(0) LDS_LOAD(v10) ALL_WAITS USE(v10)))
RULE(safe_unused_lds, ON_GFX942(FILL_LDS LDS_LOAD(v10)))
RULE(some_unfilled_lds, ON_GFX942(FILL_LDS LDS_LOAD(v10) ALL_WAITS USE(v10)))
// clang-format on

int main(int, char **words) {
    int *memory;
    const size_t size = 8 * GROUP * sizeof *memory;
    if (hipMalloc(&memory, size) || hipMemset(memory, 0, size))
        return 2;
    for (const Listed *listed = Listed::first; listed; listed = listed->next) {
        const int items = strstr(listed->name, "compiled") ? GROUP : 64;
        if (strncmp(listed->name, words[1], strlen(words[1])) == 0)
            listed->kernel<<<1, items>>>(memory, memory + 4 * GROUP);
    }
    return hipDeviceSynchronize();
}
