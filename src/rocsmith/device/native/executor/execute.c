// One launch on the CPU, with the packet and the arguments that the real runtime has written.
#include "executor.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

static Dispatch dispatch;
static char *hidden_arguments;
static bool paused;

void rocsmith_pause(bool value) {
    rocsmith_catch_up();
    STORE(&paused, value);
}

bool is_executing(void) { return settings()->level != RECORD && !LOAD(&paused); }

EXPORT void *rocsmith_dispatch(void) { return &dispatch; }
EXPORT void *rocsmith_hidden(void) { return hidden_arguments; }

// What a buffer instruction reads and writes when its offset is past the resource's length.
static struct {
    char zeros[64], lost[64];
} nowhere;

typedef uint32_t Resource __attribute__((vector_size(16)));

EXPORT char *rocsmith_buffer(Resource resource, uint32_t offset, uint32_t scalar, bool writes) {
    const uintptr_t base = resource[0] | (uintptr_t)(resource[1] & 0xffff) << 32;
    if ((uint64_t)offset + scalar < resource[2])
        return (char *)base + offset + scalar;
    return writes ? nowhere.lost : nowhere.zeros;
}

uint32_t next_sample(uint32_t index, uint32_t count) {
    return settings()->level == SAMPLE && index + 1 < count ? count - 1 : index + 1;
}

static void watch_launch(const Kernel *kernel, const Program *program) {
    Region own[program->variable_count + 2];
    size_t count = 0;
    for (; count < program->variable_count; ++count) {
        own[count] = program->variables[count];
        if (own[count].kind == LDS && own[count].size == 0)
            own[count].size = dispatch.lds - kernel->fixed_lds;
    }
    own[count++] = (Region){(char *)&dispatch, sizeof dispatch, GLOBAL, "the dispatch packet"};
    own[count++] = (Region){(char *)&nowhere, sizeof nowhere, GLOBAL, "a buffer resource"};
    watch(kernel, own, count);
}

// The host and other kernels find a device variable in the loaded code object. This kernel's
// library has a copy of its own for the time of the launch.
static void exchange_variables(const Kernel *kernel, const Program *program, bool back) {
    for (size_t i = 0; i < program->variable_count; ++i) {
        const Region *own = &program->variables[i];
        char *loaded = own->kind == DEVICE_VARIABLE
                           ? variable_named(kernel->image, own->name, own->size)
                           : NULL;
        if (loaded)
            memcpy(back ? loaded : own->start, back ? own->start : loaded, own->size);
    }
}

static void run_grid(const Program *program) {
    uint32_t groups[3], size[3], at[3];
    for (int axis = 0; axis < 3; ++axis)
        groups[axis] = howmany((uint64_t)dispatch.items[axis], dispatch.group[axis]);
    for (at[2] = 0; at[2] < groups[2]; at[2] = next_sample(at[2], groups[2]))
        for (at[1] = 0; at[1] < groups[1]; at[1] = next_sample(at[1], groups[1]))
            for (at[0] = 0; at[0] < groups[0]; at[0] = next_sample(at[0], groups[0])) {
                for (int axis = 0; axis < 3; ++axis) {
                    const uint32_t left = dispatch.items[axis] - at[axis] * dispatch.group[axis];
                    size[axis] = MIN(left, dispatch.group[axis]);
                    position.group[axis] = at[axis];
                }
                run_group(program, dispatch.arguments, size);
            }
}

static void forget_content(const Range *range) {
    if (range->requested && range->kind == DEVICE_MEMORY)
        madvise(range->start, range->size, MADV_DONTNEED);
}

static void record(const Kernel *kernel, const char *outcome) {
    Event event = event_begin("outcome");
    event_number(&event, "kernel", kernel->number);
    event_text(&event, "outcome", outcome);
    event_end(&event);
}

void execute(Kernel *kernel, const Dispatch *packet) {
    // The trace shows a launch with an empty group to be invalid.
    if (!is_executing() || !packet->group[0] || !packet->group[1] || !packet->group[2])
        return;
    if (substitute_for_launch())
        return record(kernel, "substituted");
    record(kernel, "started");
    const Program *program = program_of(kernel);
    if (!program)
        return record(kernel, "skipped");
    dispatch = *packet;
    hidden_arguments = packet->arguments + roundup(kernel->argument_bytes, 8);
    watch_launch(kernel, program);
    exchange_variables(kernel, program, false);
    run_grid(program);
    exchange_variables(kernel, program, true);
    if (settings()->level == SAMPLE)
        each_range(forget_content);
    record(kernel, "executed");
}
