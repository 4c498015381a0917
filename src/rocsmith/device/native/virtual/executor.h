// Running a kernel's IR on the CPU. retarget.py makes a library of each kernel, which calls back
// into the functions here that start with rocsmith_ or __asan_.
#pragma once

#include "virtual.h"

// A work-item, as the kernel sees it.
typedef struct {
    uint32_t item[3], group[3], lane, wave;
} Position;

extern Position position;

// What a kernel's library exports as rocsmith_program.
typedef struct Program {
    void (*entry)(void *arguments);
    uint32_t wave;
    uint32_t cooperates; // Whether it has LDS, barriers or exchanges between lanes.
    const Region *variables;
    size_t variable_count;
} Program;

// execute.c

// The next index, or the last one at the level SAMPLE.
uint32_t next_sample(uint32_t index, uint32_t count);

// work_group.c

// Runs the work-items of the group that is in `position`.
void run_group(const Program *program, void *arguments, const uint32_t size[3]);
// Lets the other work-items of the wave catch up, as they would in lockstep.
void keep_step(void);
bool on_stack(const void *address);
// It grows with each work-group and each barrier.
extern uint32_t epoch;

// accesses.c

// Starts checking a launch. `own` has the kernel's arguments and variables.
void watch(const Kernel *kernel, const Region *own, size_t count);
// LDS holds no value at the start of a work-group.
void poison_lds(void);
