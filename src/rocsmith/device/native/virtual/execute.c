// One launch on the CPU: finding the kernel's library, and what the runtime would give it.
// The layouts are in LLVM's AMDGPUUsage document and in the HSA specification.
#include "executor.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_ABI_WITH_HIDDEN_SIZES = 3 };

static struct DispatchPacket {
    uint16_t header, dimensions, group[3], reserved;
    uint32_t items[3];
    char rest[40];
} dispatch;

// Since code object v5. Before, it starts with the grid's offsets, which are zero.
static struct HiddenArguments {
    uint32_t whole_groups[3];
    uint16_t group[3], remainder[3];
    char offsets[40];
    uint16_t dimensions;
    char rest[190];
} hidden;

static bool paused;

void rocsmith_pause(bool value) { paused = value; }

bool is_executing(void) { return level() >= EXECUTE && !paused; }

EXPORT void *rocsmith_dispatch(void) { return &dispatch; }
EXPORT void *rocsmith_hidden(void) { return &hidden; }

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
    return level() == SAMPLE && index + 1 < count ? count - 1 : index + 1;
}

static void describe(const Kernel *kernel, const Shape *shape) {
    hidden = (struct HiddenArguments){0};
    dispatch.dimensions = 3;
    for (int axis = 0; axis < 3; ++axis) {
        dispatch.group[axis] = shape->group[axis];
        dispatch.items[axis] = shape->items[axis];
        if (kernel->code->abi >= FIRST_ABI_WITH_HIDDEN_SIZES) {
            hidden.whole_groups[axis] = shape->items[axis] / shape->group[axis];
            hidden.group[axis] = shape->group[axis];
            hidden.remainder[axis] = shape->items[axis] % shape->group[axis];
            hidden.dimensions = dispatch.dimensions;
        }
    }
}

static void watch_launch(const Kernel *kernel, const Program *program, const Shape *shape,
                         char *arguments) {
    Region own[program->variable_count + 4];
    size_t count = 0;
    for (; count < program->variable_count; ++count) {
        own[count] = program->variables[count];
        if (own[count].kind == LDS && own[count].size == 0)
            own[count].size = shape->lds;
    }
    own[count++] = (Region){arguments, kernel->argument_bytes, GLOBAL, "the arguments"};
    own[count++] = (Region){(char *)&dispatch, sizeof dispatch, GLOBAL, "the dispatch packet"};
    own[count++] = (Region){(char *)&hidden, sizeof hidden, GLOBAL, "the hidden arguments"};
    own[count++] = (Region){(char *)&nowhere, sizeof nowhere, GLOBAL, "a buffer resource"};
    watch(kernel, own, count);
}

static void run_grid(const Program *program, const Shape *shape, char *arguments) {
    uint32_t groups[3], size[3], at[3];
    for (int axis = 0; axis < 3; ++axis)
        groups[axis] = (shape->items[axis] + shape->group[axis] - 1) / shape->group[axis];
    for (at[2] = 0; at[2] < groups[2]; at[2] = next_sample(at[2], groups[2]))
        for (at[1] = 0; at[1] < groups[1]; at[1] = next_sample(at[1], groups[1]))
            for (at[0] = 0; at[0] < groups[0]; at[0] = next_sample(at[0], groups[0])) {
                for (int axis = 0; axis < 3; ++axis) {
                    const uint64_t left = shape->items[axis] - at[axis] * shape->group[axis];
                    size[axis] = left < shape->group[axis] ? left : shape->group[axis];
                    position.group[axis] = at[axis];
                }
                run_group(program, arguments, size);
            }
}

// A library is named after the machine code that its IR was compiled to. So IR runs only in place
// of a kernel that has that very code.
static const Program *program_of(Kernel *kernel) {
    if (!kernel->program && kernel->code) {
        char *path = kernel_file(kernel, "so");
        void *library = access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW) : NULL;
        if (!library && access(path, F_OK) == 0)
            unimplemented(dlerror());
        kernel->program = library ? dlsym(library, "rocsmith_program") : NULL;
        free(path);
    }
    return kernel->program;
}

const char *execute(Kernel *kernel, const Shape *shape, const void *arguments, size_t size) {
    if (!is_executing())
        return "";
    if (in_gemm)
        return "substituted";
    const Program *program = program_of(kernel);
    if (!program)
        return "skipped";
    if (shape->group[0] * shape->group[1] * shape->group[2] == 0)
        return ""; // The trace shows the launch to be invalid.
    char *copy = calloc(1, kernel->argument_bytes + 1);
    memcpy(copy, arguments, size < kernel->argument_bytes ? size : kernel->argument_bytes);
    describe(kernel, shape);
    watch_launch(kernel, program, shape, copy);
    run_grid(program, shape, copy);
    free(copy);
    if (level() == SAMPLE)
        forget_content();
    return "executed";
}
