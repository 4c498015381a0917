// HIP spins while it waits for the GPU, which would take a core from the interpreter. These two
// make it sleep. They change nothing while kernels are only recorded.
#include "observers.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCKED = 0, NAP_MICROSECONDS = 200 };

EXPORT int64_t hsa_signal_wait_scacquire(uint64_t signal, int condition, int64_t value,
                                         uint64_t timeout, int hint) {
    if (settings()->level != RECORD) {
        advance_queues();
        hint = BLOCKED;
    }
    return NEXT(hsa_signal_wait_scacquire)(signal, condition, value, timeout, hint);
}

EXPORT int sched_yield(void) {
    return is_executing() ? usleep(NAP_MICROSECONDS), 0 : syscall(SYS_sched_yield);
}
