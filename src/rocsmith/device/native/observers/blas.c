// Tensile's kernels are assembly, so the CPU executor computes GEMM itself. The real rocBLAS is
// still called, or a target that it lacks would pass.
#include "observers.h"

enum { NO_TRANSPOSE = 111 };

static void begin(void) {
    if (settings()->level != RECORD) {
        pthread_mutex_lock(&launching);
        begin_gemm();
    }
}

static int end(int status, Gemm gemm) {
    if (settings()->level != RECORD) {
        end_gemm(status == 0 ? &gemm : NULL);
        pthread_mutex_unlock(&launching);
    }
    return status;
}

EXPORT int rocblas_gemm_ex(void *handle, int a_op, int b_op, int m, int n, int k, const void *alpha,
                           const void *a, int a_type, int lda, const void *b, int b_type, int ldb,
                           const void *beta, const void *c, int c_type, int ldc, void *d,
                           int d_type, int ldd, int compute_type, int algorithm, int solution,
                           unsigned flags) {
    typeof(rocblas_gemm_ex) *real = NEXT(rocblas_gemm_ex);
    begin();
    return end(real(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                    c_type, ldc, d, d_type, ldd, compute_type, algorithm, solution, flags),
               (Gemm){{a, a_type, lda, 0, a_op != NO_TRANSPOSE},
                      {b, b_type, ldb, 0, b_op != NO_TRANSPOSE},
                      {c, c_type, ldc},
                      {d, d_type, ldd},
                      m,
                      n,
                      k,
                      1,
                      alpha,
                      beta,
                      compute_type});
}

EXPORT int rocblas_gemm_strided_batched_ex(void *handle, int a_op, int b_op, int m, int n, int k,
                                           const void *alpha, const void *a, int a_type, int lda,
                                           int64_t a_stride, const void *b, int b_type, int ldb,
                                           int64_t b_stride, const void *beta, const void *c,
                                           int c_type, int ldc, int64_t c_stride, void *d,
                                           int d_type, int ldd, int64_t d_stride, int batches,
                                           int compute_type, int algorithm, int solution,
                                           unsigned flags) {
    typeof(rocblas_gemm_strided_batched_ex) *real = NEXT(rocblas_gemm_strided_batched_ex);
    begin();
    return end(real(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, a_stride, b, b_type, ldb,
                    b_stride, beta, c, c_type, ldc, c_stride, d, d_type, ldd, d_stride, batches,
                    compute_type, algorithm, solution, flags),
               (Gemm){{a, a_type, lda, a_stride, a_op != NO_TRANSPOSE},
                      {b, b_type, ldb, b_stride, b_op != NO_TRANSPOSE},
                      {c, c_type, ldc, c_stride},
                      {d, d_type, ldd, d_stride},
                      m,
                      n,
                      k,
                      batches,
                      alpha,
                      beta,
                      compute_type});
}
