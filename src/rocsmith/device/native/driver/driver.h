// The virtual GPU: it answers the ioctls of /dev/kfd and of the render node, and consumes the
// queues that the subject's runtime fills. A GPU address is the host address.
#pragma once

#include "../interpreter/interface.h"
#include "../preload/preload.h"

#include <elf.h>
#include <linux/kfd_ioctl.h>
#include <sys/stat.h>

// An ioctl is known by its number alone, because its structure grows from kernel to kernel.
#define REQUEST(name) _IOC_NR(name)

// A card is known by its index. Its id and its render node count up from these, as in cards.py.
enum { FIRST_GPU_ID = 4242, FIRST_RENDER_NODE = 128 };
enum {
    PAGE = 4096,
    GUARD = 16 * PAGE
}; // GUARD is the least gap between buffers, as in virtual.py.
// Offsets in /dev/kfd.
enum { DOORBELLS = 1 << 16, REGISTERS = 1 << 17 };

static inline const Card *card_at(unsigned index) { return &settings()->cards[index]; }
static inline bool is_card(unsigned index) { return index < settings()->card_count; }

static inline struct timespec deadline_in(uint64_t wait) {
    const uint64_t then = nanoseconds() + wait;
    return (struct timespec){then / 1000000000, then % 1000000000};
}

// amd_signal_t.
typedef struct {
    int64_t kind, value;
    uint64_t mailbox;
    uint32_t event, reserved;
    uint64_t started, ended;
} Signal;

typedef enum { EQUAL, UNEQUAL, BELOW, AT_LEAST } Condition;

static inline bool satisfies(int64_t value, Condition condition, int64_t wanted) {
    if (condition == EQUAL || condition == UNEQUAL)
        return (value == wanted) == (condition == EQUAL);
    return (value < wanted) == (condition == BELOW);
}

// nodes.c: /dev/kfd and the render nodes.

// A render node has the index of its card.
enum { KFD_NODE = MOST_CARDS, NO_NODE = -1 };

int node_named(const char *path);
int open_node(int node);
// Makes the status of a node's descriptor, or of its path, that of a character device.
void present_as_device(struct stat *status, const char *path);
// From now on only this process may use the GPU. A card's memory lies in its render node's file.
int acquire_card(unsigned card, int render_node);
int memory_file(unsigned card);
bool is_device_open(void);

// kfd.c and drm.c. Each returns 0 or an errno.

int kfd_ioctl(unsigned number, void *argument);
int drm_ioctl(unsigned card, unsigned number, void *argument);
// Whether the GPU reaches an address by faulting on the host's own page, as it does with xnack on.
bool reachable_by_xnack(const void *address);

// buffers.c

// How the file starts that stands for an exported buffer.
typedef struct {
    uint32_t handle;
    pid_t process;
} Exported;

int allocate_buffer(struct kfd_ioctl_alloc_memory_of_gpu_args *request);
// `cards` has a bit for each card that gains or loses the buffer.
int map_buffer(uint32_t handle, uint32_t cards);
int unmap_buffer(uint32_t handle, uint32_t cards);
int free_buffer(uint32_t handle);
int export_buffer(uint32_t handle, uint32_t *file);
// Maps a part of a buffer at an address that the program has reserved.
int map_buffer_at(uint32_t handle, uint64_t offset, char *start, size_t size);
uint64_t offset_of_buffer(uint32_t handle);
uint64_t free_memory(unsigned card);
uint32_t live_buffers(void);

// ranges.c: the addresses that the GPU can reach.

typedef struct {
    char *start;
    size_t size;
    enum {
        DEVICE_MEMORY, // Anonymous pages, which read as zeros once they are discarded.
        OTHER_BUFFER,
        HOST_PAGES, // The program's own, pinned or managed.
    } kind;
    size_t requested; // What hipMalloc was asked for, or 0 if only whole pages are known.
    uint64_t serial;  // Addresses are used again, and serial numbers are not.
    uint32_t barred;  // A bit for each card that has been given no access to another's memory.
} Range;

static inline bool is_barred(const Range *range, unsigned card) {
    return range->barred >> card & 1;
}

static inline size_t usable_size(const Range *range) { return range->requested ?: range->size; }

void add_range(Range range);
void remove_ranges(const char *start, size_t size);
// Returns the range that has the address among its pages, or one whose start is NULL.
Range range_at(const void *address);
// Returns the lowest range that has any of some addresses, or one whose start is NULL.
Range first_range_in(const char *start, size_t size);
// Returns the range that ends or starts nearest to an address.
Range nearest_range(const char *address);
void narrow_range(const void *start, size_t requested);
void bar_range(const void *start, uint32_t cards);
void each_range(void (*visit)(const Range *));

