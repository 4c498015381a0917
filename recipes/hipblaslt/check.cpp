// Checks a matrix product in fp16, with the algorithm that hipBLASLt picks.
#include "../checks/product.h"
#include <hipblaslt/hipblaslt.h>

static hipblasLtMatrixLayout_t layout(int rows, int columns) {
    hipblasLtMatrixLayout_t made;
    TRY(hipblasLtMatrixLayoutCreate(&made, HIP_R_16F, rows, columns, rows));
    return made;
}

int main() {
    // k is a multiple of every kernel's depth, which avoids the recipe's limit on gfx1201.
    const Product<_Float16> p{192, 128, 256};
    const auto a = layout(p.m, p.k), b = layout(p.k, p.n), c = layout(p.m, p.n);
    hipblasLtHandle_t handle;
    hipblasLtMatmulDesc_t product;
    hipblasLtMatmulPreference_t preference;
    hipblasLtMatmulHeuristicResult_t best;
    int count = 0;
    TRY(hipblasLtCreate(&handle));
    TRY(hipblasLtMatmulDescCreate(&product, HIPBLAS_COMPUTE_32F, HIP_R_32F));
    TRY(hipblasLtMatmulPreferenceCreate(&preference));
    TRY(hipblasLtMatmulAlgoGetHeuristic(handle, product, a, b, c, c, preference, 1, &best, &count));
    TRY(count == 0);
    TRY(hipblasLtMatmul(handle, product, &p.alpha, p.a.data, a, p.b.data, b, &p.beta, p.c.data, c,
                        p.c.data, c, &best.algo, nullptr, 0, nullptr));
    return p.is_right("matmul", kHalfUnit) ? 0 : 1;
}
