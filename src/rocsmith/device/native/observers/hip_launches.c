// Launches as the program asks for them.
#include "observers.h"

#include <dlfcn.h>
#include <string.h>

// A module's function, or the host stub of a kernel in a fat binary.
typedef struct {
    char *name;
    uint32_t number;
    bool called;
    hipError_t refusal; // What its last launch returned.
    bool was_ignored;   // Whether the program has ever gone on without asking for a refusal.
    size_t argument_bytes;
} Function;

typedef struct {
    const void *handle, *caller;
    bool is_stub;
    uint64_t items[3], group[3], lds;
    void **extra;
    // Set by `begin`.
    Function *function;
    bool is_first;
} Call;

static Table functions;
// <<<...>>> drops the status of its launch, so the program learns of a refusal only if it asks.
static __thread bool drops_status;
static __thread Function *refused_unnoticed;

hipError_t __hipPopCallConfiguration(dim3 *groups, dim3 *group, size_t *lds, hipStream_t *stream) {
    drops_status = true;
    return NEXT(__hipPopCallConfiguration)(groups, group, lds, stream);
}

void note_status_returned(hipError_t status) {
    if (refused_unnoticed && refused_unnoticed->refusal == status)
        refused_unnoticed = NULL;
}

static Function *new_function(const void *handle, const char *name) {
    Function *function = allocated(calloc(1, sizeof *function));
    *function = (Function){allocated(strdup(name)), new_kernel_number()};
    table_put(&functions, (uintptr_t)handle, function);
    return function;
}

static Function *function_of(const Call *call) {
    Function *known = table_get(&functions, (uintptr_t)call->handle);
    if (known)
        return known;
    Dl_info stub;
    const bool named = call->is_stub && dladdr(call->handle, &stub) && stub.dli_sname;
    return new_function(call->handle, named ? stub.dli_sname : "");
}

