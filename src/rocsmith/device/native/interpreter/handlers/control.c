// Jumps, barriers, waiting and stopping. A jump's `imm` counts bytes from its own instruction.
#include "../interpreter.h"

enum { REPEATS_THAT_MEAN_WAITING = 8, SLEEPS_IN_A_TURN = 4 };

static const Op *pause_before(Wave *wave, const Op *next, WaveState state) {
    wave->next = next;
    wave->state = state;
    return NULL;
}

// Instructions are counted here, and not one by one. The op remembers its last target in `c`.
static const Op *enter(Wave *wave, const Op *op, uint64_t address) {
    const Entry **remembered = (const Entry **)&op->c, *entry = LOAD(remembered);
    if (!entry || entry->address != address || entry->mode != wave->mode) {
        if (!(entry = code_at(&wave->group->grid->launch, address, wave->mode)))
            return stop_at_access(wave, op, (Access){CODE, 0, address, 4});
        STORE(remembered, entry);
    }
    wave->instructions += (int64_t)op->ordinal - entry->instructions_before;
    if (FOLLOWS_WAITS)
        look_ahead(&wave->waits, entry->step);
    return entry->op;
}

// Every loop has a jump backwards, so a turn can end there.
static const Op *go_to(Wave *wave, const Op *op, uint64_t address) {
    const Op *next = enter(wave, op, address);
    if (!next || address > op->address)
        return next;
    if (wave->repeated_polls >= REPEATS_THAT_MEAN_WAITING) {
        wave->repeated_polls = 0;
        return pause_before(wave, next, POLLING);
    }
    return --wave->patience > 0 ? next : pause_before(wave, next, READY);
}

HANDLER(jump) { return go_to(wave, op, op->address + op->imm); }
HANDLER(jump_to_address) { return go_to(wave, op, pair_at(source(wave, op->a))); }

HANDLER(jump_if_zero) {
    const bool is_zero = !(*source(wave, op->a) | *source(wave, op->b));
    return is_zero ? go_to(wave, op, op->address + op->imm) : op + 1;
}

HANDLER(jump_unless_zero) {
    const bool is_zero = !(*source(wave, op->a) | *source(wave, op->b));
    return is_zero ? op + 1 : go_to(wave, op, op->address + op->imm);
}

// Leaves ops that were decoded together, for those of the next instruction.
HANDLER(go_on) { return enter(wave, op, op->address + op->imm); }

// Replaces the bits of the mode that `b` has with those of `a`.
HANDLER(set_mode) {
    const uint32_t field = *source(wave, op->b);
    wave->mode = (wave->mode & ~field) | (*source(wave, op->a) & field);
    return op + 1;
}

HANDLER(read_address) {
    const uint64_t address = op->address + op->imm;
    memcpy(place(wave, op->d), &address, sizeof address);
    return op + 1;
}

// A tick lasts `imm` nanoseconds.
HANDLER(read_clock) {
    const uint64_t ticks = nanoseconds() / op->imm;
    memcpy(place(wave, op->d), &ticks, sizeof ticks);
    return op + 1;
}

HANDLER(end_wave) {
    wave->instructions += op->ordinal;
    return pause_before(wave, NULL, ENDED);
}

HANDLER(group_barrier) { return pause_before(wave, op + 1, AT_BARRIER); }

// One wave of each group comes here. `a` is the number of groups, less one.
HANDLER(arrive_at_grid_barrier) {
    Grid *grid = wave->group->grid;
    LOCK(grid->lock);
    wave->awaited_generation = grid->generation + 1;
    wave->group->has_advanced = true;
    if (grid->arrived++ == *source(wave, op->a)) {
        grid->arrived = 0;
        STORE(&grid->generation, grid->generation + 1);
    }
    return op + 1;
}

HANDLER(wait_at_grid_barrier) {
    const bool is_open = LOAD(&wave->group->grid->generation) == wave->awaited_generation;
    return is_open ? op + 1 : pause_before(wave, op, POLLING);
}

HANDLER(doze) {
    return ++wave->sleeps % SLEEPS_IN_A_TURN ? op + 1 : pause_before(wave, op + 1, POLLING);
}

// Follows a load that can see what other groups write, whose result is `a`. A wave that reads the
// same value from the same address again and again is waiting.
HANDLER(note_poll) {
    const uint32_t active = active_lanes(wave, op);
    if (!active)
        return op + 1;
    const int lane = __builtin_ctz(active);
    const uint64_t poll = (uintptr_t)wave->pointers[lane] * 0x9e3779b9 + source(wave, op->a)[lane];
    for (int i = 0; i < REMEMBERED_POLLS; ++i)
        if (wave->polls[i] == poll) {
            ++wave->repeated_polls;
            return op + 1;
        }
    wave->polls[wave->fresh_polls++ % REMEMBERED_POLLS] = poll;
    wave->repeated_polls = 0;
    wave->group->has_advanced = true;
    return op + 1;
}

// x86 lets a load pass an earlier store, which a kernel forbids by invalidating its caches.
HANDLER(fence) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return op + 1;
}

HANDLER(interrupt_host) {
    wave->group->grid->launch.driver->interrupt(wave->scalars[M0]);
    return op + 1;
}

HANDLER(trap) { return stop_at_instruction(wave, op, "trapped"); }
HANDLER(illegal) { return stop_at_instruction(wave, op, "illegal-instruction"); }
HANDLER(not_modelled) { return stop_at_instruction(wave, op, "unmodelled-instruction"); }
