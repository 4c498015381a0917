// Compiled twice with another NAME, so that a program has two bundles. The table gives each bulk.
#include <hip/hip_runtime.h>

#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)

template <int N> struct Noise {
    unsigned values[N];
    constexpr Noise() : values() {
        unsigned state = SEED;
        for (int i = 0; i < N; i++)
            values[i] = state = state * 1664525u + 1013904223u;
    }
};
static __device__ const Noise<4096> noise;

__global__ void NAMED(kernel_, NAME)(unsigned *out) {
    out[threadIdx.x] = noise.values[*out % 4096];
}

extern "C" int NAME() {
    unsigned *out;
    if (hipMalloc(&out, 256))
        return 1;
    NAMED(kernel_, NAME)<<<1, 64>>>(out);
    return hipGetLastError() || hipDeviceSynchronize();
}
