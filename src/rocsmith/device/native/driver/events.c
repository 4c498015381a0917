// The driver's events, on which the runtime sleeps until a signal changes.
#include "driver.h"

#include <errno.h>

// An event's age grows each time that it is set. A waiter says which age it has seen.
typedef struct {
    bool live, is_set, resets_itself, is_signal;
    uint64_t age;
} DriverEvent;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static DriverEvent events[KFD_SIGNAL_EVENT_LIMIT];
static pthread_cond_t advanced = PTHREAD_COND_INITIALIZER;
static uint64_t progress;

static DriverEvent *event_with(uint32_t id) { return &events[id % KFD_SIGNAL_EVENT_LIMIT]; }

int create_event(struct kfd_ioctl_create_event_args *request) {
    LOCK(lock);
    uint32_t id = 1;
    while (id < KFD_SIGNAL_EVENT_LIMIT && events[id].live)
        ++id;
    if (id == KFD_SIGNAL_EVENT_LIMIT)
        return ENOMEM;
    const bool is_signal = request->event_type == KFD_IOC_EVENT_SIGNAL;
    events[id] = (DriverEvent){true, false, request->auto_reset, is_signal, 1};
    request->event_id = request->event_slot_index = request->event_trigger_data = id;
    request->event_page_offset = PAGE; // With 0, the runtime gives its signals no mailbox.
    return 0;
}

void destroy_event(uint32_t id) {
    LOCK(lock);
    event_with(id)->live = false;
}

void reset_event(uint32_t id) {
    LOCK(lock);
    event_with(id)->is_set = false;
}

void set_event(uint32_t id) {
    LOCK(lock);
    event_with(id)->is_set = true;
    ++event_with(id)->age;
    pthread_cond_broadcast(&changed);
}

void interrupt_by_wave(uint32_t id) {
    enum { IDS_THAT_EVERY_FAMILY_SENDS = 256 };
    note_progress();
    if (id >= IDS_THAT_EVERY_FAMILY_SENDS)
        return set_event(id);
    for (; id < KFD_SIGNAL_EVENT_LIMIT; id += IDS_THAT_EVERY_FAMILY_SENDS)
        if (LOAD(&events[id].live) && events[id].is_signal)
            set_event(id);
}

static bool is_over(const struct kfd_ioctl_wait_events_args *request, const uint64_t *ages) {
    const struct kfd_event_data *awaited = (const void *)request->events_ptr;
    uint32_t ready = 0;
    for (uint32_t i = 0; i < request->num_events; ++i)
        ready += event_with(awaited[i].event_id)->age != ages[i];
    return request->wait_for_all ? ready == request->num_events : ready > 0;
}

void wait_for_events(struct kfd_ioctl_wait_events_args *request) {
    struct kfd_event_data *awaited = (void *)request->events_ptr;
    const struct timespec deadline = deadline_in(request->timeout * 1000000ull);
    uint64_t ages[request->num_events + 1];
    advance_queues();
    LOCK(lock);
    for (uint32_t i = 0; i < request->num_events; ++i) {
        const DriverEvent *event = event_with(awaited[i].event_id);
        const uint64_t seen = event->is_signal ? awaited[i].signal_event_data.last_event_age : 0;
        ages[i] = event->is_set ? 0 : seen ?: event->age;
    }
    request->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    for (bool late = !request->timeout; !is_over(request, ages);) {
        if (late)
            return;
        late = pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &deadline);
    }
    request->wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
    for (uint32_t i = 0; i < request->num_events; ++i) {
        DriverEvent *event = event_with(awaited[i].event_id);
        if (event->age != ages[i] && event->resets_itself)
            event->is_set = false;
        if (event->age != ages[i] && event->is_signal)
            awaited[i].signal_event_data.last_event_age = event->age;
    }
}

void note_progress(void) {
    LOCK(lock);
    STORE(&progress, progress + 1);
    pthread_cond_broadcast(&advanced);
}

uint64_t progress_so_far(void) { return LOAD(&progress); }

void await_progress(uint64_t seen, uint64_t longest) {
    const struct timespec deadline = deadline_in(longest);
    LOCK(lock);
    if (progress == seen)
        pthread_cond_clockwait(&advanced, &lock, CLOCK_MONOTONIC, &deadline);
}
