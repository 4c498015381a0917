// The work-items of one group. Waves run one after another from barrier to barrier, which is an
// order that hardware may take too. The work-items of a wave keep step at each access to LDS.
#include "executor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_ITEMS = 1024, MOST_LANES = 64, STACK_BYTES = 1 << 18, SAVED_REGISTERS = 6 };

typedef struct {
    void *stack_pointer;
    enum { READY, AT_EXCHANGE, AT_BARRIER, DONE } state;
    uint32_t offered;
    Position position;
} Fiber;

Position position;
uint32_t epoch;

static Fiber fibers[MOST_ITEMS], *current;
static void *scheduler;
static char *stacks;
static uint32_t exchanged[MOST_LANES], lanes;
static void (*kernel_entry)(void *);
static void *kernel_arguments;

// swapcontext would make a system call each time, for the signal mask.
void switch_stack(void **from, void *to);
__asm__(".text\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n");

static void leave(int state) {
    current->state = state;
    switch_stack(&current->stack_pointer, scheduler);
}

void keep_step(void) { leave(READY); }

EXPORT void rocsmith_barrier(void) { leave(AT_BARRIER); }

// The value that another lane of the wave offers. A lane that takes no part offers zero.
EXPORT uint32_t rocsmith_exchange(uint32_t lane, uint32_t value) {
    current->offered = value;
    leave(AT_EXCHANGE);
    return exchanged[lane % lanes];
}

// 0 to 2 are the work-item, 3 to 5 the work-group and 6 the lane.
EXPORT uint32_t rocsmith_id(uint32_t which) {
    return which < 3 ? position.item[which] : which < 6 ? position.group[which - 3] : position.lane;
}

static char *stack_of(const Fiber *fiber) { return stacks + (fiber - fibers) * STACK_BYTES; }

bool on_stack(const void *address) {
    return (uintptr_t)address - (uintptr_t)stack_of(current) < STACK_BYTES;
}

static void start(void) {
    kernel_entry(kernel_arguments);
    leave(DONE);
}

static void prepare(Fiber *fiber, uint32_t index, const uint32_t size[3], uint32_t wave) {
    // As after a call, the stack is eight bytes off its alignment once `start` is entered.
    void **top = (void **)(stack_of(fiber) + STACK_BYTES) - 2;
    *top = start;
    *fiber = (Fiber){top - SAVED_REGISTERS, READY, 0, position};
    fiber->position.item[0] = index % size[0];
    fiber->position.item[1] = index / size[0] % size[1];
    fiber->position.item[2] = index / size[0] / size[1];
    fiber->position.lane = index % wave;
    fiber->position.wave = index / wave;
}

static void resume(Fiber *fiber) {
    current = fiber;
    position = fiber->position;
    switch_stack(&scheduler, fiber->stack_pointer);
}

static bool resume_each(Fiber *first, Fiber *end) {
    bool any = false;
    for (Fiber *fiber = first; fiber < end; ++fiber)
        if (fiber->state == READY) {
            resume(fiber);
            any = true;
        }
    return any;
}

// Lanes that took different branches meet again here, once none of them can go on alone.
static bool release_exchange(Fiber *first, Fiber *end) {
    bool any = false;
    memset(exchanged, 0, sizeof exchanged);
    for (Fiber *fiber = first; fiber < end; ++fiber)
        if (fiber->state == AT_EXCHANGE) {
            exchanged[fiber - first] = fiber->offered;
            fiber->state = READY;
            any = true;
        }
    return any;
}

static void run_to_barrier(Fiber *first, Fiber *end) {
    while (resume_each(first, end) || release_exchange(first, end))
        continue;
}

// Work-items that have ended do not hold a barrier up.
static bool release_barrier(uint32_t count) {
    bool any = false;
    for (Fiber *fiber = fibers; fiber < fibers + count; ++fiber)
        if (fiber->state == AT_BARRIER) {
            fiber->state = READY;
            any = true;
        }
    return any;
}

static void run_together(uint32_t count, const uint32_t size[3], uint32_t wave) {
    const uint32_t waves = (count + wave - 1) / wave;
    const bool reversed = settings()->waves_reversed;
    lanes = wave;
    poison_lds();
    for (uint32_t index = 0; index < count; ++index)
        prepare(&fibers[index], index, size, wave);
    do {
        ++epoch;
        for (uint32_t turn = 0; turn < waves; ++turn) {
            const uint32_t first = (reversed ? waves - 1 - turn : turn) * wave;
            run_to_barrier(fibers + first, fibers + (first + wave < count ? first + wave : count));
        }
    } while (release_barrier(count));
}

void run_group(const Program *program, void *arguments, const uint32_t size[3]) {
    if (!stacks)
        stacks = mmap(NULL, (size_t)MOST_ITEMS * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED)
        abort();
    kernel_entry = program->entry;
    kernel_arguments = arguments;
    const uint32_t count = size[0] * size[1] * size[2];
    if (count > MOST_ITEMS)
        return; // The trace shows the launch to be invalid.
    if (program->cooperates)
        return run_together(count, size, program->wave);
    for (uint32_t index = 0; index < count; index = next_sample(index, count)) {
        prepare(fibers, index, size, program->wave);
        resume(fibers);
    }
}
