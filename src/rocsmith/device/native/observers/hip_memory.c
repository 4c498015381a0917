// Allocations with their exact sizes, where the driver knows only whole pages.
#include "observers.h"

#include <sys/param.h>

static uint64_t least_free_memory(void) {
    uint64_t least = settings()->is_virtual ? UINT64_MAX : 0;
    for (unsigned card = 0; is_card(card); ++card)
        least = MIN(least, free_memory(card));
    return least;
}

static hipError_t note_allocation(hipError_t status, void **pointer, size_t size) {
    if (status == hipSuccess && size)
        narrow_range(*pointer, size);
    // With room on the card, what ran out is the mappings that the host allows a process.
    if (status == hipErrorOutOfMemory && size < least_free_memory() / 2)
        unmodelled("this many allocations at once");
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
    return status;
}
