// Runs a list of launches through HIP.

#include "launches.h"

#include <hip/hip_runtime_api.h>
#include <string.h>

#define HIP(call) require((call) == hipSuccess, #call)

static void *on_device(void *bytes, size_t size) {
    void *buffer;
    HIP(hipMalloc(&buffer, size));
    HIP(hipMemcpyHtoD(buffer, bytes, size));
    free(bytes);
    return buffer;
}

static void run(hipModule_t module, const struct launch *launch) {
    hipFunction_t kernel;
    HIP(hipModuleGetFunction(&kernel, module, launch->kernel));
    void *inputs = on_device(read_inputs(launch), launch->input_bytes);
    void *outputs = on_device(calloc(launch->output_bytes, 1), launch->output_bytes);
    void *work = on_device(calloc(work_bytes(launch), 1), work_bytes(launch));
    void *arguments[] = {&inputs, &outputs, &work};
    HIP(hipModuleLaunchKernel(kernel, launch->groups, 1, 1, launch->group_size, 1, 1, 0, NULL,
                              arguments, NULL));
    void *results = malloc(launch->output_bytes);
    HIP(hipMemcpyDtoH(results, outputs, launch->output_bytes));
    write_outputs(launch, results, launch->output_bytes);
    free(results);
    HIP(hipFree(inputs));
    HIP(hipFree(outputs));
    HIP(hipFree(work));
}

int main(int count, char **arguments) {
    FILE *list = count == 2 ? fopen(arguments[1], "r") : NULL;
    require(list != NULL, "opening the list of launches");
    struct launch launch;
    char loaded[sizeof launch.code] = "";
    hipModule_t module = NULL;
    while (next_launch(list, &launch)) {
        if (strcmp(loaded, launch.code) != 0)
            HIP(hipModuleLoad(&module, strcpy(loaded, launch.code)));
        run(module, &launch);
    }
}
