// The addresses that the GPU can reach, in order and with no overlaps.
#include "driver.h"

#include <string.h>
#include <sys/param.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Range *ranges;
static size_t count;
static uint64_t serials;

// The index of the first range that ends above an address.
static size_t first_past(const char *address) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges[middle].start + ranges[middle].size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert(size_t index, Range range) {
    ranges = allocated(reallocarray(ranges, roundup(count + 1, 1024), sizeof *ranges));
    memmove(ranges + index + 1, ranges + index, (count++ - index) * sizeof *ranges);
    ranges[index] = range;
}

// The parts of host pages that stick out stay. Returns the index that the gap has.
static size_t clear(char *start, size_t size) {
    size_t index = first_past(start);
    char *const end = start + size;
    while (index < count && ranges[index].start < end) {
        const Range old = ranges[index];
        memmove(ranges + index, ranges + index + 1, (--count - index) * sizeof *ranges);
        if (old.kind == HOST_PAGES && old.start < start)
            insert(index++, (Range){old.start, start - old.start, HOST_PAGES});
        if (old.kind == HOST_PAGES && old.start + old.size > end)
            insert(index, (Range){end, old.start + old.size - end, HOST_PAGES});
    }
    return index;
}

// Host pages join their neighbours, and never replace a buffer.
static bool widen(Range *pages) {
    char *end = pages->start + pages->size;
    for (size_t i = first_past(pages->start - 1); i < count && ranges[i].start <= end; ++i)
        if (ranges[i].kind == HOST_PAGES) {
            pages->start = MIN(pages->start, ranges[i].start);
            end = MAX(end, ranges[i].start + ranges[i].size);
        } else if (ranges[i].start < end && ranges[i].start + ranges[i].size > pages->start) {
            return false;
        }
    pages->size = end - pages->start;
    return true;
}

void add_range(Range range) {
    LOCK(lock);
    range.serial = ++serials;
    if (range.kind != HOST_PAGES || widen(&range))
        insert(clear(range.start, range.size), range);
}

void remove_ranges(const char *start, size_t size) {
    LOCK(lock);
    clear((char *)start, size);
}

static Range *find(const char *address) {
    const size_t index = first_past(address);
    return index < count && ranges[index].start <= address ? &ranges[index] : NULL;
}

Range range_at(const void *address) {
    LOCK(lock);
    const Range *found = find(address);
    return found ? *found : (Range){0};
}

Range nearest_range(const char *address) {
    LOCK(lock);
    const size_t index = first_past(address);
    const Range below = index ? ranges[index - 1] : (Range){0};
    if (index == count)
        return below;
    const bool is_nearer_below =
        address - (below.start + below.size) < ranges[index].start - address;
    return is_nearer_below ? below : ranges[index];
}

// A block that a pool carves up is larger than the request, and stays as it is.
void narrow_range(const void *start, size_t requested) {
    LOCK(lock);
    Range *found = find(start);
    if (found && found->start == start && found->kind != HOST_PAGES &&
        found->size == roundup(requested, PAGE))
        found->requested = requested;
}

void each_range(void (*visit)(const Range *)) {
    LOCK(lock);
    for (size_t i = 0; i < count; ++i)
        visit(&ranges[i]);
}
