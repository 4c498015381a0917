// Device memory is finite, and has addresses but no content: what is read from it is zero.
// Addresses are never reused, so one that is stale cannot land in a later allocation.
#include "virtual.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Linux maps nothing here, so host code that reads a device pointer crashes, as on a real card.
static const uintptr_t FIRST_ADDRESS = 0x100000000000;
static const uintptr_t LAST_ADDRESS = 0x500000000000;
static const uintptr_t GAP = 1 << 21;

typedef struct Allocation {
    struct Allocation *next;
    uintptr_t address;
    size_t size;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;
static uintptr_t addresses_used;
static size_t bytes_used;

static bool on_device(const void *pointer) {
    return (uintptr_t)pointer >= FIRST_ADDRESS && (uintptr_t)pointer < LAST_ADDRESS;
}

static void record(const char *name, const void *pointer, size_t size) {
    Event event = event_begin(name);
    event_number(&event, "address", (uintptr_t)pointer);
    event_number(&event, "size", size);
    event_end(&event);
}

static hipError_t allocate(void **pointer, size_t size, bool pinned) {
    *pointer = NULL;
    if (size == 0)
        return hipSuccess;
    pthread_mutex_lock(&lock);
    // Pinned memory is counted too, since MIOpen falls back on it when the device is full.
    if (size <= setting("MEMORY") - bytes_used)
        *pointer = pinned ? calloc(1, size) : (void *)(FIRST_ADDRESS + addresses_used);
    if (*pointer) {
        Allocation *made = malloc(sizeof *made);
        *made = (Allocation){allocations, (uintptr_t)*pointer, size};
        allocations = made;
        addresses_used += (size / GAP + 2) * GAP;
        bytes_used += size;
    }
    record(*pointer ? "allocate" : "out-of-memory", *pointer, size);
    pthread_mutex_unlock(&lock);
    return *pointer ? hipSuccess : fail(hipErrorOutOfMemory);
}

hipError_t hipMalloc(void **pointer, size_t size) { return allocate(pointer, size, false); }

hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t stream) {
    return hipMalloc(pointer, size);
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags) {
    return allocate(pointer, size, true);
}

hipError_t hipFree(void *pointer) {
    if (!pointer)
        return hipSuccess;
    pthread_mutex_lock(&lock);
    Allocation **link = &allocations;
    while (*link && (*link)->address != (uintptr_t)pointer)
        link = &(*link)->next;
    Allocation *found = *link;
    record("free", pointer, found ? found->size : 0);
    if (found) {
        *link = found->next;
        bytes_used -= found->size;
        free(on_device(pointer) ? NULL : pointer);
    }
    pthread_mutex_unlock(&lock);
    const hipError_t result = found ? hipSuccess : fail(hipErrorInvalidValue);
    free(found);
    return result;
}

hipError_t hipFreeAsync(void *pointer, hipStream_t stream) { return hipFree(pointer); }
hipError_t hipHostFree(void *pointer) { return hipFree(pointer); }
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t keep) { return hipSuccess; }

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t *pool, int device) {
    *pool = (hipMemPool_t)&allocations;
    return hipSuccess;
}

hipError_t hipMemGetInfo(size_t *available, size_t *total) {
    pthread_mutex_lock(&lock);
    *total = setting("MEMORY");
    *available = *total - bytes_used;
    pthread_mutex_unlock(&lock);
    return hipSuccess;
}

hipError_t hipMemPtrGetInfo(void *pointer, size_t *size) {
    *size = 0;
    pthread_mutex_lock(&lock);
    for (const Allocation *each = allocations; each; each = each->next)
        if ((uintptr_t)pointer - each->address < each->size)
            *size = each->size;
    pthread_mutex_unlock(&lock);
    return *size || !pointer ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer) {
    *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered};
    if (on_device(pointer)) {
        attributes->type = hipMemoryTypeDevice;
        attributes->devicePointer = (void *)pointer;
    }
    return hipSuccess;
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
    if (width == 0 || height == 0)
        return hipSuccess;
    if (!to || !from)
        return fail(hipErrorInvalidValue);
    if (on_device(from))
        record("access", from, (height - 1) * from_pitch + width);
    if (on_device(to))
        record("access", to, (height - 1) * to_pitch + width);
    for (size_t row = 0; row < height && !on_device(to); ++row) {
        if (on_device(from))
            memset((char *)to + row * to_pitch, 0, width);
        else
            memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    }
    return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
    return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
    return hipMemcpy2D(to, size, from, size, size, 1, kind);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
    return hipMemcpy(to, from, size, kind);
}

hipError_t hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
    return hipMemcpy(to, from, size, kind);
}

hipError_t hipMemset(void *to, int value, size_t size) {
    if (size)
        record("access", to, size);
    return hipSuccess;
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream) {
    return hipMemset(to, value, size);
}
