// Checks the numbers of generators on the GPU against those of the same generators on the host.
#include "../checks/device_array.h"
#include <hiprand/hiprand.h>

constexpr size_t kCount = 4096;
// A card's fast sine and logarithm are good to about 2^-20, and the host uses exact ones.
constexpr double kNormalError = 0x1p-17;

static bool generates(const std::string &name, hiprandRngType_t type) {
    hiprandGenerator_t on_gpu, on_host;
    TRY(hiprandCreateGenerator(&on_gpu, type));
    TRY(hiprandCreateGeneratorHost(&on_host, type));
    const DeviceArray<unsigned> bits(kCount);
    const DeviceArray<float> normal(kCount);
    std::vector<unsigned> host_bits(kCount);
    std::vector<float> host_normal(kCount);
    const auto draw = [](hiprandGenerator_t generator, unsigned *words, float *numbers) {
        TRY(hiprandSetPseudoRandomGeneratorSeed(generator, 0x123456789abcdef));
        TRY(hiprandGenerate(generator, words, kCount));
        TRY(hiprandGenerateNormal(generator, numbers, kCount, 0.5, 2));
        TRY(hipDeviceSynchronize());
    };
    draw(on_gpu, bits.data, normal.data);
    draw(on_host, host_bits.data(), host_normal.data());
    const bool same_bits = matches(name + " bits", bits.read(), host_bits, 0);
    return matches(name + " normal", normal.read(), host_normal, kNormalError) && same_bits;
}

int main() {
    const bool philox = generates("philox", HIPRAND_RNG_PSEUDO_PHILOX4_32_10);
    const bool xorwow = generates("xorwow", HIPRAND_RNG_PSEUDO_XORWOW);
    return philox && xorwow ? 0 : 1;
}
