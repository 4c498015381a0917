// Launches are recorded with their arguments.
#include "virtual.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Shape in_groups(dim3 groups, dim3 group, size_t lds) {
    return (Shape){
        {(uint64_t)groups.x * group.x, (uint64_t)groups.y * group.y, (uint64_t)groups.z * group.z},
        {group.x, group.y, group.z},
        lds};
}

static void capture(const Kernel *kernel) {
    char *path = kernel_file(kernel, "co");
    FILE *file = fopen(path, "w");
    if (!file || fwrite(kernel->code->bytes, kernel->code->size, 1, file) != 1 || fclose(file)) {
        perror(path);
        abort();
    }
    free(path);
}

static void announce(Kernel *kernel) {
    if (kernel->announced)
        return;
    if (kernel->code && level() == CAPTURE && !in_gemm)
        capture(kernel);
    Event event = event_begin("kernel");
    event_number(&event, "id", (uintptr_t)kernel);
    event_number(&event, "key", kernel_key(kernel));
    event_bytes(&event, "metadata", kernel->metadata, kernel->metadata_size);
    event_end(&event);
    kernel->announced = true;
}

// Arguments come as one pointer each in `separate`, or already laid out in `extra`.
static hipError_t launch(Kernel *kernel, Shape shape, void **separate, void **extra) {
    if (!kernel)
        return fail(hipErrorInvalidValue);
    char *gathered = calloc(1, kernel->argument_bytes + 1);
    const void *arguments = gathered;
    size_t size = separate ? kernel->argument_bytes : 0;
    for (size_t i = 0; separate && i < kernel->argument_count; ++i)
        memcpy(gathered + kernel->arguments[i].offset, separate[i], kernel->arguments[i].size);
    for (; extra && *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER)
            arguments = extra[1];
        else if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_SIZE)
            size = *(const size_t *)extra[1];
    }

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    announce(kernel);
    Event event = event_begin("launch");
    event_number(&event, "kernel", (uintptr_t)kernel);
    event_triple(&event, "items", shape.items);
    event_triple(&event, "group", shape.group);
    event_number(&event, "lds", shape.lds);
    event_bytes(&event, "arguments", arguments, size);
    event_end(&event);
    const char *outcome = execute(kernel, &shape, arguments, size);
    if (*outcome) {
        event = event_begin("outcome");
        event_number(&event, "kernel", (uintptr_t)kernel);
        event_text(&event, "outcome", outcome);
        event_end(&event);
    }
    pthread_mutex_unlock(&lock);
    free(gathered);
    return hipSuccess;
}

// Unlike the others, this takes the grid in work-items. Its header is for C++ only.
EXPORT hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t x, uint32_t y,
                                           uint32_t z, uint32_t group_x, uint32_t group_y,
                                           uint32_t group_z, size_t lds, hipStream_t stream,
                                           void **separate, void **extra) {
    const Shape shape = {{x, y, z}, {group_x, group_y, group_z}, lds};
    return launch((Kernel *)function, shape, separate, extra);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                 unsigned group_x, unsigned group_y, unsigned group_z, unsigned lds,
                                 hipStream_t stream, void **separate, void **extra) {
    const Shape shape = in_groups((dim3){x, y, z}, (dim3){group_x, group_y, group_z}, lds);
    return launch((Kernel *)function, shape, separate, extra);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned x, unsigned y,
                                            unsigned z, unsigned group_x, unsigned group_y,
                                            unsigned group_z, unsigned lds, hipStream_t stream,
                                            void **separate) {
    return hipModuleLaunchKernel(function, x, y, z, group_x, group_y, group_z, lds, stream,
                                 separate, NULL);
}

hipError_t hipLaunchKernel(const void *host_function, dim3 groups, dim3 group, void **separate,
                           size_t lds, hipStream_t stream) {
    Kernel *kernel;
    const hipError_t error = registered_kernel(host_function, &kernel);
    return error ? fail(error) : launch(kernel, in_groups(groups, group, lds), separate, NULL);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, hipFunction_t function,
                                                              int group_size, size_t lds) {
    *groups = 1;
    return hipSuccess;
}

// <<<...>>> leaves its values here for the kernel's host stub to pick up.
static _Thread_local struct Configuration {
    dim3 groups, group;
    size_t lds;
    hipStream_t stream;
} pending;

hipError_t __hipPushCallConfiguration(dim3 groups, dim3 group, size_t lds, hipStream_t stream) {
    pending = (struct Configuration){groups, group, lds, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *groups, dim3 *group, size_t *lds, hipStream_t *stream) {
    *groups = pending.groups;
    *group = pending.group;
    *lds = pending.lds;
    *stream = pending.stream;
    return hipSuccess;
}
