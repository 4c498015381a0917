// What the virtual device offers the probe beyond HIP. A real runtime has none of it.
#pragma once

#include "trace.h"

#include <stdbool.h>

// Find launches every solver only to time it, so there is no need to execute anything.
EXPORT __attribute__((weak)) void rocsmith_pause(bool paused);

// Column-major, with rocBLAS's numbers for types.
typedef struct {
    const void *data;
    int type, leading;
    int64_t batch_stride;
    bool transposed;
} Matrix;

// d = alpha a b + beta c
typedef struct {
    Matrix a, b, c, d;
    int m, n, k, batches;
    const void *alpha, *beta;
    int compute_type;
} Gemm;

// Until rocsmith_end_gemm, launches are checked but not executed. That then does the work.
EXPORT void rocsmith_begin_gemm(void);
EXPORT void rocsmith_end_gemm(const Gemm *gemm);
