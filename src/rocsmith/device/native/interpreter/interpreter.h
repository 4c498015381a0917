// The parts of the interpreter around the handlers: a launch's grid, its work-groups, the threads
// that run them, the decoded code, and the reports of faults.
#pragma once

#include "wave.h"

#include "../system.h"

enum { MOST_WAVES_IN_A_GROUP = 32, MOST_LDS = 160 << 10, REMEMBERED_SPANS = 16 };

// What one thread keeps while it runs work-groups.
typedef struct {
    Span spans[REMEMBERED_SPANS]; // The allocations that were used last.
    uint32_t spans_seen;
    uint64_t instructions, matrix_effort;
} Worker;

// An instruction that has been decoded for one kernel and one mode.
typedef struct Entry {
    const struct Entry *next; // In its bucket.
    uint64_t address;
    uint32_t kernel_number, mode;
    const Op *op;
    uint32_t instructions_before; // Among those that were decoded with it.
    Step *step;
} Entry;

struct Grid {
    Launch launch;
    const Entry *start;
    uint32_t lanes, lds_size, stack_size;
    uint32_t groups[3], groups_to_run[3];
    uint64_t total, started;
    uint32_t warnings; // The kinds that have been reported for the kernel.

    pthread_mutex_t lock;
    Group *first_parked, *last_parked;
    uint32_t parked, most_parked;
    uint32_t arrived, generation; // The barrier of a cooperative launch.
    Event fault;
    uint64_t faulty_group;

    // These describe the current call of rocsmith_advance_grid.
    uint64_t deadline;
    bool has_advanced;
};

struct Group {
    Wave waves[MOST_WAVES_IN_A_GROUP];
    // The marks say which waves have used each byte of LDS since the last barrier.
    uint8_t lds[MOST_LDS], write_marks[MOST_LDS], read_marks[MOST_LDS];
    bool has_marks;

    Grid *grid;
    Worker *worker;
    Group *next; // In the list of those that are parked or spare.
    uint64_t number;
    uint32_t id[3], size[3], wave_count, long_turns;
    bool has_advanced; // Whether a wave that polls has seen anything change in this turn.
    char *stacks;
    size_t stacks_size;
};

// groups.c

typedef enum { GROUP_ENDED, GROUP_BUSY, GROUP_WAITS, GROUP_FAULTED } Turn;

Group *new_group(void);
void release_group(Group *group);
// Sets up the waves of the grid's work-group with this number.
void start_group(Group *group, Grid *grid, uint64_t number);
Turn take_turn(Group *group, Worker *worker);

// threads.c

// Calls `work` in this thread, and in as many of `helpers` others as wake before that call ends.
void work_together(void (*work)(Grid *), Grid *grid, unsigned helpers);

// code.c

// The mode in which a kernel's descriptor is lowered to the code that starts a wave.
#define STARTING UINT32_MAX

// Returns the code at an address, which is decoded at its first use, or NULL if none is there.
const Entry *code_at(const Launch *launch, uint64_t address, uint32_t mode);

// faults.c

typedef enum { GLOBAL, LDS, STACK, CODE } Space;

typedef struct {
    Space space;
    uint32_t lane; // In the whole wave.
    uint64_t address;
    uint32_t size;
    bool writes;
} Access;

// What a card goes on after. Each is reported once for a kernel.
typedef enum { LDS_RACE = 1, LDS_OVER_READ = 2, LDS_OVER_WRITE = 4 } Warning;

// These two stop the launch, and return NULL.
const Op *stop_at_access(Wave *wave, const Op *op, Access access);
const Op *stop_at_instruction(Wave *wave, const Op *op, const char *event);
// Each kind is reported once for a kernel.
void warn(Wave *wave, const Op *op, Warning kind, Access access);
uint32_t warnings_of(uint32_t kernel_number);
// Each instruction is reported once, and only the first few of a kernel and of a process.
void report_missing_wait(Wave *wave, const Hazard *hazard);

// races.c

// Marks the LDS that some lanes of a half use, and warns if another wave has used it too.
// An atomic operation counts as a read.
void look_for_race(Wave *wave, const Op *op, uint32_t lanes, uint32_t size, bool writes);
void forget_marks(Group *group);

// waits.c

// Prepares the steps that were decoded together, given each one's op and usage.
void link_steps(Step *steps, size_t count);
void forget_loads(Waits *waits);
// Finds the first step from this one on that must be followed, unless the wave jumps before it.
void look_ahead(Waits *waits, Step *step);
// Checks the registers of that step, counts its access or its wait, and looks ahead again.
void follow_step(Wave *wave);
// Notes where a load into LDS goes, or checks a read against the wave's pending loads into LDS.
void follow_lds_access(Wave *wave, const Op *op, uint32_t lanes, uint32_t size);
