// compile SOURCE OUTPUT [OPTION]... It calls hiprtc.
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argument_count, char **arguments) {
    const int count = argument_count - 3;
    ++arguments;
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