// HIP takes as many bytes as the kernel declares, whatever size the caller gives.
static size_t size_in(void **extra) {
    for (; extra && *extra != HIP_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            return *(const size_t *)extra[1];
    return SIZE_MAX;
}

// The first call loads the code. If the process dies there, the trace shows whose code it was.
static void begin(Call *call) {
    Function *function = call->function = function_of(call);
    if (refused_unnoticed)
        refused_unnoticed->was_ignored = true;
    is_in_observed_launch = true;
    const size_t bytes = size_in(call->extra);
    call->is_first = !function->called || bytes != function->argument_bytes;
    if (!call->is_first)
        return;
    function->called = true;
    function->argument_bytes = bytes;
    rocsmith_catch_up();
    record_libraries();
    char *file = file_at(call->is_stub ? call->handle : call->caller);
    Event event = event_begin("call");
    event_number(&event, "function", function->number);
    event_text(&event, "name", function->name);
    event_text(&event, "file", file);
    event_number(&event, "is_stub", call->is_stub);
    if (bytes != SIZE_MAX)
        event_number(&event, "argument_bytes", bytes);
    event_end(&event);
    free(file);
}

static hipError_t end(const Call *call, hipError_t status) {
    Function *function = call->function;
    is_in_observed_launch = false;
    refused_unnoticed = drops_status && status != hipSuccess ? function : NULL;
    const bool is_read = status != hipSuccess && !drops_status && reads_status(call->caller);
    drops_status = false;
    const bool has_changed = status != function->refusal;
    function->refusal = status;
    // Each test answers for its own refusals.
    const bool is_in_test =
        status != hipSuccess && place_in_journal() && !has_repeated_enough((uintptr_t)function);
    if (call->is_first || has_changed || is_in_test) {
        Event event = event_begin("returned");
        event_number(&event, "function", function->number);
        event_number(&event, "was_ignored", function->was_ignored);
        event_number(&event, "status", status);
        event_number(&event, "is_read", is_read);
        event_numbers(&event, "items", call->items, 3);
        event_numbers(&event, "group", call->group, 3);
        event_number(&event, "lds", call->lds);
        event_end(&event);
    }
    if (!settings()->is_virtual && status == hipSuccess)
        count_launch(function->number);
    advance_queues();
    return status;
}

static Call in_groups(const void *handle, const void *caller, dim3 groups, dim3 group, size_t lds) {
    return (Call){
        handle,
        caller,
        .items = {(uint64_t)groups.x * group.x, (uint64_t)groups.y * group.y,
                  (uint64_t)groups.z * group.z},
        .group = {group.x, group.y, group.z},
        .lds = lds,
    };
}

#define OBSERVE(function, ...) (begin(&call), end(&call, NEXT(function)(__VA_ARGS__)))

#define STUB_LAUNCH(function, LdsBytes)                                                            \
    EXPORT hipError_t function(const void *stub, dim3 groups, dim3 group, void **arguments,        \
                               LdsBytes lds, hipStream_t stream) {                                 \
        Call call = in_groups(stub, CALLER, groups, group, lds);                                   \
        call.is_stub = true;                                                                       \
        return OBSERVE(function, stub, groups, group, arguments, lds, stream);                     \
    }

STUB_LAUNCH(hipLaunchKernel, size_t)
STUB_LAUNCH(hipLaunchKernel_spt, size_t)
STUB_LAUNCH(hipLaunchCooperativeKernel, unsigned)

hipError_t hipExtLaunchKernel(const void *stub, dim3 groups, dim3 group, void **arguments,
                              size_t lds, hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                              int flags) {
    Call call = in_groups(stub, CALLER, groups, group, lds);
    call.is_stub = true;
    return OBSERVE(hipExtLaunchKernel, stub, groups, group, arguments, lds, stream, start, stop,
                   flags);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                 unsigned group_x, unsigned group_y, unsigned group_z, unsigned lds,
                                 hipStream_t stream, void **arguments, void **extra) {
    Call call =
        in_groups(function, CALLER, (dim3){x, y, z}, (dim3){group_x, group_y, group_z}, lds);
    call.extra = extra;
    return OBSERVE(hipModuleLaunchKernel, function, x, y, z, group_x, group_y, group_z, lds, stream,
                   arguments, extra);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned x, unsigned y,
                                            unsigned z, unsigned group_x, unsigned group_y,
                                            unsigned group_z, unsigned lds, hipStream_t stream,
                                            void **arguments) {
    Call call =
        in_groups(function, CALLER, (dim3){x, y, z}, (dim3){group_x, group_y, group_z}, lds);
    return OBSERVE(hipModuleLaunchCooperativeKernel, function, x, y, z, group_x, group_y, group_z,
                   lds, stream, arguments);
}

// Unlike the others, this takes the grid in work-items. Its header is for C++ only.
EXPORT hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t x, uint32_t y,
                                           uint32_t z, uint32_t group_x, uint32_t group_y,
                                           uint32_t group_z, size_t lds, hipStream_t stream,
                                           void **arguments, void **extra, hipEvent_t start,
                                           hipEvent_t stop, uint32_t flags) {
    Call call = {function, CALLER, false, {x, y, z}, {group_x, group_y, group_z}, lds, extra};
    return OBSERVE(hipExtModuleLaunchKernel, function, x, y, z, group_x, group_y, group_z, lds,
                   stream, arguments, extra, start, stop, flags);
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    const hipError_t status = NEXT(hipModuleGetFunction)(function, module, name);
    if (status == hipSuccess) {
        // A module that was loaded later can have the address of one that is gone.
        Function *known = table_get(&functions, (uintptr_t)*function);
        if (known && strcmp(known->name, name) == 0)
            known->called = false;
        else
            new_function(*function, name);
    }
    return status;
}

// The runtime spins while it waits for an event, which starves the queues' thread on a busy
// machine.
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    const hipError_t status = NEXT(hipEventRecord)(event, stream);
    advance_queues();
    return status;
}
