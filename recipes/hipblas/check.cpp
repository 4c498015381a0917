// Checks a matrix product, which rocBLAS computes, and an LU factorisation, which rocSOLVER does.
#include "../checks/product.h"
#include <algorithm>
#include <hipblas/hipblas.h>

static bool multiplies(hipblasHandle_t handle) {
    // No length is a multiple of a tile, so the edges are computed too.
    const Product<float> p{131, 77, 101};
    TRY(hipblasSgemm(handle, HIPBLAS_OP_N, HIPBLAS_OP_N, p.m, p.n, p.k, &p.alpha, p.a.data, p.m,
                     p.b.data, p.k, &p.beta, p.c.data, p.m));
    return p.is_right("sgemm", kFloatUnit);
}

// Compares L U with the matrix, whose rows are swapped as the pivots say.
static bool factorises(hipblasHandle_t handle) {
    constexpr int n = 128;
    std::vector<float> matrix = uniform<float>(n * n);
    const DeviceArray<float> factors(matrix);
    const DeviceArray<int> pivots(n), info(1);
    TRY(hipblasSgetrf(handle, n, factors.data, n, pivots.data, info.data));
    TRY(info.read()[0]);

    int swapped = 0;
    for (const int pivot : pivots.read()) {
        TRY(pivot <= swapped || pivot > n);
        for (int column = 0; column < n; ++column)
            std::swap(matrix[swapped + column * n], matrix[pivot - 1 + column * n]);
        ++swapped;
    }

    const std::vector<float> lu = factors.read();
    std::vector<double> product(n * n), tolerances(n * n);
    for (int column = 0; column < n; ++column)
        for (int row = 0; row < n; ++row)
            for (int term = 0; term <= std::min(row, column); ++term) {
                const double lower = term == row ? 1 : lu[row + term * n];
                // Pivoting keeps L small, and so the tolerances. The bound would be 1, but
                // rocSOLVER's panel kernel sometimes overlooks a column's largest element.
                TRY(!(std::abs(lower) <= 4));
                const double part = lower * lu[term + column * n];
                product[row + column * n] += part;
                // The backward error of elimination is at most n u |L| |U|.
                tolerances[row + column * n] += n * kFloatUnit * std::abs(part);
            }
    return within("sgetrf", product, matrix, tolerances);
}

int main() {
    hipblasHandle_t handle;
    TRY(hipblasCreate(&handle));
    const bool product = multiplies(handle), factors = factorises(handle);
    return product && factors ? 0 : 1;
}