// quarantine.c

void quarantine(Range range);
// Returns the freed allocation that had the address, or a range whose start is NULL.
Range freed_range_at(const char *address);

// transfers.c

void copy_bytes(char *to, const char *from, size_t size);
void fill_bytes(char *to, size_t size, const void *pattern, size_t pattern_size);

typedef struct {
    char *start;
    size_t row_pitch, slice_pitch;
} Box;

void copy_box(Box to, Box from, size_t width, size_t rows, size_t slices);

// events.c

int create_event(struct kfd_ioctl_create_event_args *request);
void destroy_event(uint32_t id);
void set_event(uint32_t id);
// A wave's interrupt has only the low bits of the event's id.
void interrupt_by_wave(uint32_t id);
void reset_event(uint32_t id);
void wait_for_events(struct kfd_ioctl_wait_events_args *request);
// Progress is a count that grows whenever a packet or a wave may have changed a signal.
void note_progress(void);
uint64_t progress_so_far(void);
// Sleeps until the count is no longer `seen`, for some nanoseconds at most.
void await_progress(uint64_t seen, uint64_t longest);

// queues.c

typedef struct {
    char *ring;
    uint64_t size, *read, *write; // AQL queues count packets, and SDMA queues count bytes.
    bool is_aql;
    unsigned card;
    Grid *grid; // The launch at the head of the queue, while the interpreter executes it.
    Counts *counts;
    bool is_working; // Whether that launch has advanced in its last turn.
    bool is_sampled;
} Queue;

// The GPU's clock, at 100 MHz. Only packets advance it, so that timings repeat from run to run.
extern uint64_t ticks;

int create_queue(struct kfd_ioctl_create_queue_args *request);
void destroy_queue(uint32_t id);
// Returns the runtime's amd_queue_t of an AQL queue.
const char *hsa_queue_of(const Queue *queue);
void advance_queues(void);
// Whether the interpreter is at work on a launch.
bool is_executing(void);
// Consumes packets in this thread, until every queue is empty or waits for something.
void drain_queues(void);

// exit.c

// Waits until the other threads sleep, for a second at most.
void let_threads_settle(void);

// aql.c and sdma.c. Each consumes one packet, or returns false if the packet must wait.

bool consume_aql(Queue *queue);
bool consume_sdma(Queue *queue);

// code_objects.c

// A code object, as a file or as the runtime has loaded it.
typedef struct {
    const Elf64_Ehdr *header;
    bool loaded;
} CodeObject;

bool is_code_object(const void *bytes);
// A hash of the instructions and the constants. A file and its loaded image have the same.
uint64_t machine_code_of(CodeObject code);
size_t loaded_size_of(const Elf64_Ehdr *loaded);
// Searches a loaded code object. Returns NULL if no symbol is there.
const char *symbol_at(const Elf64_Ehdr *loaded, const void *address);

// kernels.c

typedef struct {
    const Elf64_Ehdr *image;
    const char *symbol; // That of its descriptor.
    uint32_t number;
    uint64_t machine_code, key; // The key covers the symbol too.
    uint32_t argument_bytes;
    uint32_t pointer_count, *pointers; // The offsets of the arguments that are global pointers.
    char *metadata;                    // Its entry in the code object's notes, as MessagePack.
    size_t metadata_size;
    bool is_runtimes_own, announced;
} Kernel;

// ROCr's own shaders are in no code object, and have no `image`.
Kernel *kernel_at(const char *descriptor);
uint32_t new_kernel_number(void);

// blit.c

// Does the work of one of the runtime's own kernels. Returns false if it must wait.
typedef bool Shortcut(const Dispatch *packet);

// Returns NULL for a kernel that is left to the interpreter.
Shortcut *shortcut_for(const Kernel *kernel, const Dispatch *packet, const Card *card);

// launch.c

// Describes a kernel in the trace, once.
void announce(Kernel *kernel, unsigned card);
void record_launch(Kernel *kernel, const Dispatch *packet, unsigned card);
// A launch that repeats an earlier one is only counted. After this call, none counts as a repeat.
void forget_launches(void);

// execute.c

// Gives the queue a grid, unless it is the program's kernel and those are only recorded.
void start_executing(Queue *queue, const Kernel *kernel, const Dispatch *packet);
// Executes some more of the queue's grid. Returns whether it has finished.
bool go_on_executing(Queue *queue);
