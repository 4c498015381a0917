// The addresses of the latest frees stay reserved, so that a stale pointer finds no new allocation.
#include "driver.h"

#include <sys/mman.h>

enum { QUARANTINED = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Range freed[QUARANTINED];

void quarantine(Range range) {
    static size_t next;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(range.start, range.size, PROT_NONE, flags, -1, 0) == MAP_FAILED)
        return;
    LOCK(lock);
    Range *oldest = &freed[next++ % QUARANTINED];
    if (oldest->start)
        munmap(oldest->start, oldest->size);
    *oldest = range;
}

Range freed_range_at(const char *address) {
    LOCK(lock);
    for (const Range *range = freed; range < freed + QUARANTINED; ++range)
        if ((size_t)(address - range->start) < range->size)
            return *range;
    return (Range){0};
}
