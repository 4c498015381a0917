// Getting a kernel's library from rocsmith, which makes it while the launch waits. The process
// writes to TOP/code, and retarget.py answers in TOP/kernels.
//
// A code object is saved under the hash of its machine code. So IR runs only in place of a kernel
// that has that very code.
#include "executor.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void write_whole(const char *path, const void *bytes, size_t size) {
    char partial[PATH_MAX];
    snprintf(partial, sizeof partial, TOP "/code/%d.partial", gettid());
    FILE *file = fopen(partial, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) || rename(partial, path))
        cannot_write(path);
}

static const char *code_path(char path[PATH_MAX], uint64_t machine_code) {
    snprintf(path, PATH_MAX, TOP "/code/%" PRIu64 ".co", machine_code);
    return path;
}

void keep_ir(const void *code_object, size_t size) {
    char path[PATH_MAX];
    if (memmem(code_object, size, ".llvmbc", sizeof ".llvmbc"))
        write_whole(code_path(path, machine_code_of((CodeObject){code_object})), code_object, size);
}

static const Program *ask_for(const Kernel *kernel) {
    char request[PATH_MAX], library[PATH_MAX], refusal[PATH_MAX];
    snprintf(request, sizeof request, TOP "/code/%" PRIu64 "-%" PRIu64 ".wanted",
             kernel->machine_code, kernel->key);
    snprintf(library, sizeof library, TOP "/kernels/%" PRIu64 ".so", kernel->key);
    snprintf(refusal, sizeof refusal, TOP "/kernels/%" PRIu64 ".none", kernel->key);
    write_whole(request, kernel->metadata, kernel->metadata_size);
    for (; access(library, F_OK) != 0; usleep(5000))
        if (access(refusal, F_OK) == 0)
            return NULL;
    dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL); // The library links nothing, and may call it.
    void *opened = dlopen(library, RTLD_NOW);
    if (!opened)
        unmodelled("a kernel whose library cannot be loaded (%s)", dlerror());
    return dlsym(opened, "rocsmith_program");
}

const Program *program_of(Kernel *kernel) {
    char path[PATH_MAX];
    if (!kernel->looked_for_program && access(code_path(path, kernel->machine_code), F_OK) == 0)
        kernel->program = ask_for(kernel);
    kernel->looked_for_program = true;
    return kernel->program;
}
