// A transform, whose kernel rocFFT compiles and then launches.
#include <hip/hip_runtime_api.h>
#include <hipfft/hipfft.h>

constexpr int kLength = 1000;

int main() {
    hipfftHandle plan;
    hipfftComplex *data;
    return hipMalloc(&data, kLength * sizeof *data) ||
           hipfftPlan1d(&plan, kLength, HIPFFT_C2C, 1) ||
           hipfftExecC2C(plan, data, data, HIPFFT_FORWARD) || hipDeviceSynchronize();
}
