// The runtime's own copy and fill kernels, done by the host. Their arguments are private to each
// release of the runtime, so every subject first passes the self-test in self_test.c.
#include "driver.h"

#include <string.h>

// ROCr's shaders have no names. They differ in their grids, and the two copies in their alignment.
void run_rocr_shader(const Dispatch *packet) {
    char *const *words = (char *const *)packet->arguments;
    const uint64_t units = settings()->simds / 4;
    if (packet->items[0] == 64 * units) {
        fill_bytes(words[0], words[2] - words[0], &words[3], 4);
    } else if (packet->items[0] == 256 * units) {
        const bool aligned_alike = ((uintptr_t)words[0] ^ (uintptr_t)words[1]) % 4 == 0;
        copy_bytes(words[1], words[0], words[aligned_alike ? 8 : 4] - words[0]);
    } else {
        unmodelled("a kernel outside any code object, with %u work-items", packet->items[0]);
    }
}

static bool copy_buffer(const void *arguments) {
    const struct {
        char *from, *to;
        uint64_t size;
    } *given = arguments;
    copy_bytes(given->to, given->from, given->size);
    return true;
}

// In units of the box's element.
typedef struct {
    uint64_t row_pitch, slice_pitch, offset, unused;
} Rectangle;

static Box box_of(char *base, Rectangle at, uint64_t unit) {
    return (Box){base + at.offset * unit, at.row_pitch * unit, at.slice_pitch * unit};
}

static bool copy_rectangle(const void *arguments) {
    const struct {
        char *from, *to;
        uint64_t padding[2];
        Rectangle from_at, to_at;
        uint64_t width, rows, slices, unit;
    } *given = arguments;
    copy_box(box_of(given->to, given->to_at, given->unit),
             box_of(given->from, given->from_at, given->unit), given->width * given->unit,
             given->rows, given->slices);
    return true;
}

static bool fill_buffer(const void *arguments) {
    const struct {
        char *start, *pattern;
        uint32_t pattern_units, unit;
        char *end;
    } *given = arguments;
    fill_bytes(given->start, given->end - given->start, given->pattern,
               (size_t)given->pattern_units * given->unit);
    return true;
}

static bool fill_rectangle(const void *arguments) {
    const struct {
        char *starts[4]; // For units of 1, 2, 4 and 8 bytes. Only one is set.
        char *pattern;
        uint32_t pattern_units;
        uint64_t offset, width, rows, pitch;
    } *given = arguments;
    unsigned log = 0;
    while (log < 3 && !given->starts[log])
        ++log;
    for (uint64_t row = 0; row < given->rows; ++row)
        fill_bytes(given->starts[log] + ((given->offset + row * given->pitch) << log),
                   given->width << log, given->pattern, given->pattern_units << log);
    return true;
}

// Only one of the two pointers is set.
typedef struct {
    uint32_t *narrow;
    uint64_t *wide;
    uint64_t value, condition, mask;
} StreamOperation;

static bool write_value(const void *arguments) {
    const StreamOperation *given = arguments;
    if (given->narrow)
        STORE(given->narrow, given->value);
    else
        STORE(given->wide, given->value);
    return true;
}

static bool value_has_come(const void *arguments) {
    enum { AT_LEAST, EQUAL, ANY_BIT, ANY_BIT_IN_NEITHER };
    const StreamOperation *given = arguments;
    const uint64_t bits = given->narrow ? UINT32_MAX : UINT64_MAX;
    const uint64_t mask = given->mask & bits, wanted = given->value & bits;
    const uint64_t has = (given->narrow ? LOAD(given->narrow) : LOAD(given->wide)) & mask;
    switch (given->condition) {
    case AT_LEAST:
        return has >= wanted;
    case EQUAL:
        return has == wanted;
    case ANY_BIT:
        return has & wanted;
    default:
        return ~(has | wanted) & mask;
    }
}

// The interpreter's grid barrier needs no setting up.
static bool nothing_to_prepare(const void *arguments) { return true; }

bool is_left_to_interpreter(const Kernel *kernel) {
    return strcmp(kernel->symbol, "__amd_rocclr_initHeap.kd") == 0;
}

bool run_hip_kernel(const Kernel *kernel, const Dispatch *packet) {
    static const struct {
        const char *symbol;
        bool (*run)(const void *arguments);
    } KERNELS[] = {
        {"__amd_rocclr_copyBuffer.kd", copy_buffer},
        {"__amd_rocclr_copyBufferRect.kd", copy_rectangle},
        {"__amd_rocclr_copyBufferRectAligned.kd", copy_rectangle},
        {"__amd_rocclr_fillBufferAligned.kd", fill_buffer},
        {"__amd_rocclr_fillBufferAligned2D.kd", fill_rectangle},
        {"__amd_rocclr_streamOpsWrite.kd", write_value},
        {"__amd_rocclr_streamOpsWait.kd", value_has_come},
        {"__amd_rocclr_gwsInit.kd", nothing_to_prepare},
    };
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; ++i)
        if (strcmp(kernel->symbol, KERNELS[i].symbol) == 0)
            return KERNELS[i].run(packet->arguments);
    unmodelled("the runtime's kernel %s", kernel->symbol);
}
