// A matrix product, which rocBLAS launches, and an LU factorisation, which rocSOLVER launches.
#include <hip/hip_runtime_api.h>
#include <hipblas/hipblas.h>

constexpr int kSide = 128;

int main() {
    float *a, *b;
    int *pivots, *info;
    const float one = 1;
    hipblasHandle_t handle;
    return hipMalloc(&a, kSide * kSide * sizeof *a) || hipMalloc(&b, kSide * kSide * sizeof *b) ||
           hipMalloc(&pivots, kSide * sizeof *pivots) || hipMalloc(&info, sizeof *info) ||
           hipblasCreate(&handle) ||
           hipblasSgemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, kSide, kSide, kSide, &one, a, kSide, a,
                        kSide, &one, b, kSide) ||
           hipblasSgetrf(handle, kSide, a, kSide, pivots, info) || hipDeviceSynchronize();
}
