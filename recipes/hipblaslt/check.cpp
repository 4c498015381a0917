// A matrix product in fp16, with the algorithm that hipBLASLt picks.
#include <hip/hip_runtime_api.h>
#include <hipblaslt/hipblaslt.h>

constexpr int kSide = 256;

int main() {
    void *a, *c;
    const float one = 1;
    int count = 0;
    hipblasLtHandle_t handle;
    hipblasLtMatrixLayout_t square;
    hipblasLtMatmulDesc_t product;
    hipblasLtMatmulPreference_t preference;
    hipblasLtMatmulHeuristicResult_t best;
    return hipMalloc(&a, 2 * kSide * kSide) || hipMalloc(&c, 2 * kSide * kSide) ||
           hipblasLtCreate(&handle) ||
           hipblasLtMatrixLayoutCreate(&square, HIP_R_16F, kSide, kSide, kSide) ||
           hipblasLtMatmulDescCreate(&product, HIPBLAS_COMPUTE_32F, HIP_R_32F) ||
           hipblasLtMatmulPreferenceCreate(&preference) ||
           hipblasLtMatmulAlgoGetHeuristic(handle, product, square, square, square, square,
                                           preference, 1, &best, &count) ||
           count == 0 ||
           hipblasLtMatmul(handle, product, &one, a, square, a, square, &one, c, square, c, square,
                           &best.algo, nullptr, 0, nullptr) ||
           hipDeviceSynchronize();
}
