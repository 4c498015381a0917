// HIP spins while it waits for the GPU, which would take a core from the interpreter. These two
// make it sleep. They change nothing while kernels are only recorded.
#include "observers.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 200, SHORTEST_NAP = 50000, LONGEST_NAP = 2000000 };

// Only some of the runtime's signals can wake a thread, so this waits for the queues to advance,
// and then looks. The timeout counts ticks of the system's clock, which are nanoseconds here.
EXPORT int64_t hsa_signal_wait_scacquire(uint64_t signal, int condition, int64_t value,
                                         uint64_t timeout, int hint) {
    const Signal *awaited = (const Signal *)signal;
    if (settings()->level != RECORD)
        advance_queues();
    const uint64_t start = nanoseconds();
    for (uint64_t waited = 0; settings()->level != RECORD; waited = nanoseconds() - start) {
        const uint64_t seen = progress_so_far();
        const int64_t current = LOAD(&awaited->value);
        if (satisfies(current, condition, value) || waited >= timeout)
            return current;
        const uint64_t nap = MIN(MAX(SHORTEST_NAP, waited / 8), LONGEST_NAP);
        await_progress(seen, MIN(nap, timeout - waited));
    }
    return NEXT(hsa_signal_wait_scacquire)(signal, condition, value, timeout, hint);
}

EXPORT int sched_yield(void) {
    return is_executing() ? usleep(NAP_MICROSECONDS), 0 : syscall(SYS_sched_yield);
}
