// Allocations with their exact sizes, and copies and fills that leave them. HIP refuses most such
// calls, but few programs look at what it returns.
#include "observers.h"

static void check_access(const char *start, size_t size, const char *by) {
    const Range range = range_at(start);
    const size_t offset = start - range.start;
    if (size && (range.start ? range.requested &&
                                   (offset > range.requested || size > range.requested - offset)
                             : freed_range_at(start).start != NULL))
        record_stray(by, size);
}

static hipError_t note_allocation(hipError_t status, void **pointer, size_t size) {
    if (status == hipSuccess && size)
        narrow_range(*pointer, size);
    // With room on the card, what ran out is the address space that the gaps between buffers take.
    if (status == hipErrorOutOfMemory && settings()->level != RECORD && size < free_memory() / 2)
        unmodelled("this many allocations at once on the CPU");
    if (status == hipErrorOutOfMemory) {
        Event event = event_begin("out-of-memory");
        event_number(&event, "size", size);
        event_end(&event);
    }
    return status;
}

hipError_t hipMalloc(void **pointer, size_t size) {
    return note_allocation(NEXT(hipMalloc)(pointer, size), pointer, size);
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags) {
    return note_allocation(NEXT(hipHostMalloc)(pointer, size, flags), pointer, size);
}

hipError_t hipFree(void *pointer) {
    const Range range = range_at(pointer);
    const hipError_t status = NEXT(hipFree)(pointer);
    if (status == hipSuccess && range.requested)
        quarantine(range);
    if (status == hipErrorInvalidValue && pointer)
        record_stray("hipFree", 0);
    return status;
}

static void check_copy(const void *to, const void *from, size_t size) {
    check_access(to, size, "A copy");
    check_access(from, size, "A copy");
}

static void check_rows(const void *start, size_t pitch, size_t width, size_t rows) {
    check_access(start, width && rows ? (rows - 1) * pitch + width : 0, "A copy");
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
    check_copy(to, from, size);
    return NEXT(hipMemcpy)(to, from, size, kind);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
    check_copy(to, from, size);
    return NEXT(hipMemcpyAsync)(to, from, size, kind, stream);
}

hipError_t hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
    check_copy(to, from, size);
    return NEXT(hipMemcpyWithStream)(to, from, size, kind, stream);
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t rows, hipMemcpyKind kind) {
    check_rows(to, to_pitch, width, rows);
    check_rows(from, from_pitch, width, rows);
    return NEXT(hipMemcpy2D)(to, to_pitch, from, from_pitch, width, rows, kind);
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t rows, hipMemcpyKind kind, hipStream_t stream) {
    check_rows(to, to_pitch, width, rows);
    check_rows(from, from_pitch, width, rows);
    return NEXT(hipMemcpy2DAsync)(to, to_pitch, from, from_pitch, width, rows, kind, stream);
}

hipError_t hipMemset(void *to, int value, size_t size) {
    check_access(to, size, "A fill");
    return NEXT(hipMemset)(to, value, size);
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream) {
    check_access(to, size, "A fill");
    return NEXT(hipMemsetAsync)(to, value, size, stream);
}
