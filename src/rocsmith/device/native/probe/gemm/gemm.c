// GEMM through rocBLAS or hipBLASLt. Their headers are C++ in part, so the calls are declared here.
#include "../probe.h"

#pragma GCC visibility push(default)
int rocblas_create_handle(void **handle);
int rocblas_destroy_handle(void *handle);
int rocblas_gemm_ex(void *, int, int, int, int, int, const void *, const void *, int, int,
                    const void *, int, int, const void *, const void *, int, int, void *, int, int,
                    int, int, int, unsigned);
int rocblas_gemm_strided_batched_ex(void *, int, int, int, int, int, const void *, const void *,
                                    int, int, int64_t, const void *, int, int, int64_t,
                                    const void *, const void *, int, int, int64_t, void *, int, int,
                                    int64_t, int, int, int, int, unsigned);
int hipblasLtCreate(void **handle);
int hipblasLtDestroy(void *handle);
int hipblasLtMatrixLayoutCreate(void **layout, int type, uint64_t rows, uint64_t columns, int64_t);
int hipblasLtMatrixLayoutSetAttribute(void *layout, int attribute, const void *, size_t);
int hipblasLtMatmulDescCreate(void **product, int compute_type, int scale_type);
int hipblasLtMatmulDescSetAttribute(void *product, int attribute, const void *, size_t);
int hipblasLtMatmulPreferenceCreate(void **preference);
int hipblasLtMatmulPreferenceSetAttribute(void *preference, int attribute, const void *, size_t);
int hipblasLtMatmulAlgoGetHeuristic(void *, void *, void *, void *, void *, void *, void *, int,
                                    void *results, int *count);
int hipblasLtMatmul(void *, void *, const void *, const void *, void *, const void *, void *,
                    const void *, const void *, void *, void *, void *, const void *algorithm,
                    void *workspace, size_t, hipStream_t);
#pragma GCC visibility pop

enum { PLAIN = 111, TRANSPOSED = 112 };
enum { ROCBLAS_F16 = 150, ROCBLAS_F32 = 151, ROCBLAS_BF16 = 168 };
enum { LT_F32 = 0, LT_F16 = 2, LT_BF16 = 14, LT_COMPUTE_F32 = 2 };
enum { LT_BATCH_COUNT, LT_BATCH_STRIDE };
enum { LT_TRANSPOSE_A, LT_TRANSPOSE_B };
enum { LT_MOST_WORKSPACE = 1, WORKSPACE_BYTES = 32 << 20 };

// Column-major, as it lies in memory.
typedef struct {
    int operation, rows, columns;
    int64_t stride;
    void *data;
} Matrix;

static const float ONE = 1, ZERO = 0;
static const uint16_t HALF_ONE = 0x3c00;

static int by_type(int fp32, int fp16, int bf16) {
    return option_is("dtype", "fp32") ? fp32 : option_is("dtype", "fp16") ? fp16 : bf16;
}

static Matrix matrix(const char *name, int rows, int columns, bool transposed) {
    const int64_t stride = (int64_t)rows * columns;
    void *data = allocate(name, stride * number_option("batch") * by_type(4, 2, 2));
    return transposed ? (Matrix){TRANSPOSED, columns, rows, stride, data}
                      : (Matrix){PLAIN, rows, columns, stride, data};
}

static void through_rocblas(Matrix a, Matrix b, Matrix c) {
    const int type = by_type(ROCBLAS_F32, ROCBLAS_F16, ROCBLAS_BF16);
    const int k = number_option("k"), batch = number_option("batch");
    const int sums = option_is("compute", "fp16") ? ROCBLAS_F16 : ROCBLAS_F32;
    const void *one = sums == ROCBLAS_F16 ? (const void *)&HALF_ONE : &ONE;
    void *handle;
    CALL(rocblas_create_handle, &handle);
    begin_pass("forward");
    if (batch == 1)
        CALL(rocblas_gemm_ex, handle, a.operation, b.operation, c.rows, c.columns, k, one, a.data,
             type, a.rows, b.data, type, b.rows, &ZERO, c.data, type, c.rows, c.data, type, c.rows,
             sums, 0, 0, 0);
    else
        CALL(rocblas_gemm_strided_batched_ex, handle, a.operation, b.operation, c.rows, c.columns,
             k, one, a.data, type, a.rows, a.stride, b.data, type, b.rows, b.stride, &ZERO, c.data,
             type, c.rows, c.stride, c.data, type, c.rows, c.stride, batch, sums, 0, 0, 0);
    CALL(hipDeviceSynchronize);
    CALL(rocblas_destroy_handle, handle);
}

static void *layout_of(Matrix own) {
    const int batch = number_option("batch");
    void *layout;
    CALL(hipblasLtMatrixLayoutCreate, &layout, by_type(LT_F32, LT_F16, LT_BF16), own.rows,
         own.columns, own.rows);
    CALL(hipblasLtMatrixLayoutSetAttribute, layout, LT_BATCH_COUNT, &batch, sizeof batch);
    CALL(hipblasLtMatrixLayoutSetAttribute, layout, LT_BATCH_STRIDE, &own.stride,
         sizeof own.stride);
    return layout;
}

static void through_hipblaslt(Matrix a, Matrix b, Matrix c) {
    const uint64_t room = WORKSPACE_BYTES;
    void *handle, *product, *preference, *workspace = allocate("workspace", room);
    CALL(hipblasLtCreate, &handle);
    void *of_a = layout_of(a), *of_b = layout_of(b), *of_c = layout_of(c);
    CALL(hipblasLtMatmulDescCreate, &product, LT_COMPUTE_F32, LT_F32);
    CALL(hipblasLtMatmulDescSetAttribute, product, LT_TRANSPOSE_A, &a.operation, sizeof(int));
    CALL(hipblasLtMatmulDescSetAttribute, product, LT_TRANSPOSE_B, &b.operation, sizeof(int));
    CALL(hipblasLtMatmulPreferenceCreate, &preference);
    CALL(hipblasLtMatmulPreferenceSetAttribute, preference, LT_MOST_WORKSPACE, &room, sizeof room);
    uint64_t result[64] = {0}; // It starts with the algorithm.
    int count = 0;
    CALL(hipblasLtMatmulAlgoGetHeuristic, handle, product, of_a, of_b, of_c, of_c, preference, 1,
         result, &count);
    check(count == 0, "hipblasLtMatmulAlgoGetHeuristic, which found no solution,");
    begin_pass("forward");
    CALL(hipblasLtMatmul, handle, product, &ONE, a.data, of_a, b.data, of_b, &ZERO, c.data, of_c,
         c.data, of_c, result, workspace, room, NULL);
    CALL(hipDeviceSynchronize);
    CALL(hipblasLtDestroy, handle);
}

void run_operation(void) {
    const int m = number_option("m"), n = number_option("n"), k = number_option("k");
    const Matrix a = matrix("a", m, k, number_option("transpose_a"));
    const Matrix b = matrix("b", k, n, number_option("transpose_b")), c = matrix("c", m, n, false);
    (option_is("find", "hipblaslt") ? through_hipblaslt : through_rocblas)(a, b, c);
}
