// Stands in for the probe's workloads: compile.so SOURCE OUTPUT [OPTION]... It calls hiprtc.
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>

void run_workload(char **arguments) {
    int count = 0;
    while (arguments[2 + count])
        ++count;
    hiprtcProgram program;
    size_t size;
    if (hiprtcCreateProgram(&program, arguments[0], "kernel.cpp", 0, NULL, NULL) ||
        hiprtcCompileProgram(program, count, (const char **)arguments + 2) ||
        hiprtcGetCodeSize(program, &size))
        exit(1);
    char *code = malloc(size);
    FILE *file = fopen(arguments[1], "w");
    if (hiprtcGetCode(program, code) || fwrite(code, 1, size, file) != size || fclose(file))
        abort();
}
