// Has each of a few generators launch its kernels.
#include <hip/hip_runtime_api.h>
#include <hiprand/hiprand.h>
#include <initializer_list>

constexpr size_t kCount = 1024;

int main() {
    float *numbers;
    if (hipMalloc(&numbers, kCount * sizeof *numbers))
        return 1;
    for (const auto type : {HIPRAND_RNG_PSEUDO_XORWOW, HIPRAND_RNG_PSEUDO_PHILOX4_32_10}) {
        hiprandGenerator_t generator;
        if (hiprandCreateGenerator(&generator, type) ||
            hiprandGenerateNormal(generator, numbers, kCount, 0, 1))
            return 1;
    }
    return hipDeviceSynchronize();
}
