// Checks the numbers of generators on the GPU against those of the same generators on the host.
#include "../checks/device_array.h"
#include <rocrand/rocrand.h>

constexpr size_t kCount = 1024;

static void draw(decltype(rocrand_create_generator) create, rocrand_rng_type type, float *numbers) {
    rocrand_generator generator;
    TRY(create(&generator, type));
    TRY(rocrand_generate_uniform(generator, numbers, kCount));
    TRY(hipDeviceSynchronize());
    TRY(rocrand_destroy_generator(generator));
}

static bool generates(const char *name, rocrand_rng_type type) {
    const DeviceArray<float> actual(kCount);
    std::vector<float> expected(kCount);
    draw(rocrand_create_generator, type, actual.data);
    draw(rocrand_create_generator_host, type, expected.data());
    // Only the scaling of an integer rounds, and the GPU may fuse its two steps.
    return matches(name, actual.read(), expected, kFloatUnit);
}

int main() {
    const bool philox = generates("philox", ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
    const bool xorwow = generates("xorwow", ROCRAND_RNG_PSEUDO_XORWOW);
    const bool mrg = generates("mrg32k3a", ROCRAND_RNG_PSEUDO_MRG32K3A);
    return philox && xorwow && mrg ? 0 : 1;
}
