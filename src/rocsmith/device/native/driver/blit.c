// Shortcuts for the runtime's own copy and fill kernels, which are quicker than the interpreter and
// leave a cleared buffer's pages untouched. Their arguments are private to each release of the
// runtime. So a kernel whose arguments have another size is left to the interpreter, and every
// subject first passes the self-test in self_test.c.
#include "driver.h"

#include <string.h>
#include <sys/param.h>

static bool rocr_fill(const Dispatch *packet) {
    char *const *words = (char *const *)packet->arguments;
    fill_bytes(words[0], words[2] - words[0], &words[3], 4);
    return true;
}

static bool rocr_copy(const Dispatch *packet) {
    char *const *words = (char *const *)packet->arguments;
    const bool aligned_alike = ((uintptr_t)words[0] ^ (uintptr_t)words[1]) % 4 == 0;
    copy_bytes(words[1], words[0], words[aligned_alike ? 8 : 4] - words[0]);
    return true;
}

// ROCr's shaders have no names. They differ in their grids, and the two copies in their alignment.
static Shortcut *for_rocr_shader(const Dispatch *packet, const Card *card) {
    const uint64_t units = card->simds / 4;
    if (packet->items[0] == 64 * units)
        return rocr_fill;
    return packet->items[0] == 256 * units ? rocr_copy : NULL;
}

static bool copy_buffer(const Dispatch *packet) {
    const struct {
        char *from, *to;
        uint64_t size;
    } *given = (const void *)packet->arguments;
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

static bool copy_rectangle(const Dispatch *packet) {
    const struct {
        char *from, *to;
        uint64_t padding[2];
        Rectangle from_at, to_at;
        uint64_t width, rows, slices, unit;
    } *given = (const void *)packet->arguments;
    copy_box(box_of(given->to, given->to_at, given->unit),
             box_of(given->from, given->from_at, given->unit), given->width * given->unit,
             given->rows, given->slices);
    return true;
}

static bool fill_buffer(const Dispatch *packet) {
    const struct {
        char *start, *pattern;
        uint32_t pattern_units, unit;
        char *end;
    } *given = (const void *)packet->arguments;
    fill_bytes(given->start, given->end - given->start, given->pattern,
               (size_t)given->pattern_units * given->unit);
    return true;
}

static bool fill_rectangle(const Dispatch *packet) {
    const struct {
        char *starts[4]; // For units of 1, 2, 4 and 8 bytes. Only one is set.
        char *pattern;
        uint32_t pattern_units;
        uint64_t offset, width, rows, pitch;
    } *given = (const void *)packet->arguments;
    unsigned log = 0;
    while (log < 3 && !given->starts[log])
        ++log;
    const uint64_t width = MIN(given->width, packet->items[0]); // A work-item writes one unit.
    for (uint64_t row = 0; row < given->rows; ++row)
        fill_bytes(given->starts[log] + ((given->offset + row * given->pitch) << log), width << log,
                   given->pattern, given->pattern_units << log);
    return true;
}

// Only one of the two pointers is set.
typedef struct {
    uint32_t *narrow;
    uint64_t *wide;
    uint64_t value, condition, mask;
} StreamOperation;

static bool write_value(const Dispatch *packet) {
    const StreamOperation *given = (const void *)packet->arguments;
    if (given->narrow)
        STORE(given->narrow, given->value);
    else
        STORE(given->wide, given->value);
    return true;
}

static bool value_has_come(const Dispatch *packet) {
    enum { AT_LEAST, EQUAL, ANY_BIT, ANY_BIT_IN_NEITHER };
    const StreamOperation *given = (const void *)packet->arguments;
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
static bool nothing_to_prepare(const Dispatch *packet) { return true; }

static Shortcut *for_hip_kernel(const Kernel *kernel) {
    static const struct {
        const char *symbol;
        uint32_t argument_bytes;
        Shortcut *run;
    } KERNELS[] = {
        {"__amd_rocclr_copyBuffer.kd", 44, copy_buffer}, // HIP 6
        {"__amd_rocclr_copyBuffer.kd", 48, copy_buffer},
        {"__amd_rocclr_copyBufferRect.kd", 128, copy_rectangle},
        {"__amd_rocclr_copyBufferRectAligned.kd", 128, copy_rectangle},
        {"__amd_rocclr_fillBufferAligned.kd", 36, fill_buffer}, // HIP 6
        {"__amd_rocclr_fillBufferAligned.kd", 40, fill_buffer},
        {"__amd_rocclr_fillBufferAligned2D.kd", 80, fill_rectangle},
        {"__amd_rocclr_streamOpsWrite.kd", 24, write_value},
        {"__amd_rocclr_streamOpsWait.kd", 40, value_has_come},
        {"__amd_rocclr_gwsInit.kd", 4, nothing_to_prepare},
    };
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; ++i)
        if (strcmp(kernel->symbol, KERNELS[i].symbol) == 0 &&
            kernel->argument_bytes == KERNELS[i].argument_bytes)
            return KERNELS[i].run;
    return NULL;
}

Shortcut *shortcut_for(const Kernel *kernel, const Dispatch *packet, const Card *card) {
    if (!kernel->is_runtimes_own || settings()->executes_runtime)
        return NULL;
    return kernel->image ? for_hip_kernel(kernel) : for_rocr_shader(packet, card);
}
