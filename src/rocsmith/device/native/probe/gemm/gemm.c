// GEMM through rocBLAS or hipBLASLt. Their headers are C++ in part, so the calls are declared here.
#include "../probe.h"

#include <stdlib.h>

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
enum { LT_COMPUTE_F32 = 2, LT_COMPUTE_F64 = 7 };
enum { LT_BATCH_COUNT, LT_BATCH_STRIDE };
enum { LT_TRANSPOSE_A, LT_TRANSPOSE_B };
enum { LT_MOST_WORKSPACE = 1, WORKSPACE_BYTES = 32 << 20 };

// A data type, with its number in each library.
typedef struct {
    const char *name;
    int bytes, rocblas, hipblaslt;
} Type;

static const Type TYPES[] = {
    {"fp16", 2, 150, 2}, {"bf16", 2, 168, 14}, {"fp32", 4, 151, 0}, {"fp64", 8, 152, 1}};

// A factor, in each type that sums can have.
typedef struct {
    uint16_t fp16;
    float fp32;
    double fp64;
} Factor;

static const Factor ZERO = {0, 0, 0}, ONE = {0x3c00, 1, 1};
// Also in problems.py.
static const Factor ALPHA = {0x3e00, 1.5, 1.5}, BETA = {0xb800, -0.5, -0.5};

// A batch of column-major matrices, as they lie in memory.
typedef struct {
    int operation, rows, columns;
    int64_t stride;
    Tensor tensor;
} Matrix;

// A library that is ready to compute c = alpha * a * b + beta * c.
typedef struct {
    Matrix a, b, c;
    void *handle;
    // Only hipBLASLt has these.
    void *product, *a_layout, *b_layout, *c_layout, *workspace;
    uint64_t heuristic[64]; // It starts with the algorithm.
} Gemm;

typedef void Multiply(const Gemm *gemm, const void *alpha, const void *beta);

static const Type *type_option(const char *key) {
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; ++i)
        if (option_is(key, TYPES[i].name))
            return &TYPES[i];
    fprintf(stderr, "probe: %s=%s is no type of a GEMM\n", key, option(key));
    exit(2);
}

static const void *as_sum(const Factor *factor) {
    if (option_is("compute", "fp16"))
        return &factor->fp16;
    if (option_is("compute", "fp64"))
        return &factor->fp64;
    return &factor->fp32;
}

static Matrix matrix(const char *name, int rows, int columns, bool transposed) {
    const int64_t stride = (int64_t)rows * columns;
    const size_t bytes = stride * number_option("batch") * type_option("dtype")->bytes;
    const Tensor tensor = {name, NULL, allocate(name, bytes), bytes};
    return transposed ? (Matrix){TRANSPOSED, columns, rows, stride, tensor}
                      : (Matrix){PLAIN, rows, columns, stride, tensor};
}

// Kernels take one path when beta is 0, where they must not read c, and another when it is not.
static void compute(const Gemm *gemm, Multiply *multiply) {
    Tensor product = gemm->c.tensor;
    product.name = "ab";
    begin_pass("forward");
    load(gemm->a.tensor);
    load(gemm->b.tensor);
    poison(product);
    multiply(gemm, as_sum(&ONE), as_sum(&ZERO));
    save(product);
    if (optional("data")) {
        load(gemm->c.tensor);
        multiply(gemm, as_sum(number_option("zero_alpha") ? &ZERO : &ALPHA), as_sum(&BETA));
        save(gemm->c.tensor);
    }
    CALL(hipDeviceSynchronize);
}

static void rocblas_multiply(const Gemm *gemm, const void *alpha, const void *beta) {
    const Matrix a = gemm->a, b = gemm->b, c = gemm->c;
    const int type = type_option("dtype")->rocblas, sums = type_option("compute")->rocblas;
    const int k = number_option("k"), batch = number_option("batch");
    if (batch == 1)
        CALL(rocblas_gemm_ex, gemm->handle, a.operation, b.operation, c.rows, c.columns, k, alpha,
             a.tensor.data, type, a.rows, b.tensor.data, type, b.rows, beta, c.tensor.data, type,
             c.rows, c.tensor.data, type, c.rows, sums, 0, 0, 0);
    else
        CALL(rocblas_gemm_strided_batched_ex, gemm->handle, a.operation, b.operation, c.rows,
             c.columns, k, alpha, a.tensor.data, type, a.rows, a.stride, b.tensor.data, type,
             b.rows, b.stride, beta, c.tensor.data, type, c.rows, c.stride, c.tensor.data, type,
             c.rows, c.stride, batch, sums, 0, 0, 0);
}

