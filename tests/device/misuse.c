// misuse CODE_OBJECT MISTAKE: launches conv2d.hip, with one named mistake or none.
#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#define MISTAKE(name) (strcmp(arguments[2], name) == 0)

int main(int argument_count, char **arguments) {
    hipModule_t module;
    hipFunction_t kernel;
    if (hipModuleLoad(&module, arguments[1]))
        return 0;
    hipModuleGetFunction(&kernel, module, "conv2d_forward");

    struct {
        char *input, *filter, *output;
        unsigned shape[11], spare[9];
    } values = {0};
    const size_t count = MISTAKE("wrapped-count") ? (1ul << 32) + 123456 : 1024;
    hipMalloc((void **)&values.input, 2 * count);
    hipMalloc((void **)&values.filter, 1024);
    hipMalloc((void **)&values.output, 1024);
    values.shape[0] = count;

    if (MISTAKE("too-much-memory") && hipMalloc((void **)&values.input, 1ul << 40) == hipSuccess)
        abort();
    if (MISTAKE("freed-pointer") || MISTAKE("double-free"))
        hipFree(values.output);
    if (MISTAKE("double-free"))
        hipFree(values.output), values.output = NULL;
    if (MISTAKE("pointer-past-end"))
        values.output += 1025;
    hipMemset(values.filter, 0, 1024 + MISTAKE("long-fill"));
    hipMemcpy(values.filter + MISTAKE("long-copy"), values.input, 1024, hipMemcpyDeviceToDevice);
    void *later;
    if (MISTAKE("freed-pointer"))
        hipMalloc(&later, 1024); // It must not take the place of what was freed.

    size_t size = MISTAKE("short-arguments")      ? 60
                  : MISTAKE("one-argument-short") ? 64
                                                  : sizeof values;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &values, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    const unsigned x = MISTAKE("empty-grid") ? 0 : MISTAKE("wide-grid") ? 1 << 24 : 1;
    hipModuleLaunchKernel(kernel, x, 65536 + MISTAKE("tall-grid"), MISTAKE("deep-grid") ? 65537 : 1,
                          256 + MISTAKE("large-group"), 1, 1, 63 * 1024 + MISTAKE("too-much-lds"),
                          NULL, NULL, extra);
    return hipDeviceSynchronize();
}
