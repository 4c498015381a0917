// A program for machines with several cards. Each argument names one thing to do.
#include <cstdio>
#include <cstring>
#include <hip/hip_runtime.h>
#include <string>
#include <vector>

#define OK(call) require((call) == hipSuccess, #call)

constexpr int kCount = 1 << 18;
static bool checks_results = true;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    std::printf("Failed: %s\n", what);
    std::exit(1);
}

// Only the code of the right target has the right width.
__global__ void add_width(const int *in, int *out) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    out[at] = in[at] + __popcll(__ballot(1));
}

// A newer HIP has this kernel of its own, which the driver has no shortcut for.
extern "C" __global__ void __amd_rocclr_fillBufferUnAligned(int *out, int value) {
    out[threadIdx.x] = value;
}

// The driver has a shortcut for this name, but with other arguments.
extern "C" __global__ void __amd_rocclr_copyBuffer(int *out, const int *in) {
    out[threadIdx.x] = in[threadIdx.x] + 1;
}

extern "C" __global__ void __amd_rocclr_unheardOf() {
#ifdef __gfx1102__
    asm volatile("ds_append v0 gds" ::: "v0");
#endif
}

static int count() {
    int cards = 0;
    return hipGetDeviceCount(&cards) == hipSuccess ? cards : 0;
}

static int *filled_on(int card, int value) {
    int *buffer;
    OK(hipSetDevice(card));
    OK(hipMalloc(&buffer, kCount * sizeof(int)));
    OK(hipMemsetD32(buffer, value, kCount));
    OK(hipDeviceSynchronize());
    return buffer;
}

static void expect(const int *buffer, int value, int length = kCount) {
    std::vector<int> seen(length);
    OK(hipMemcpy(seen.data(), buffer, length * sizeof(int), hipMemcpyDeviceToHost));
    require(!checks_results || seen == std::vector<int>(length, value), "the result is right");
}

static void compute_on(int card, const int *input) {
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, card));
    int *output = filled_on(card, 0);
    add_width<<<4, 64>>>(input, output);
    OK(hipGetLastError());
    expect(output, 100 + properties.warpSize, 4 * 64);
}

static void list() {
    for (int card = 0; card < count(); ++card) {
        hipDeviceProp_t own;
        OK(hipGetDeviceProperties(&own, card));
        std::printf("card|%s|%s|%zu|%d|%d\n", own.gcnArchName, own.name, own.totalGlobalMem >> 30,
                    own.integrated, own.maxThreadsPerMultiProcessor / own.warpSize);
    }
}

// HIP copies a few bytes with a kernel, and many with a copy engine.
static void copy() {
    for (const int length : {16, kCount}) {
        const int *from = filled_on(0, 7);
        int *to = filled_on(1, 0);
        OK(hipMemcpyPeer(to, 1, from, 0, length * sizeof(int)));
        OK(hipDeviceSynchronize());
        expect(to, 7, length);
    }
}

static void reach(bool enables_access) {
    const int *input = filled_on(0, 100);
    int can_access = 0;
    OK(hipDeviceCanAccessPeer(&can_access, 1, 0));
    require(can_access, "the cards are peers");
    OK(hipSetDevice(1));
    if (enables_access)
        OK(hipDeviceEnablePeerAccess(0, 0));
    compute_on(1, input);
}

static void fill_memory() {
    for (int card = 0; card < count(); ++card) {
        size_t free, total;
        void *most;
        OK(hipSetDevice(card));
        OK(hipMemGetInfo(&free, &total));
        require(free > total * 0.9, "another card's buffer takes none of this one's memory");
        OK(hipMalloc(&most, total * 0.6));
        OK(hipMemGetInfo(&free, &total));
        require(free < total * 0.5, "a buffer takes its card's memory");
    }
}

static void use_kernels_of_the_runtime() {
    int *first = filled_on(0, 0), *second = filled_on(0, 0);
    __amd_rocclr_fillBufferUnAligned<<<1, 64>>>(first, 41);
    __amd_rocclr_copyBuffer<<<1, 64>>>(second, first);
    expect(second, 42, 64);
}

int main(int length, char **words) {
    for (const std::string &word : std::vector<std::string>(words + 1, words + length)) {
        if (word == "list")
            list();
        else if (word == "first" || word == "last") {
            const int card = word == "first" ? 0 : count() - 1;
            compute_on(card, filled_on(card, 100));
        } else if (word == "copy")
            copy();
        else if (word == "reach" || word == "trespass")
            reach(word == "reach");
        else if (word == "unchecked")
            checks_results = false;
        else if (word == "memory")
            fill_memory();
        else if (word == "runtime")
            use_kernels_of_the_runtime();
        else if (word == "unheard-of")
            __amd_rocclr_unheardOf<<<1, 64>>>();
        else if (word == "child")
            require(std::system("echo \"child|${ROCR_VISIBLE_DEVICES-unset}\"") == 0, "sh runs");
        else
            require(false, word.c_str());
    }
    OK(hipDeviceSynchronize());
}
