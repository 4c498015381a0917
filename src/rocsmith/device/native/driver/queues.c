// The queues, and the thread that plays the command processor and the copy engines.
#include "driver.h"

#include <errno.h>
#include <sys/param.h>

enum { MOST_QUEUES = 512, PACKETS_IN_A_TURN = 256 };
enum { SHORTEST_NAP = 20000, LONGEST_NAP = 2000000 }; // nanoseconds

uint64_t ticks;

// Held while packets are consumed. It is taken before every other lock of the driver.
static pthread_mutex_t engine = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static Queue queues[MOST_QUEUES];
static uint32_t count;

static bool has_packet(const Queue *queue) {
    return queue->ring && *queue->read < LOAD(queue->write);
}

// Returns whether any packet was consumed, or any launch has advanced.
static bool take_turn(void) {
    bool any = false;
    for (Queue *queue = queues; queue < queues + count; ++queue)
        for (int i = 0; i < PACKETS_IN_A_TURN && has_packet(queue); ++i) {
            const bool consumed = (queue->is_aql ? consume_aql : consume_sdma)(queue);
            any |= consumed || queue->is_working;
            if (!consumed)
                break;
            note_progress();
        }
    return any;
}

// A doorbell is a plain store that wakes nobody, so the thread polls, ever more slowly.
static void *poll_queues(void *unused) {
    for (uint64_t last_work = nanoseconds();;) {
        LOCK(engine);
        if (take_turn()) {
            last_work = nanoseconds();
            continue;
        }
        const uint64_t nap = MAX(SHORTEST_NAP, MIN((nanoseconds() - last_work) / 8, LONGEST_NAP));
        const struct timespec until = deadline_in(nap);
        pthread_cond_clockwait(&woken, &engine, CLOCK_MONOTONIC, &until);
    }
    return NULL;
}

// The child of a fork has neither the thread nor the rings.
static void forget_queues(void) {
    pthread_mutex_init(&engine, NULL);
    count = 0;
}

// A program may exit without waiting for a kernel, whose faults must be seen all the same.
static void finish_work(void) {
    drain_queues();
    let_threads_settle();
}

static void start_polling(void) {
    ticks = nanoseconds() / 10;
    pthread_atfork(NULL, NULL, forget_queues);
    atexit(finish_work);
    if (!start_thread(poll_queues))
        unmodelled("a process that cannot start one more thread");
}

// The read index lies in that structure, and is followed by its own offset in it.
const char *hsa_queue_of(const Queue *queue) {
    return (const char *)queue->read - *(const uint32_t *)(queue->read + 1);
}

// ring_size is twice too large on gfx8, so read the size from the hsa_queue_t.
static uint32_t packets_in_ring(const Queue *queue) {
    enum { SIZE_FIELD = 24 };
    return *(const uint32_t *)(hsa_queue_of(queue) + SIZE_FIELD);
}

int create_queue(struct kfd_ioctl_create_queue_args *request) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (request->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE)
        unmodelled("a queue of PM4 packets");
    const unsigned card = request->gpu_id - FIRST_GPU_ID;
    if (!is_card(card))
        return EINVAL;
    pthread_once(&once, start_polling);
    Queue queue = {(char *)request->ring_base_address,
                   request->ring_size,
                   (uint64_t *)request->read_pointer_address,
                   (uint64_t *)request->write_pointer_address,
                   request->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
                   card};
    if (queue.is_aql)
        queue.size = packets_in_ring(&queue);
    LOCK(engine);
    uint32_t id = 0;
    while (id < count && queues[id].ring)
        ++id;
    if (id == MOST_QUEUES)
        return ENOMEM;
    count = MAX(count, id + 1);
    queues[id] = queue;
    request->queue_id = id;
    // Before gfx9 the runtime finds the doorbell in the page by the queue's id.
    request->doorbell_offset = DOORBELLS + (card_at(card)->version >= 90000 ? 8 * id : 0);
    return 0;
}

void destroy_queue(uint32_t id) {
    LOCK(engine);
    queues[id % MOST_QUEUES] = (Queue){0};
}

// A kernel that is executed may wait for the calling thread, so the queues' own thread runs those.
void advance_queues(void) {
    if (settings()->level == RECORD)
        drain_queues();
    else
        pthread_cond_signal(&woken);
}

bool is_executing(void) {
    for (const Queue *queue = queues; queue < queues + LOAD(&count); ++queue)
        if (LOAD(&queue->grid))
            return true;
    return false;
}

void drain_queues(void) {
    LOCK(engine);
    while (take_turn())
        continue;
}
