// Running a kernel's IR on the CPU. retarget.py makes a library of each kernel, which calls back
// into the functions here that start with rocsmith_.
#pragma once

#include "../driver/driver.h"

// Memory that a kernel may touch.
typedef struct {
    char *start;
    size_t size;
    enum { GLOBAL, LDS, DEVICE_VARIABLE } kind;
    const char *name;
} Region;

static inline bool holds(const Region *region, const void *at, size_t size) {
    const uintptr_t offset = (uintptr_t)at - (uintptr_t)region->start;
    return offset < region->size && size <= region->size - offset;
}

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

// programs.c

// Saves a code object for retarget.py, if the compiler has left its IR in it.
void keep_ir(const void *code_object, size_t size);
// Returns NULL for a kernel that cannot be executed.
const Program *program_of(Kernel *kernel);

// execute.c

void execute(Kernel *kernel, const Dispatch *packet);
bool is_executing(void);

// The next index, or the last one at the level SAMPLE.
uint32_t next_sample(uint32_t index, uint32_t count);

// gemm.c

// Column-major, with rocBLAS's numbers for types.
typedef struct {
    const void *data;
    int type, leading;
    int64_t batch_stride;
    bool transposed;
} Matrix;

// d = alpha a b + beta c
typedef struct {
    Matrix a, b, c, d;
    int m, n, k, batches;
    const void *alpha, *beta;
    int compute_type;
} Gemm;

// Between these two, launches are checked but not executed. end_gemm then does their work, unless
// it is given NULL.
void begin_gemm(void);
void end_gemm(const Gemm *gemm);
// Whether the launch at hand is one of those.
bool substitute_for_launch(void);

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