static void through_rocblas(Gemm *gemm) {
    CALL(rocblas_create_handle, &gemm->handle);
    compute(gemm, rocblas_multiply);
    CALL(rocblas_destroy_handle, gemm->handle);
}

static void *layout_of(Matrix own) {
    const int batch = number_option("batch");
    void *layout;
    CALL(hipblasLtMatrixLayoutCreate, &layout, type_option("dtype")->hipblaslt, own.rows,
         own.columns, own.rows);
    CALL(hipblasLtMatrixLayoutSetAttribute, layout, LT_BATCH_COUNT, &batch, sizeof batch);
    CALL(hipblasLtMatrixLayoutSetAttribute, layout, LT_BATCH_STRIDE, &own.stride,
         sizeof own.stride);
    return layout;
}

static void *product_of(Matrix a, Matrix b) {
    const int sums = option_is("compute", "fp64") ? LT_COMPUTE_F64 : LT_COMPUTE_F32;
    void *product;
    CALL(hipblasLtMatmulDescCreate, &product, sums, type_option("compute")->hipblaslt);
    CALL(hipblasLtMatmulDescSetAttribute, product, LT_TRANSPOSE_A, &a.operation, sizeof(int));
    CALL(hipblasLtMatmulDescSetAttribute, product, LT_TRANSPOSE_B, &b.operation, sizeof(int));
    return product;
}

static void choose_algorithm(Gemm *gemm) {
    const uint64_t room = WORKSPACE_BYTES;
    void *preference;
    CALL(hipblasLtMatmulPreferenceCreate, &preference);
    CALL(hipblasLtMatmulPreferenceSetAttribute, preference, LT_MOST_WORKSPACE, &room, sizeof room);
    int count = 0;
    CALL(hipblasLtMatmulAlgoGetHeuristic, gemm->handle, gemm->product, gemm->a_layout,
         gemm->b_layout, gemm->c_layout, gemm->c_layout, preference, 1, gemm->heuristic, &count);
    check(count == 0, "hipblasLtMatmulAlgoGetHeuristic, which found no solution,");
}

static void hipblaslt_multiply(const Gemm *gemm, const void *alpha, const void *beta) {
    void *c = gemm->c.tensor.data;
    CALL(hipblasLtMatmul, gemm->handle, gemm->product, alpha, gemm->a.tensor.data, gemm->a_layout,
         gemm->b.tensor.data, gemm->b_layout, beta, c, gemm->c_layout, c, gemm->c_layout,
         gemm->heuristic, gemm->workspace, WORKSPACE_BYTES, NULL);
}

static void through_hipblaslt(Gemm *gemm) {
    gemm->workspace = allocate("workspace", WORKSPACE_BYTES);
    CALL(hipblasLtCreate, &gemm->handle);
    gemm->a_layout = layout_of(gemm->a);
    gemm->b_layout = layout_of(gemm->b);
    gemm->c_layout = layout_of(gemm->c);
    gemm->product = product_of(gemm->a, gemm->b);
    choose_algorithm(gemm);
    compute(gemm, hipblaslt_multiply);
    CALL(hipblasLtDestroy, gemm->handle);
}

void run_operation(void) {
    const int m = number_option("m"), n = number_option("n"), k = number_option("k");
    Gemm gemm = {0};
    gemm.a = matrix("a", m, k, number_option("transpose_a"));
    gemm.b = matrix("b", k, n, number_option("transpose_b"));
    gemm.c = matrix("c", m, n, false);
    (option_is("find", "hipblaslt") ? through_hipblaslt : through_rocblas)(&gemm);
}
