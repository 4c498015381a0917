// Buffers: the driver's allocations. Device memory is as large as the card's, but takes the host's
// memory only where it is written to.
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { POISON_BLOCK = 8 << 20, READ_WRITE = PROT_READ | PROT_WRITE };
enum { ZEROS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
// Linux allows a process 65,530 mappings by default, so beyond this many buffers they are joined.
enum { MOST_UNJOINED = 16000, LARGEST_FILLED_WITH_POISON = 64 << 10 };

typedef struct {
    char *start; // NULL for a buffer that hipMemMap gives its addresses.
    size_t size;
    uint64_t offset; // In the memory file, or 0 for the host's own pages.
    size_t joint;    // The bytes after it that are mapped only to join it to the next buffer.
    uint32_t next_free;
    unsigned card;
    uint32_t mapped_for; // A bit for each card.
    bool live, is_device_memory, was_mapped;
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer *buffers; // By handle. 0 is no handle.
static uint32_t count = 1, first_free, live;
static uint64_t used[MOST_CARDS];

// Forked processes may share a memory file, so each has a part of its own.
static uint64_t new_offset(size_t size) {
    static uint64_t next;
    next = next ?: ((uint64_t)getpid() % (1 << 14) << 47) + (1 << 20);
    next += roundup(size, PAGE);
    return next - roundup(size, PAGE);
}

static Buffer *buffer_with(uint32_t handle) {
    return handle && handle < count && buffers[handle].live ? &buffers[handle] : NULL;
}

static uint32_t new_handle(void) {
    const uint32_t handle = first_free ?: count++;
    if (first_free)
        first_free = buffers[handle].next_free;
    else
        buffers = allocated(reallocarray(buffers, roundup(count, 1024), sizeof *buffers));
    return handle;
}

uint64_t free_memory(unsigned card) { return card_at(card)->memory - LOAD(&used[card]); }

uint32_t live_buffers(void) { return LOAD(&live); }

int allocate_buffer(struct kfd_ioctl_alloc_memory_of_gpu_args *request) {
    const uint32_t flags = request->flags, card = request->gpu_id - FIRST_GPU_ID;
    if (!is_card(card))
        return EINVAL;
    if (flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR && request->va_addr != request->mmap_offset)
        unmodelled("host memory that has another address on the GPU");
    LOCK(lock);
    Buffer buffer = {(char *)request->va_addr, request->size, .card = card, .live = true,
                     .is_device_memory = flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM};
    if (buffer.is_device_memory && buffer.size > free_memory(card))
        return ENOMEM;
    used[card] += buffer.is_device_memory ? buffer.size : 0;
    if (flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT)) {
        request->mmap_offset = buffer.offset = new_offset(buffer.size);
    } else if (flags & KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP) {
        request->mmap_offset = REGISTERS;
    }
    const uint32_t handle = new_handle();
    buffers[handle] = buffer;
    ++live;
    request->handle = (uint64_t)request->gpu_id << 32 | handle;
    return 0;
}

// Copy-on-write views of one block, so that a pool of many gigabytes costs nothing until it is
// used.
static bool map_poison(char *start, size_t size, unsigned card) {
    static uint64_t offset;
    static int file;
    if (!offset) {
        char *block = memset(allocated(malloc(POISON_BLOCK)), POISON, POISON_BLOCK);
        offset = new_offset(POISON_BLOCK);
        file = memory_file(card);
        if (pwrite(file, block, POISON_BLOCK, offset) != POISON_BLOCK)
            cannot_write("device memory");
        free(block);
    }
    for (size_t done = 0; done < size; done += POISON_BLOCK)
        if (mmap(start + done, MIN(size - done, POISON_BLOCK), READ_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, offset) == MAP_FAILED)
            return false;
    return true;
}

// Reading an untouched page of a memfd would allocate it, and reading an anonymous one does not.
static bool map_zeros(char *start, size_t size) {
    if (mmap(start, size, READ_WRITE, ZEROS | MAP_FIXED, -1, 0) == MAP_FAILED)
        return false;
    madvise(start, size, MADV_NOHUGEPAGE); // A strided write must not take 2 MB for each element.
    return true;
}

// The kernel makes one mapping of neighbours that are alike, so this maps the gap up to the next
// buffer too. The gap is in no range, and an access to it is still a fault.
static bool map_joined(Buffer *buffer) {
    char *end = buffer->start + buffer->size;
    const Range next = first_range_in(end, 4 * GUARD);
    if (next.start > end &&
        mmap(end, next.start - end, PROT_NONE, ZEROS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED)
        buffer->joint = next.start - end;
    return map_zeros(buffer->start, buffer->size + buffer->joint);
}

static bool map_device_memory(Buffer *buffer, bool poisoned) {
    if (live <= MOST_UNJOINED || (poisoned && buffer->size > LARGEST_FILLED_WITH_POISON))
        return poisoned ? map_poison(buffer->start, buffer->size, buffer->card)
                        : map_zeros(buffer->start, buffer->size);
    if (!map_joined(buffer))
        return false;
    if (poisoned)
        memset(buffer->start, POISON, buffer->size);
    return true;
}

static void make_reachable(Buffer *buffer) {
    buffer->was_mapped = true;
    const bool poisoned = settings()->level == EXECUTE;
    if (buffer->is_device_memory && !map_device_memory(buffer, poisoned))
        unmodelled("more device memory than this machine lets a process map");
    // The runtime maps what the host may not touch as PROT_NONE, and the GPU is the host here.
    if (buffer->offset)
        mprotect(buffer->start, buffer->size, READ_WRITE);
    const bool has_zeros = buffer->is_device_memory && !poisoned;
    add_range((Range){buffer->start, buffer->size, has_zeros ? DEVICE_MEMORY : OTHER_BUFFER});
}

static int remap(Buffer *buffer, uint32_t gained, uint32_t lost) {
    if (!buffer || !buffer->start)
        return buffer ? 0 : EINVAL;
    if (gained && !buffer->was_mapped)
        make_reachable(buffer);
    buffer->mapped_for = (buffer->mapped_for | gained) & ~lost;
    if (buffer->is_device_memory && buffer->was_mapped)
        bar_range(buffer->start, ~(buffer->mapped_for | 1 << buffer->card));
    return 0;
}

int map_buffer(uint32_t handle, uint32_t cards) {
    LOCK(lock);
    return remap(buffer_with(handle), cards, 0);
}

int unmap_buffer(uint32_t handle, uint32_t cards) {
    LOCK(lock);
    return remap(buffer_with(handle), 0, cards);
}

int map_buffer_at(uint32_t handle, uint64_t offset, char *start, size_t size) {
    LOCK(lock);
    Buffer *buffer = buffer_with(handle);
    if (!buffer || !buffer->offset)
        return EINVAL;
    if (buffer->start)
        unmodelled("a second mapping of memory from hipMalloc");
    if (mmap(start, size, READ_WRITE, MAP_SHARED | MAP_FIXED, memory_file(buffer->card),
             buffer->offset + offset) == MAP_FAILED)
        return errno;
    if (!buffer->was_mapped && settings()->level == EXECUTE)
        memset(start, POISON, size);
    buffer->was_mapped = true;
    add_range((Range){start, size, OTHER_BUFFER});
    return 0;
}

int free_buffer(uint32_t handle) {
    LOCK(lock);
    Buffer *buffer = buffer_with(handle);
    if (!buffer)
        return EINVAL;
    if (buffer->start && buffer->was_mapped)
        remove_ranges(buffer->start, buffer->size);
    if (buffer->joint)
        munmap(buffer->start + buffer->size, buffer->joint);
    if (buffer->offset)
        fallocate(memory_file(buffer->card), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  buffer->offset, buffer->size);
    used[buffer->card] -= buffer->is_device_memory ? buffer->size : 0;
    *buffer = (Buffer){.next_free = first_free};
    first_free = handle;
    --live;
    return 0;
}

// libdrm takes a buffer's size from the size of this file.
int export_buffer(uint32_t handle, uint32_t *file) {
    LOCK(lock);
    const Buffer *buffer = buffer_with(handle);
    if (!buffer)
        return EINVAL;
    const Exported origin = {handle, getpid()};
    const int made = *file = memfd_create("dmabuf", MFD_CLOEXEC);
    return made < 0 || ftruncate(made, buffer->size) || pwrite(made, &origin, sizeof origin, 0) < 0
               ? errno
               : 0;
}

uint64_t offset_of_buffer(uint32_t handle) {
    LOCK(lock);
    return buffer_with(handle) ? buffer_with(handle)->offset : 0;
}
