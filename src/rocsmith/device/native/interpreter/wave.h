// A wave, and the micro-ops that run on it. rocsmith.device.interpreter lowers each instruction to
// micro-ops, and knows the families. A handler knows none, and works on 32 lanes: a wave of 64 has
// two halves, each with micro-ops of its own.
#pragma once

#include "interface.h"
#include "waits.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
// No lane of such a loop may read memory that another writes, and the compiler relies on that.
#define EACH_LANE _Pragma("GCC ivdep") for (int lane = 0; lane < LANES; ++lane)
#define EACH_LANE_IN(mask)                                                                         \
    for (uint32_t left = (mask), lane; left && (lane = __builtin_ctz(left), true); left &= left - 1)

// registers.py has the same layout.
enum { LANES = 32, SCALARS = 256, ROWS = 640, FIRST_VGPR_ROW = 128 };
enum { M0 = 124, EXEC = 126, SCC = 128, ALL_LANES = 130, LAUNCH_VALUES = 160 };
enum { WIDEST_ACCESS = 16, REMEMBERED_POLLS = 4 };

// One vector register of one half.
typedef uint32_t Row[LANES] __attribute__((aligned(64)));

typedef struct Op Op;
typedef struct Group Group;

typedef enum { READY, POLLING, AT_BARRIER, ENDED, FAULTED } WaveState;

typedef struct {
    uint32_t scalars[SCALARS];
    Row rows[2][ROWS];
    // An address op leaves each lane's host address here, for the data op that follows it.
    char *pointers[LANES];
    // Loads that a buffer's end cuts short read from here, and stores that go nowhere write here.
    char spare[LANES][WIDEST_ACCESS];

    Group *group;
    const Op *next;
    WaveState state;
    uint32_t index, lanes;
    uint32_t mode;    // The MODE register. Code is lowered once for each value that it runs with.
    int32_t patience; // The jumps backwards that are left in this turn.
    uint64_t instructions;

    char *stacks;
    uint32_t poisoned_stack; // Stacks are poisoned only as far as they have been used.

    uint64_t polls[REMEMBERED_POLLS];
    uint32_t fresh_polls, repeated_polls, sleeps, awaited_generation;
    Waits waits;
} Wave;

// Returns the op to run next, or NULL when the wave's turn is over.
typedef const Op *Handler(Wave *wave, const Op *op);

// A place is an offset in the wave. A source is a place, or a constant's address with this bit.
#define IS_CONSTANT (1ull << 63)

struct Op {
    Handler *run;
    uint64_t a, b, c; // Sources.
    int64_t imm;
    uint64_t address; // Of the instruction.
    uint32_t d;       // The result's place.
    uint32_t mask;    // The place of the mask of the lanes that take part.
    uint32_t extra;   // A second result's place, or a second immediate.
    uint32_t ordinal; // The instruction's number among those that were decoded with it, from 1.
};

// The lowering reads these from the library's file, and names a handler by its position.
typedef struct {
    Handler *run;
    char name[48];
    char types[8]; // A letter for the result and for each source. micro_ops.py explains them.
} HandlerEntry;

#define TYPED_HANDLER(name, types)                                                                 \
    static Handler name;                                                                           \
    __attribute__((section("handlers"), used,                                                      \
                   aligned(64))) static const HandlerEntry name##_entry = {name, #name, types};    \
    static const Op *name(Wave *wave, const Op *op)
#define HANDLER(name) TYPED_HANDLER(name, "")

INLINE uint32_t *place(Wave *wave, uint64_t offset) { return (uint32_t *)((char *)wave + offset); }

INLINE const uint32_t *source(Wave *wave, uint64_t where) {
    return (const uint32_t *)(where + (where & IS_CONSTANT ? IS_CONSTANT : (uintptr_t)wave));
}

INLINE uint64_t pair_at(const uint32_t *words) { return words[0] | (uint64_t)words[1] << 32; }

INLINE uint32_t active_lanes(Wave *wave, const Op *op) { return *place(wave, op->mask); }

INLINE uint64_t whole_exec(const Wave *wave) {
    return wave->lanes == 64 ? pair_at(&wave->scalars[EXEC]) : wave->scalars[EXEC];
}

// A loop over this table is vectorised on processors that cannot shift each element on its own.
#define FOUR_BITS(from) 1u << (from), 2u << (from), 4u << (from), 8u << (from)
static const Row LANE_BITS = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                              FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

INLINE uint32_t mask_of(const uint32_t *flags) {
    uint32_t mask = 0;
    EACH_LANE
        mask |= LANE_BITS[lane] & -(flags[lane] != 0);
    return mask;
}

INLINE void write_lanes(uint32_t *restrict row, const uint32_t *restrict values, uint32_t mask) {
    if (mask == UINT32_MAX) {
        EACH_LANE
            row[lane] = values[lane];
        return;
    }
    EACH_LANE {
        const uint32_t kept = -((mask & LANE_BITS[lane]) == 0);
        row[lane] = (row[lane] & kept) | (values[lane] & ~kept);
    }
}

// A lane of the whole wave, given a row of the first half.
INLINE uint32_t *wave_lane(const uint32_t *row, uint32_t lane) {
    return (uint32_t *)row + lane / LANES * ROWS * LANES + lane % LANES;
}
