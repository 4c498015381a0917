// Compiles a kernel that includes headers of C++ and of ROCm, and launches it.
#include <cstdio>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <string>

constexpr char kSource[] = R"(
#include <type_traits>
#include <rocrand/rocrand_version.h>
extern "C" __global__ void store(int *out) { *out = std::is_signed<int>::value + ROCRAND_VERSION; }
)";

int main() {
    hiprtcProgram program;
    size_t size = 0;
    if (hiprtcCreateProgram(&program, kSource, "store.hip", 0, nullptr, nullptr))
        return 1;
    if (hiprtcCompileProgram(program, 0, nullptr)) {
        hiprtcGetProgramLogSize(program, &size);
        std::string log(size, '\0');
        hiprtcGetProgramLog(program, log.data());
        std::fputs(log.c_str(), stderr);
        return 1;
    }
    hiprtcGetCodeSize(program, &size);
    std::string code(size, '\0');
    hiprtcGetCode(program, code.data());

    hipModule_t module;
    hipFunction_t store;
    void *out, *arguments[] = {&out};
    return hipMalloc(&out, sizeof(int)) || hipModuleLoadData(&module, code.data()) ||
           hipModuleGetFunction(&store, module, "store") ||
           hipModuleLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) ||
           hipDeviceSynchronize();
}
