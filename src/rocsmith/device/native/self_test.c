// The self-test: copies and fills through the subject's runtime must give the right bytes. It takes
// each way that the runtime has: the copy engines, HIP's own kernels and ROCr's shaders.
#include "event.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

enum { SIZE = (3 << 20) + 64 };

// `model` is what the buffer `first` should hold.
static char *first, *second, *pinned, *model, *seen;

static void record(const char *name) {
    Event event = event_begin(name);
    event_end(&event);
}

static void check(hipError_t status, const char *function) {
    if (status != hipSuccess) {
        printf("%s returned %s\n", function, hipGetErrorName(status));
        exit(1);
    }
}

#define CALL(function, ...) check(function(__VA_ARGS__), #function)

static void compare(const char *work) {
    CALL(hipMemcpy, seen, first, SIZE, hipMemcpyDeviceToHost);
    if (memcmp(seen, model, SIZE) != 0) {
        printf("%s gave the wrong bytes\n", work);
        exit(1);
    }
}

static void make_noise(char *bytes, size_t size) {
    static uint32_t state = 1;
    while (size--)
        *bytes++ = (state = state * 1664525 + 1013904223) >> 24;
}

static void copy_lines(void) {
    static const size_t SIZES[] = {1, 1001, 70000, SIZE - 59};
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; ++i) {
        const size_t size = SIZES[i], offset = i % 2 ? 16 : 3;
        make_noise(model + offset, size);
        CALL(hipMemcpy, second + 16 + i / 2, model + offset, size, hipMemcpyHostToDevice);
        CALL(hipMemcpy, first + offset, second + 16 + i / 2, size, hipMemcpyDeviceToDevice);
        compare("A copy");
    }
}

static void copy_rectangles(void) {
    enum { ROWS = 300, WIDE = 2048, NARROW = 1024 };
    static const size_t WIDTHS[] = {33, 64, 1000};
    for (size_t i = 0; i < sizeof WIDTHS / sizeof *WIDTHS; ++i) {
        const size_t width = WIDTHS[i];
        make_noise(pinned, width * ROWS);
        CALL(hipMemcpy2D, second + 16, WIDE, pinned, width, width, ROWS, hipMemcpyHostToDevice);
        CALL(hipMemcpy2D, first + 8, NARROW, second + 16, WIDE, width, ROWS,
             hipMemcpyDeviceToDevice);
        for (size_t row = 0; row < ROWS; ++row)
            memcpy(model + 8 + row * NARROW, pinned + row * width, width);
        compare("A 2-D copy");
    }
}

static void fill(void) {
    const uint32_t word = 0x01020304;
    CALL(hipMemset, first + 3, 9, 70001);
    memset(model + 3, 9, 70001);
    CALL(hipMemsetD32, first + 80000, word, 100);
    for (int i = 0; i < 100; ++i)
        memcpy(model + 80000 + 4 * i, &word, 4);
    CALL(hipMemset2D, first + 90000, 256, 5, 33, 7);
    for (int row = 0; row < 7; ++row)
        memset(model + 90000 + 256 * row, 5, 33);
    CALL(hipMemset, first + 100001, 0, 2 << 20);
    memset(model + 100001, 0, 2 << 20);
    compare("A fill");
}

EXPORT void run_workload(char **arguments) {
    hipDeviceProp_t properties;
    hipStream_t stream;
    int device = 0;
    if (getenv(CARD_UNDER_TEST)) {
        CALL(hipDeviceGetByPCIBusId, &device, getenv(CARD_UNDER_TEST));
        CALL(hipSetDevice, device);
    }
    CALL(hipGetDeviceProperties, &properties, device);
    CALL(hipStreamCreate, &stream); // HIP compiles its own kernels for its first stream.
    CALL(hipMalloc, (void **)&first, SIZE);
    record("started");

    CALL(hipMalloc, (void **)&second, SIZE);
    CALL(hipHostMalloc, (void **)&pinned, SIZE, 0);
    model = malloc(SIZE);
    seen = malloc(SIZE);
    make_noise(model, SIZE);
    CALL(hipMemcpy, first, model, SIZE, hipMemcpyHostToDevice);
    compare("A copy to the device and back");
    copy_lines();
    copy_rectangles();
    fill();
    record("done");
}
