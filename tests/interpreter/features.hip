// features SCENE: sound and broken uses of what a kernel can do beyond arithmetic. A scene that has
// a result checks it, and the exit status is 1 if that is wrong.
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <unistd.h>

#define CHECK(call)                                                                                \
    if ((call) != hipSuccess)                                                                      \
    exit(2)

namespace {

constexpr int GROUP = 128, GROUPS = 12, ITEMS = GROUP * GROUPS;
int *out, seen[ITEMS];

__device__ int item() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Expected> bool all_are(Expected expected, int count = ITEMS) {
    CHECK(hipMemcpy(seen, out, sizeof seen, hipMemcpyDeviceToHost));
    for (int i = 0; i < count; ++i)
        if (seen[i] != expected(i)) {
            printf("item %d has %d, and %d is expected\n", i, seen[i], expected(i));
            return false;
        }
    return true;
}

bool ends() { return hipDeviceSynchronize() == hipSuccess; }

} // namespace

// Sound

__host__ __device__ __noinline__ int paths(int steps) {
    return steps < 2 ? 1 : paths(steps - 1) + paths(steps - 2);
}
__device__ __noinline__ int twice(int x) { return 2 * x; }
__global__ void calls(int *out) {
    int (*volatile chosen)(int) = threadIdx.x % 3 ? paths : twice;
    out[item()] = chosen(threadIdx.x % 7);
}

__device__ __noinline__ int element(const int *anywhere, int index) { return anywhere[index]; }
__global__ void flat_pointers(int *out) {
    __shared__ int shared[GROUP];
    int own[24];
    for (int i = 0; i < 24; ++i)
        own[i] = item() + i;
    shared[threadIdx.x] = -threadIdx.x;
    __syncthreads();
    out[item()] = element(threadIdx.x % 2 ? own : shared, threadIdx.x % 24);
}

__global__ void counts(int *out) { atomicAdd(out + threadIdx.x % 4, 1); }

__global__ void prints() {
    if (item() == 131)
        printf("item %d says %s %.1f\n", item(), "hello", 2.5);
}

__global__ void allocates(int *out) {
    volatile int *own = static_cast<int *>(malloc(24));
    own[5] = item();
    out[item()] = own[5];
    free(const_cast<int *>(own));
}

__global__ void rotates(int *out) {
    int value = item();
    for (int round = 0; round < 3; ++round) {
        out[item()] = value;
        cooperative_groups::this_grid().sync();
        value = out[(item() + GROUP) % ITEMS];
        cooperative_groups::this_grid().sync();
    }
    out[item()] = value;
}

__device__ int awaited(int *flag) {
    int value;
    while (!(value = __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM)))
        continue;
    return value;
}

