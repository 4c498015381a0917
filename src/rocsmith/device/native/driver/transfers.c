// Copies and fills. Workloads clear and copy buffers that are larger than the host's memory, so
// zeros are written to device memory by discarding its pages.
#include "driver.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { CHUNK = 1 << 20 };

static bool is_zero(const char *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool can_discard(char *start, size_t size) {
    const Range range = size >= CHUNK ? range_at(start) : (Range){0};
    return range.start && range.kind == DEVICE_MEMORY && start + size <= range.start + range.size;
}

static void discard(char *start, size_t size) {
    const size_t head = -(uintptr_t)start % PAGE, pages = (size - head) / PAGE * PAGE;
    memset(start, 0, head);
    madvise(start + head, pages, MADV_DONTNEED);
    memset(start + head + pages, 0, size - head - pages);
}

void copy_bytes(char *to, const char *from, size_t size) {
    const bool overlap = to < from + size && from < to + size;
    if (!overlap && can_discard(to, size))
        for (; size >= CHUNK; to += CHUNK, from += CHUNK, size -= CHUNK) {
            if (is_zero(from, CHUNK))
                discard(to, CHUNK);
            else
                memcpy(to, from, CHUNK);
        }
    memmove(to, from, size);
}

void fill_bytes(char *to, size_t size, const void *pattern, size_t pattern_size) {
    if (can_discard(to, size) && is_zero(pattern, pattern_size))
        return discard(to, size);
    size_t done = MIN(pattern_size, size);
    memcpy(to, pattern, done);
    for (; done && done < size; done *= 2)
        memcpy(to + done, to, MIN(done, size - done));
}

void copy_box(Box to, Box from, size_t width, size_t rows, size_t slices) {
    for (size_t slice = 0; slice < slices; ++slice)
        for (size_t row = 0; row < rows; ++row)
            copy_bytes(to.start + row * to.row_pitch + slice * to.slice_pitch,
                       from.start + row * from.row_pitch + slice * from.slice_pitch, width);
}
