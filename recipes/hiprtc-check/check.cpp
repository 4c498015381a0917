// Compiles a kernel that includes headers of C++ and of ROCm, and checks what it computes.
#include "../checks/device_array.h"
#include <hip/hiprtc.h>

constexpr int kCount = 96;
constexpr char kSource[] = R"(
#include <type_traits>
#include <rocrand/rocrand_version.h>
static_assert(ROCRAND_VERSION > 0);
extern "C" __global__ void scale(float *values) {
    values[threadIdx.x] *= threadIdx.x + std::is_signed<int>::value;
}
)";

static std::string compiled() {
    hiprtcProgram program;
    size_t size = 0;
    TRY(hiprtcCreateProgram(&program, kSource, "scale.hip", 0, nullptr, nullptr));
    if (hiprtcCompileProgram(program, 0, nullptr)) {
        hiprtcGetProgramLogSize(program, &size);
        std::string log(size, '\0');
        hiprtcGetProgramLog(program, log.data());
        std::fputs(log.c_str(), stderr);
        std::exit(1);
    }
    TRY(hiprtcGetCodeSize(program, &size));
    std::string code(size, '\0');
    TRY(hiprtcGetCode(program, code.data()));
    return code;
}

int main() {
    const std::string code = compiled();
    std::vector<float> expected = uniform<float>(kCount);
    DeviceArray<float> values(expected);
    for (int at = 0; at < kCount; ++at)
        expected[at] *= at + 1;

    hipModule_t module;
    hipFunction_t scale;
    void *arguments[] = {&values.data};
    TRY(hipModuleLoadData(&module, code.data()));
    TRY(hipModuleGetFunction(&scale, module, "scale"));
    TRY(hipModuleLaunchKernel(scale, 1, 1, 1, kCount, 1, 1, 0, nullptr, arguments, nullptr));
    return matches("scale", values.read(), expected, 0) ? 0 : 1;
}
