// Device memory is finite. It has content only at the level EXECUTE: otherwise it reads as zero.
// Addresses are never reused, so one that is stale cannot land in a later allocation.
#include "virtual.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

static void *next_address(size_t size) {
    const uintptr_t gap = level() >= EXECUTE ? EXECUTING_GAP : GAP;
    char *address = (char *)FIRST_ADDRESS + gap + addresses_used;
    addresses_used += (size / gap + 2) * gap;
    if (!on_device(address + size))
        unimplemented("this many allocations");
    if (level() < EXECUTE)
        return address;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0) != address)
        return NULL;
    // A sample that strides through a buffer must not take 2 MB for each element.
    madvise(address, size, MADV_NOHUGEPAGE);
    return level() == EXECUTE ? memset(address, POISON, size) : address;
}

void each_allocation(void (*visit)(Region)) {
    pthread_mutex_lock(&lock);
    for (const Allocation *each = allocations; each; each = each->next)
        visit((Region){(char *)each->address, each->size, GLOBAL});
    pthread_mutex_unlock(&lock);
}

static void forget(Region region) {
    if (on_device(region.start))
        madvise(region.start, region.size, MADV_DONTNEED);
}

void forget_content(void) { each_allocation(forget); }

bool touch(const void *at, size_t size, const char *by) {
    Event event = event_begin("access");
    event_number(&event, "address", (uintptr_t)at);
    event_number(&event, "size", size);
    event_text(&event, "by", by);
    event_end(&event);
    bool inside = false;
    pthread_mutex_lock(&lock);
    for (const Allocation *each = allocations; each; each = each->next)
        inside |= holds(&(Region){(char *)each->address, each->size}, at, size);
    pthread_mutex_unlock(&lock);
    return inside;
}

// Whether bytes can really be read or written there.
static bool has_content(const void *at, size_t size, const char *by) {
    return !on_device(at) || (touch(at, size, by) && level() == EXECUTE);
}

static hipError_t allocate(void **pointer, size_t size, bool pinned) {
    *pointer = NULL;
    if (size == 0)
        return hipSuccess;
    pthread_mutex_lock(&lock);
    // Pinned memory is counted too, since MIOpen falls back on it when the device is full.
    if (size <= setting("MEMORY") - bytes_used)
        *pointer = pinned ? calloc(1, size) : next_address(size);
    if (*pointer) {
        Allocation *made = malloc(sizeof *made);
        *made = (Allocation){allocations, (uintptr_t)*pointer, size};
        allocations = made;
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
        if (on_device(pointer))
            munmap(pointer, found->size);
        else
            free(pointer);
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
    const bool readable = has_content(from, (height - 1) * from_pitch + width, "A copy");
    const bool writable = has_content(to, (height - 1) * to_pitch + width, "A copy");
    for (size_t row = 0; row < height && writable; ++row) {
        if (readable)
            memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
        else
            memset((char *)to + row * to_pitch, 0, width);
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
    if (size && touch(to, size, "A fill") && level() == EXECUTE)
        memset(to, value, size);
    return hipSuccess;
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream) {
    return hipMemset(to, value, size);
}
