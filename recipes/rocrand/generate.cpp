// Has each of a few generators launch its kernels.
#include <cstdio>
#include <hip/hip_runtime.h>
#include <rocrand/rocrand.h>

constexpr size_t kCount = 1024;

int main() {
    float *numbers;
    if (hipMalloc(&numbers, kCount * sizeof *numbers) != hipSuccess)
        return 1;
    for (const auto type : {ROCRAND_RNG_PSEUDO_XORWOW, ROCRAND_RNG_PSEUDO_PHILOX4_32_10,
                            ROCRAND_RNG_PSEUDO_MRG32K3A}) {
        rocrand_generator generator;
        rocrand_status status = rocrand_create_generator(&generator, type);
        if (status == ROCRAND_STATUS_SUCCESS)
            status = rocrand_generate_uniform(generator, numbers, kCount);
        if (status != ROCRAND_STATUS_SUCCESS) {
            std::fprintf(stderr, "generator %d failed with status %d\n", type, status);
            return 1;
        }
        rocrand_destroy_generator(generator);
    }
}
