// One work-group. Its waves run one after another from barrier to barrier, which is an order that
// hardware may take too.
#include "interpreter.h"

#include <sys/mman.h>
#include <sys/param.h>

enum { JUMPS_IN_A_TURN = 256, BARRIERS_IN_A_TURN = 16, MOST_SPARE_GROUPS = 64 };
// A group may wait in a way that is not recognised, so one that is busy for long lets others run.
enum { LONG_TURNS_BEFORE_PARKING = 4096 };

// The code that starts a wave finds these at LAUNCH_VALUES, and its lanes' ids in the first three
// rows. It moves them to where the kernel's descriptor wants them. descriptors.py has this layout.
typedef struct {
    uint64_t packet, queue, arguments, packet_index;
    uint32_t group[3], stack_size, wave, wave_count;
} LaunchValues;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Group *spare_groups;
static unsigned spare_count;

// A group is as large as the largest, but takes memory only where it is used.
static void *reserve(size_t size) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    madvise(allocated(memory == MAP_FAILED ? NULL : memory), size, MADV_NOHUGEPAGE);
    return memory;
}

Group *new_group(void) {
    LOCK(lock);
    Group *group = spare_groups;
    if (!group)
        return reserve(sizeof *group);
    spare_groups = group->next;
    --spare_count;
    return group;
}

void release_group(Group *group) {
    LOCK(lock);
    if (spare_count == MOST_SPARE_GROUPS) {
        munmap(group->stacks, group->stacks_size);
        munmap(group, sizeof *group);
        return;
    }
    group->next = spare_groups;
    spare_groups = group;
    ++spare_count;
}

static void number_lanes(Wave *wave, const uint32_t size[3]) {
    const uint32_t first = wave->index * wave->lanes;
    uint32_t x = first % size[0], y = first / size[0] % size[1], z = first / size[0] / size[1];
    for (Row *ids = wave->rows[0]; ids < wave->rows[0] + wave->lanes / LANES * ROWS; ids += ROWS) {
        if (x + LANES < size[0]) {
            EACH_LANE
                ids[0][lane] = x + lane, ids[1][lane] = y, ids[2][lane] = z;
            x += LANES;
            continue;
        }
        EACH_LANE {
            ids[0][lane] = x, ids[1][lane] = y, ids[2][lane] = z;
            if (++x == size[0])
                x = 0, ++y;
            if (y == size[1])
                y = 0, ++z;
        }
    }
}

static void start_wave(Group *group, uint32_t index, uint32_t items) {
    const Grid *grid = group->grid;
    const Launch *launch = &grid->launch;
    Wave *wave = &group->waves[index];
    wave->group = group;
    wave->next = grid->start->op;
    wave->state = READY;
    wave->index = index;
    wave->lanes = grid->lanes;
    wave->stacks = group->stacks + (size_t)index * grid->lanes * grid->stack_size;
    wave->poisoned_stack = wave->repeated_polls = wave->sleeps = 0;
    memset(wave->polls, 0, sizeof wave->polls);
    if (FOLLOWS_WAITS)
        forget_loads(&wave->waits);

    memset(wave->scalars, POISON, LAUNCH_VALUES * sizeof *wave->scalars);
    const uint64_t exec = UINT64_MAX >> (64 - MIN(items - index * grid->lanes, grid->lanes));
    memcpy(&wave->scalars[EXEC], &exec, sizeof exec);
    wave->scalars[SCC] = wave->scalars[SCC + 1] = 0;
    *(LaunchValues *)&wave->scalars[LAUNCH_VALUES] = (LaunchValues){
        .packet = (uintptr_t)launch->packet,
        .queue = (uintptr_t)launch->queue,
        .arguments = (uintptr_t)launch->packet->arguments,
        .packet_index = launch->packet_index,
        .group = {group->id[0], group->id[1], group->id[2]},
        .stack_size = grid->stack_size,
        .wave = index,
        .wave_count = group->wave_count,
    };
    number_lanes(wave, group->size);
}

void start_group(Group *group, Grid *grid, uint64_t number) {
    const Dispatch *packet = grid->launch.packet;
    group->grid = grid;
    group->number = number;
    group->long_turns = 0;
    uint32_t items = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const uint32_t position = number % grid->groups_to_run[axis];
        number /= grid->groups_to_run[axis];
        group->id[axis] = grid->launch.sampled && position ? grid->groups[axis] - 1 : position;
        const uint32_t left = packet->items[axis] - group->id[axis] * packet->group[axis];
        group->size[axis] = MIN(left, packet->group[axis]);
        items *= group->size[axis];
    }
    group->wave_count = howmany(items, grid->lanes);
    const size_t stacks_size = (size_t)group->wave_count * grid->lanes * grid->stack_size;
    if (stacks_size > group->stacks_size) {
        munmap(group->stacks, group->stacks_size);
        group->stacks = reserve(group->stacks_size = stacks_size);
    }
    memset(group->lds, POISON, grid->lds_size);
    group->has_marks = true;
    forget_marks(group);
    for (uint32_t index = 0; index < group->wave_count; ++index)
        start_wave(group, index, items);
    // Waves that share no LDS are independent, so a sample needs only the first and the last.
    if (grid->launch.sampled && !grid->lds_size)
        for (uint32_t index = 1; index + 1 < group->wave_count; ++index)
            group->waves[index].state = ENDED;
}

static void run_wave(Wave *wave, Worker *worker) {
    wave->state = READY;
    wave->patience = JUMPS_IN_A_TURN;
    wave->instructions = 0;
    for (const Op *op = wave->next; op; op = op->run(wave, op))
        while (FOLLOWS_WAITS && op == wave->waits.op)
            follow_step(wave);
    worker->instructions += wave->instructions;
}

// Returns a bit for each state that some wave is left in.
static unsigned run_waves(Group *group) {
    const bool reversed = group->grid->launch.waves_reversed;
    unsigned states = 0;
    for (uint32_t turn = 0; turn < group->wave_count && !(states & 1 << FAULTED); ++turn) {
        Wave *wave = &group->waves[reversed ? group->wave_count - 1 - turn : turn];
        if (wave->state == READY || wave->state == POLLING)
            run_wave(wave, group->worker);
        states |= 1 << wave->state;
    }
    return states;
}

// Waves that have ended do not hold a barrier up.
static void release_barrier(Group *group) {
    for (Wave *wave = group->waves; wave < group->waves + group->wave_count; ++wave)
        if (wave->state == AT_BARRIER)
            wave->state = READY;
    forget_marks(group);
}

Turn take_turn(Group *group, Worker *worker) {
    group->worker = worker;
    group->has_advanced = false;
    for (int barriers = 0; barriers < BARRIERS_IN_A_TURN; ++barriers) {
        const unsigned states = run_waves(group);
        if (states & 1 << FAULTED)
            return GROUP_FAULTED;
        if (states & 1 << READY)
            break;
        if (states & 1 << POLLING)
            return GROUP_WAITS;
        if (!(states & 1 << AT_BARRIER))
            return GROUP_ENDED;
        release_barrier(group);
    }
    group->has_advanced = true;
    return ++group->long_turns % LONG_TURNS_BEFORE_PARKING ? GROUP_BUSY : GROUP_WAITS;
}
