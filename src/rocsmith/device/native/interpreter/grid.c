// The order in which a launch's work-groups run. They start in order, so one that looks back at its
// predecessors finds them under way. A group runs to its end unless it waits for something. Then it
// is parked, and others start, up to the number that the card could hold.
#include "interpreter.h"

#include <sys/param.h>
#include <xmmintrin.h>

enum { SLICE = 20000000, FRUITLESS_POLLING = 200000 }; // nanoseconds
// Every exception masked, rounding to nearest, and denormals kept.
enum { PLAIN_ARITHMETIC = 0x1f80 };

// The fields of a kernel descriptor that do not depend on the family.
typedef struct {
    uint32_t lds, stack, unused[12];
    uint16_t properties;
} Descriptor;

enum { WAVE32_PROPERTY = 1 << 10 };

Grid *rocsmith_start_grid(const Launch *launch) {
    const Dispatch *packet = launch->packet;
    const Descriptor *descriptor = (const Descriptor *)packet->descriptor;
    Grid *grid = allocated(malloc(sizeof *grid));
    *grid = (Grid){
        .launch = *launch,
        .start = code_at(launch, (uintptr_t)descriptor, STARTING),
        .lanes = descriptor->properties & WAVE32_PROPERTY ? 32 : 64,
        .lds_size = MIN(MAX(packet->lds, descriptor->lds), MOST_LDS),
        .stack_size = roundup(MAX(packet->scratch, descriptor->stack), WIDEST_ACCESS),
        .total = 1,
        .warnings = warnings_of(launch->kernel_number),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    uint32_t items = 1;
    for (int axis = 0; axis < 3; ++axis) {
        grid->groups[axis] = howmany((uint64_t)packet->items[axis], packet->group[axis]);
        grid->groups_to_run[axis] = MIN(grid->groups[axis], launch->sampled ? 2 : UINT32_MAX);
        if (__builtin_mul_overflow(grid->total, grid->groups_to_run[axis], &grid->total))
            grid->total = INT64_MAX;
        items *= packet->group[axis];
    }
    grid->most_parked = MAX(1, launch->most_waves / howmany(items, grid->lanes));
    return grid;
}

static void park(Grid *grid, Group *group) {
    LOCK(grid->lock);
    group->next = NULL;
    *(grid->parked ? &grid->last_parked->next : &grid->first_parked) = group;
    grid->last_parked = group;
    STORE(&grid->parked, grid->parked + 1);
}

static Group *unpark(Grid *grid) {
    if (!LOAD(&grid->parked))
        return NULL;
    LOCK(grid->lock);
    if (!grid->parked)
        return NULL;
    Group *group = grid->first_parked;
    grid->first_parked = group->next;
    STORE(&grid->parked, grid->parked - 1);
    return group;
}

// `spare` is a group that this thread has finished with, or NULL.
static Group *start_next(Grid *grid, Group **spare) {
    if (LOAD(&grid->parked) >= grid->most_parked)
        return NULL;
    const uint64_t number = __atomic_fetch_add(&grid->started, 1, __ATOMIC_RELAXED);
    if (number >= grid->total)
        return NULL;
    Group *group = *spare ?: new_group();
    *spare = NULL;
    start_group(group, grid, number);
    return group;
}

static void run_groups(Grid *grid) {
    const unsigned arithmetic = _mm_getcsr();
    _mm_setcsr(PLAIN_ARITHMETIC);
    Worker worker = {0};
    Group *spare = NULL;
    bool starts_one = false, has_advanced = false;
    uint32_t fruitless_turns = 0;
    for (uint64_t now = nanoseconds(), last_advance = now; !LOAD(&grid->fault.text);) {
        Group *group = starts_one ? NULL : unpark(grid);
        const bool was_parked = group;
        if (!group && !(group = start_next(grid, &spare) ?: unpark(grid)))
            break;
        Turn turn;
        do {
            turn = take_turn(group, &worker);
            now = nanoseconds();
        } while (turn == GROUP_BUSY && now < grid->deadline);

        ++fruitless_turns;
        if (turn != GROUP_WAITS || group->has_advanced) {
            has_advanced = true;
            last_advance = now;
            fruitless_turns = 0;
        }
        // What a parked group waits for may be another parked group, or one that has not started.
        starts_one = turn == GROUP_WAITS && was_parked;
        if (turn == GROUP_BUSY || turn == GROUP_WAITS)
            park(grid, group);
        else if (spare)
            release_group(group);
        else
            spare = group;
        const bool is_idle =
            fruitless_turns > 2 * LOAD(&grid->parked) && now - last_advance > FRUITLESS_POLLING;
        if (is_idle || now >= grid->deadline)
            break;
    }
    if (spare)
        release_group(spare);
    if (has_advanced)
        STORE(&grid->has_advanced, true);
    __atomic_fetch_add(grid->launch.instructions, worker.instructions, __ATOMIC_RELAXED);
    const uint64_t effort = worker.instructions * (grid->lanes / LANES) + worker.matrix_effort;
    __atomic_fetch_add(grid->launch.effort, effort, __ATOMIC_RELAXED);
    _mm_setcsr(arithmetic);
}

Progress rocsmith_advance_grid(Grid *grid, unsigned cores) {
    const uint64_t left = grid->total - MIN(grid->started, grid->total) + grid->parked;
    grid->deadline = nanoseconds() + SLICE;
    grid->has_advanced = false;
    if (left)
        work_together(run_groups, grid, MIN(left, cores) - 1);
    if (grid->fault.text) {
        event_end(&grid->fault);
        return STOPPED;
    }
    // In a sample, the work-groups that are waited for may never run.
    const bool is_abandoned = grid->launch.sampled && !grid->has_advanced;
    if (!is_abandoned && (grid->started < grid->total || grid->parked))
        return grid->has_advanced ? WORKING : WAITING;
    while (grid->parked)
        release_group(unpark(grid));
    free(grid);
    return FINISHED;
}
