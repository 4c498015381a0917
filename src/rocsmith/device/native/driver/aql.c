// The packets of a compute queue. The layouts are in the HSA specification and in hsa_ext_amd.h.
#include "driver.h"

enum { VENDOR = 0, INVALID = 1, DISPATCH = 2, BARRIER_AND = 3, BARRIER_OR = 5 };
enum { VENDOR_PM4 = 1, VENDOR_BARRIER_VALUE = 2, RAW_PM4 = 3 };
enum { DEPENDENCIES = 5, TICKS_OF_A_KERNEL = 1000 };

typedef union {
    struct {
        uint32_t header, reserved;
        Signal *dependencies[DEPENDENCIES], *unused, *completion;
    };
    struct {
        uint64_t header;
        Signal *signal;
        int64_t value, mask;
        Condition condition;
    } comparison;
    Dispatch dispatch;
} Packet;

// Returns false if the kernel must wait before it starts.
static bool start_kernel(Queue *queue, const Dispatch *packet) {
    Kernel *kernel = kernel_at(packet->descriptor);
    Shortcut *shortcut = shortcut_for(kernel, packet, card_at(queue->card));
    if (shortcut)
        return shortcut(packet);
    announce(kernel, queue->card);
    if (!kernel->is_runtimes_own)
        record_launch(kernel, packet, queue->card);
    start_executing(queue, kernel, packet);
    return true;
}

// A kernel that is executed stays at the head of its queue, and other queues get turns meanwhile.
static bool dispatch(Queue *queue, const Dispatch *packet) {
    if (!queue->grid && !start_kernel(queue, packet))
        return false;
    if (queue->grid && !go_on_executing(queue))
        return false;
    ticks += TICKS_OF_A_KERNEL;
    return true;
}

static bool barrier_is_open(const Packet *packet, bool needs_all) {
    int pending = 0, done = 0;
    for (int i = 0; i < DEPENDENCIES; ++i)
        if (packet->dependencies[i])
            ++*(LOAD(&packet->dependencies[i]->value) ? &pending : &done);
    return !pending || (done && !needs_all);
}

static bool comparison_holds(const Packet *packet) {
    if (!packet->comparison.signal)
        return true;
    const int64_t has = LOAD(&packet->comparison.signal->value) & packet->comparison.mask;
    return satisfies(has, packet->comparison.condition, packet->comparison.value);
}

static bool perform(Queue *queue, const Packet *packet, uint32_t header) {
    const uint8_t type = header, vendor_format = header >> 16;
    if (type == DISPATCH)
        return dispatch(queue, &packet->dispatch);
    if (type == BARRIER_AND || type == BARRIER_OR)
        return barrier_is_open(packet, type == BARRIER_AND);
    // The runtime flushes caches with PM4 after it loads code. gfx8 gets that with no wrapper.
    if (type == VENDOR && (vendor_format == VENDOR_PM4 || header >> 30 == RAW_PM4))
        return true;
    if (type == VENDOR && vendor_format == VENDOR_BARRIER_VALUE)
        return comparison_holds(packet);
    unmodelled("the AQL packet with the header %#x", header);
}

static void complete(Signal *signal, uint64_t started) {
    // The runtime may free the signal as soon as its value drops.
    const bool has_event = signal->mailbox;
    const uint32_t event = signal->event;
    signal->started = started;
    signal->ended = ticks;
    __atomic_fetch_sub(&signal->value, 1, __ATOMIC_SEQ_CST);
    if (has_event)
        set_event(event);
}

bool consume_aql(Queue *queue) {
    const uint64_t index = *queue->read, started = ticks;
    Packet *packet = (Packet *)queue->ring + index % queue->size;
    // A writer reserves the slot first, and sets its header last.
    const uint32_t header = LOAD(&packet->header);
    if ((uint8_t)header == INVALID || !perform(queue, packet, header))
        return false;
    Signal *completion = packet->completion;
    STORE(&packet->dispatch.header, INVALID);
    STORE(queue->read, index + 1);
    if (completion)
        complete(completion, started);
    return true;
}
