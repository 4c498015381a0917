// GEMM in place of rocBLAS's kernels. Sums are in double precision, and rounded once.
#include "executor.h"

#include <unistd.h>

enum { F16 = 150, F32 = 151, I8 = 160, I32 = 162, BF16 = 168 };

static bool in_gemm, substituted;

static size_t size_of(int type) {
    if (type != F16 && type != F32 && type != I8 && type != I32 && type != BF16)
        unmodelled("GEMM in a type other than fp16, bf16, fp32, int8 and int32");
    return type == I8 ? 1 : type == F16 || type == BF16 ? 2 : 4;
}

static double get(const void *at, int type) {
    switch (type) {
    case F16:
        return *(const _Float16 *)at;
    case BF16:
        return *(const __bf16 *)at;
    case I8:
        return *(const int8_t *)at;
    case I32:
        return *(const int32_t *)at;
    default:
        return *(const float *)at;
    }
}

static void put(void *at, int type, double value) {
    if (type == F16)
        *(_Float16 *)at = value;
    else if (type == BF16)
        *(__bf16 *)at = (float)value;
    else if (type == I32)
        *(int32_t *)at = value;
    else
        *(float *)at = value;
}

static char *element(const Matrix *matrix, int64_t batch, int64_t row, int64_t column) {
    const int64_t within =
        matrix->transposed ? column + row * matrix->leading : row + column * matrix->leading;
    return (char *)matrix->data + (batch * matrix->batch_stride + within) * size_of(matrix->type);
}

static bool fits(const Matrix *matrix, int batches, int rows, int columns) {
    if (rows == 0 || columns == 0)
        return true;
    const char *last = element(matrix, batches - 1, rows - 1, columns - 1);
    const size_t size = last + size_of(matrix->type) - (const char *)matrix->data;
    const Range range = range_at(matrix->data);
    if (holds(&(Region){range.start, usable_size(&range)}, matrix->data, size))
        return true;
    record_stray("GEMM", size);
    return false;
}

static void multiply(const Gemm *gemm, int batch, double alpha, double beta) {
    const Matrix *a = &gemm->a, *b = &gemm->b, *c = &gemm->c, *d = &gemm->d;
    for (int column = 0; column < gemm->n; ++column)
        for (int row = 0; row < gemm->m; ++row) {
            double sum = 0;
            for (int i = 0; alpha != 0 && i < gemm->k; ++i)
                sum += get(element(a, batch, row, i), a->type) *
                       get(element(b, batch, i, column), b->type);
            const double old = beta == 0 ? 0 : get(element(c, batch, row, column), c->type);
            put(element(d, batch, row, column), d->type, alpha * sum + beta * old);
        }
}

// A queue can wait for a moment, as for a host callback. One that waits for longer keeps the GEMM's
// launches until they count as skipped.
static bool queues_are_empty(void) {
    for (int tries = 0; tries < 10000; ++tries, usleep(1000))
        if (drain_queues())
            return true;
    return false;
}

void begin_gemm(void) {
    const bool can_substitute = is_executing() && queues_are_empty();
    substituted = false;
    STORE(&in_gemm, can_substitute);
}

bool substitute_for_launch(void) { return substituted = LOAD(&in_gemm); }

// A call that launches nothing has only been captured into a graph, or had nothing to do.
void end_gemm(const Gemm *gemm) {
    if (in_gemm)
        queues_are_empty();
    const bool is_owed = in_gemm && substituted;
    STORE(&in_gemm, false);
    if (!is_owed || !gemm)
        return;
    const double alpha = get(gemm->alpha, gemm->compute_type);
    const double beta = get(gemm->beta, gemm->compute_type);
    const int batches = gemm->batches, m = gemm->m, n = gemm->n, k = alpha == 0 ? 0 : gemm->k;
    if (fits(&gemm->a, batches, m, k) && fits(&gemm->b, batches, k, n) &&
        (beta == 0 || fits(&gemm->c, batches, m, n)) && fits(&gemm->d, batches, m, n))
        for (int batch = 0; settings()->level == EXECUTE && batch < batches; ++batch)
            multiply(gemm, batch, alpha, beta);
}