// Each group waits for the one that starts after it.
__global__ void waits_for_next(int *out) {
    const int before = blockIdx.x + 1 < gridDim.x ? awaited(out + item() + GROUP) : 0;
    __hip_atomic_store(out + item(), before + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void relays(int *flag, int *out) { out[item()] = awaited(flag); }
__global__ void raises(int *flag) { atomicExch(flag, 7); }

__global__ void churns(int *out, int rounds) {
    unsigned state = item();
    for (int round = 0; round < rounds; ++round)
        state = state * state + 1;
    out[item()] = state;
}

__global__ void reads_unwritten(int *out) {
    __shared__ volatile int shared[GROUP];
    volatile int own[8];
    int in_register;
    asm volatile("v_mov_b32 %0, v40" : "=v"(in_register) : : "v40");
    out[item()] = in_register & shared[threadIdx.x] & own[threadIdx.x % 8] & out[item()];
}

// Right only where a wave has 32 lanes

__global__ void keeps_votes_in_a_word(int *out) {
    const unsigned votes = __ballot(threadIdx.x % 64 < 48);
    out[item()] = votes >> threadIdx.x % 32 & 1;
}

__global__ void fills_a_tile(int *out) {
    out[blockIdx.x * 32 + threadIdx.x] = 1; // The tile's store.
}

// Broken

__global__ void asserts() { assert(item() != 133); }
__global__ void lacks() { asm volatile(".long 0xffffffff"); }
__global__ void uses_gds(int *out) {
#if !defined(__GFX12__) && !defined(__gfx90a__) && !defined(__gfx942__)
    asm volatile("ds_add_u32 %0, %0 gds" : : "v"(0));
#else
    asm volatile("s_getreg_b32 s0, hwreg(5)" : : : "s0");
#endif
}

__global__ void writes_lds_at(int *out, int index) {
    extern __shared__ int shared[];
    shared[threadIdx.x + index] = 1;
    __syncthreads();
    out[item()] = shared[threadIdx.x];
}

__global__ void lacks_a_barrier(int *out) {
    __shared__ volatile int shared[GROUP];
    shared[threadIdx.x] = 1;
    out[item()] = shared[GROUP - 1 - threadIdx.x];
}

__device__ __noinline__ int descend(int depth) {
    volatile int frame[16];
    frame[depth % 16] = depth;
    return depth ? descend(depth - 1) + frame[depth % 16] : 0;
}
__global__ void recurses(int *out) { out[item()] = descend(1000); }

__device__ int table[16];
__global__ void writes_table(int index) { table[index] = 1; }

struct Pointer {
    int *to;
};
__global__ void writes_through(Pointer pointer) { pointer.to[item()] = 1; }

namespace {

bool cooperates() {
    void *arguments[] = {&out};
    CHECK(hipLaunchCooperativeKernel(rotates, GROUPS, GROUP, arguments, 0, nullptr));
    return all_are([](int i) { return (i + 3 * GROUP) % ITEMS; });
}

// The flag is raised by a kernel of another stream, or by the host.
bool waits_for_flag(bool from_host) {
    int *flag;
    hipStream_t first, second;
    CHECK(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    CHECK(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
    relays<<<GROUPS, GROUP, 0, first>>>(flag, out);
    usleep(50000);
    CHECK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    if (from_host)
        __atomic_store_n(flag, 7, __ATOMIC_RELEASE);
    else
        raises<<<1, 1, 0, second>>>(flag);
    return ends() && all_are([](int) { return 7; });
}

double seconds_of(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Compares the processor time of the waiting thread with that of the whole process. One wave keeps
// one thread busy, so the process must not use much more processor time than time passes.
bool waits_asleep() {
    churns<<<1, 1>>>(out, 1);
    CHECK(hipDeviceSynchronize());
    const double own = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    const double all = seconds_of(CLOCK_PROCESS_CPUTIME_ID), start = seconds_of(CLOCK_MONOTONIC);
    churns<<<1, 1>>>(out, 5000000);
    CHECK(hipDeviceSynchronize());
    churns<<<1, 1>>>(out, 5000000);
    CHECK(hipMemcpy(seen, out, sizeof seen, hipMemcpyDeviceToHost));
    const double used = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - all;
    const double share = (seconds_of(CLOCK_THREAD_CPUTIME_ID) - own) / used;
    const double busy = used / (seconds_of(CLOCK_MONOTONIC) - start);
    printf("the waiting thread has used %.3f of the time of %.2f cores\n", share, busy);
    return share < 0.25 && busy < 1.2;
}

bool tiles() {
    hipDeviceProp_t card;
    CHECK(hipGetDeviceProperties(&card, 0));
    fills_a_tile<<<ITEMS / 32, card.warpSize>>>(out);
    return all_are([](int) { return 1; });
}

#define LAUNCH(kernel, ...) kernel<<<GROUPS, GROUP>>>(__VA_ARGS__)
#define SCENE(name, ...)                                                                           \
    if (strcmp(scene, #name) == 0)                                                                 \
    return __VA_ARGS__

bool play(const char *scene) {
    if (strcmp(scene, "poison") != 0)
        CHECK(hipMemset(out, 0, sizeof seen));
    CHECK(hipDeviceSynchronize());
    SCENE(calls, LAUNCH(calls, out),
          all_are([](int i) { return i % GROUP % 3 ? paths(i % GROUP % 7) : i % GROUP % 7 * 2; }));
    SCENE(flat, LAUNCH(flat_pointers, out),
          all_are([](int i) { return i % 2 ? i + i % GROUP % 24 : -(i % GROUP % 24); }));
    SCENE(atomics, LAUNCH(counts, out), all_are([](int) { return ITEMS / 4; }, 4));
    SCENE(printf, LAUNCH(prints), ends());
    SCENE(malloc, LAUNCH(allocates, out), all_are([](int i) { return i; }));
    SCENE(cooperative, cooperates());
    SCENE(chain, LAUNCH(waits_for_next, out), all_are([](int i) { return GROUPS - i / GROUP; }));
    SCENE(other_stream, waits_for_flag(false));
    SCENE(host_flag, waits_for_flag(true));
    SCENE(asleep, waits_asleep());
    SCENE(poison, LAUNCH(reads_unwritten, out), all_are([](int) { return -1; }));
    SCENE(lds, (writes_lds_at<<<GROUPS, GROUP, 4 * GROUP>>>(out, 0)),
          all_are([](int) { return 1; }));
    SCENE(votes, LAUNCH(keeps_votes_in_a_word, out),
          all_are([](int i) { return int(i % 64 < 48); }));
    SCENE(tiles, tiles());
    SCENE(assert, LAUNCH(asserts), ends());
    SCENE(illegal, LAUNCH(lacks), ends());
    SCENE(unmodelled, LAUNCH(uses_gds, out), ends());
    SCENE(past_lds, (writes_lds_at<<<GROUPS, GROUP, 4 * GROUP>>>(out, 1)), ends());
    SCENE(before_lds, (writes_lds_at<<<GROUPS, GROUP, 4 * GROUP>>>(out, -1)), ends());
    SCENE(table, LAUNCH(writes_table, 15), ends());
    SCENE(past_table, LAUNCH(writes_table, 64), ends());
    SCENE(far_past_table, LAUNCH(writes_table, 1 << 16), ends());
    SCENE(race, LAUNCH(lacks_a_barrier, out), ends());
    SCENE(deep, LAUNCH(recurses, out), ends());
    SCENE(freed, hipFree(out) == hipSuccess && (LAUNCH(writes_through, Pointer{out}), ends()));
    SCENE(null, LAUNCH(writes_through, Pointer{}), ends());
    SCENE(host_memory, LAUNCH(writes_through, Pointer{seen}), ends());
    SCENE(unawaited, LAUNCH(churns, out, 100000), LAUNCH(writes_through, Pointer{out + 1}), true);
    SCENE(long, LAUNCH(churns, out, 100000), ends());
    SCENE(endless, (churns<<<1, 1>>>(out, 1)), LAUNCH(relays, out + 1, out + 2), ends());
    exit(3);
}

} // namespace

int main(int count, char **scenes) {
    CHECK(hipMalloc(&out, sizeof seen));
    for (int i = 1; i < count; ++i)
        if (!play(scenes[i])) {
            printf("%s is wrong\n", scenes[i]);
            return 1;
        }
}
