// The loads that a wave has not waited for. Here each has its result at once, but on a card it may
// arrive at any time until a wait proves that it has.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A benchmark builds the interpreter without the check, as its baseline.
#ifndef FOLLOWS_WAITS
#define FOLLOWS_WAITS true
#endif

// Registers are numbered as scalars, VGPRs and then AGPRs. usage.py has the same layouts.
enum { FIRST_VECTOR = 128, REGISTERS = FIRST_VECTOR + 512, MOST_OPERANDS = 8 };
enum { QUEUE_SIZE = 64, MOST_SPOILT = 32, NO_LIMIT = 255 };

// Accesses of the first two kinds complete in the order of their issue, and scalar ones in any.
enum { MEMORY_QUEUE, LDS_QUEUE, SCALAR_QUEUE, QUEUES };

enum {
    LOW_HALF = 1,
    HIGH_HALF = 2,
    HALVES = LOW_HALF | HIGH_HALF,
    WRITTEN = 4,
    LOADED = 8,      // Written when the access completes. Only the first operand can be.
    EVERY_LANE = 16, // Whatever EXEC is.
    ONE_LANE = 32,   // The one that the argument names.
    INDEXED = 64,    // M0 is added to the register's number.
};

typedef struct {
    uint16_t first;
    uint8_t count, flags;
} Operand;

enum {
    IS_FLAT = 1,            // The argument is the register with the addresses' high words.
    FLAT_IN_ORDER = 2,      // It keeps its place in both queues, wherever its addresses lie.
    WRITES_IN_ORDER = 4,    // It cannot write a register before an earlier load from memory does.
    ARGUMENT_IS_SCALAR = 8, // The argument is not a value, but the register that holds it.
    ALWAYS_FOLLOWED = 16,
    FILLS_LDS = 32,
};

// What an instruction does with registers and counters.
typedef struct {
    uint8_t queues;         // A bit for each that it joins.
    uint8_t limits[QUEUES]; // After it, each counter is at most this, plus a wait's argument.
    uint16_t flags, argument;
    Operand operands[MOST_OPERANDS];
} Usage;

typedef struct {
    uint64_t words[REGISTERS / 64];
} RegisterSet;

// One of the instructions that were decoded together. A wave stops only at the steps that are
// always followed, which are accesses and waits, and at those that use an unsettled register.
typedef struct Step {
    const struct Op *op; // The first that runs from here on. The last step has none.
    struct Step *next_followed;
    RegisterSet ahead; // What the steps from here until that one use.
    Usage usage;
    uint64_t address;
    uint8_t length;
    bool is_reported;
} Step;

typedef struct {
    Step *step;
    uint64_t lanes;              // Those in which it has yet to write its result.
    uint32_t lds_start, lds_end; // What it has yet to write, if it is a load into LDS.
} Pending;

typedef struct {
    uint32_t issued, completed;
    Pending accesses[QUEUE_SIZE];
} Queue;

// A load that a step has not waited for.
typedef struct {
    Step *step;
    const Step *load;
    const char *use; // What the step does to the register, for the finding.
    uint64_t lanes;
    uint16_t number; // The register's.
    uint8_t halves, queue;
    uint8_t allowed; // The highest count that would have proved the load complete.
} Hazard;

typedef struct {
    const struct Op *op; // Before it runs, `step` must be followed.
    Step *step;
    // A register is unsettled while a load into it is pending, or while it is spoilt.
    RegisterSet unsettled;
    uint8_t reasons[REGISTERS];
    uint32_t fills_until; // The memory queue has no load into LDS from this position on.
    // Overwriting a pending register spoils it, as the load may land later. So does reading LDS
    // that a load has yet to fill. That matters only if the register is read before it is written
    // again.
    uint32_t spoilt_count;
    Hazard spoilt[MOST_SPOILT];
    Queue queues[QUEUES];
} Waits;
