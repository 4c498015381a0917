// sgemm SIZE: prints the seconds of rocBLAS's SGEMM and of a scalar C loop, which must agree.
#include <hip/hip_runtime_api.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int rocblas_create_handle(void **handle);
int rocblas_sgemm(void *handle, int a_operation, int b_operation, int m, int n, int k,
                  const float *alpha, const float *a, int lda, const float *b, int ldb,
                  const float *beta, float *c, int ldc);

enum { PLAIN = 111 };

static void check(int status) {
    if (status)
        exit(2);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// A is given by rows, so that the loop reads both matrices in order and never waits for memory.
static void multiply(int size, const float *a_rows, const float *b, float *c) {
    for (int column = 0; column < size; ++column)
        for (int row = 0; row < size; ++row) {
            float sum = 0;
            for (int i = 0; i < size; ++i)
                sum += a_rows[row * size + i] * b[column * size + i];
            c[column * size + row] = sum;
        }
}

int main(int count, char **arguments) {
    const int size = atoi(arguments[1]);
    const size_t bytes = sizeof(float) * size * size;
    const float one = 1, zero = 0;
    float *a = malloc(bytes), *a_rows = malloc(bytes), *b = malloc(bytes);
    float *c = malloc(bytes), *expected = malloc(bytes), *on_gpu[3];
    for (int i = 0; i < size * size; ++i) {
        a_rows[i % size * size + i / size] = a[i] = rand() % 7 - 3;
        b[i] = rand() % 5 - 2;
    }
    void *handle;
    check(rocblas_create_handle(&handle));
    for (int i = 0; i < 3; ++i) {
        check(hipMalloc((void **)&on_gpu[i], bytes));
        check(hipMemcpy(on_gpu[i], i ? b : a, bytes, hipMemcpyHostToDevice));
    }
    // The first call loads Tensile's files, and the second is timed.
    double start = 0;
    for (int call = 0; call < 2; ++call) {
        start = seconds();
        check(rocblas_sgemm(handle, PLAIN, PLAIN, size, size, size, &one, on_gpu[0], size,
                            on_gpu[1], size, &zero, on_gpu[2], size));
        check(hipDeviceSynchronize());
    }
    const double interpreted = seconds() - start;
    start = seconds();
    multiply(size, a_rows, b, expected);
    printf("figures %f %f\n", interpreted, seconds() - start);
    check(hipMemcpy(c, on_gpu[2], bytes, hipMemcpyDeviceToHost));
    for (int i = 0; i < size * size; ++i)
        if (c[i] != expected[i])
            return 1;
    return 0;
}
