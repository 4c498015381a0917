// The gaps between buffers, which make a stray access miss every other buffer.
//
// The runtime reserves a buffer's addresses with mmap, and unmaps the guard pages around it. Here
// the first few thousand reservations get a far wider gap. The address space has no room for more.
#include "driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FAR_APART = 3000, RESERVATION = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static typeof(&mmap) next_mmap;

__attribute__((constructor)) static void find_definition(void) {
    next_mmap = dlsym(RTLD_NEXT, "mmap");
}

// Allocators call mmap while they start, when no symbol can be looked up.
static char *mapped(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    if (next_mmap)
        return next_mmap(at, size, protection, flags, file, offset);
    return (char *)syscall(SYS_mmap, at, size, (long)protection, (long)flags, (long)file, offset);
}

static char *reserved_far_apart(size_t size) {
    const size_t gap = settings()->gap;
    char *start = mapped(NULL, size + 2 * gap, PROT_NONE, RESERVATION, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    munmap(start, gap);
    munmap(start + gap + size, gap);
    return start + gap;
}

static void record_lack_of_addresses(void) {
    static const char EVENT[] = "{\"event\":\"mapping-refused\"}\n";
    static bool recorded;
    if (!__atomic_exchange_n(&recorded, true, __ATOMIC_RELAXED))
        rocsmith_append(EVENT, sizeof EVENT - 1);
}

EXPORT void *mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    if (!is_device_open())
        return mapped(at, size, protection, flags, file, offset);
    const bool is_for_buffer = !at && protection == PROT_NONE && flags == RESERVATION &&
                               size % PAGE == 0 && size > 2 * GUARD;
    char *start = is_for_buffer && live_buffers() < MOST_FAR_APART ? reserved_far_apart(size) : 0;
    start = start ?: mapped(at, size, protection, flags, file, offset);
    if (start == MAP_FAILED && errno == ENOMEM && is_for_buffer &&
        size < card_at(settings()->card_count - 1)->memory)
        record_lack_of_addresses();
    return start;
}

EXPORT void *mmap64(void *at, size_t size, int protection, int flags, int file, off_t offset)
    __attribute__((alias("mmap")));
