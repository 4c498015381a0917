// The probe's program: probe LIBRARY WORKLOADS [KEY=VALUE]...
//
// It opens the subject's libMIOpen or libamdhip64 by its path, as a library path would hide missing
// links. WORKLOADS is a second library, whose MIOpen and HIP symbols are then bound to the
// subject's.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *opened(const char *path, int mode) {
    void *library = dlopen(path, mode);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return library;
}

int main(int count, char **arguments) {
    if (count < 3) {
        fprintf(stderr, "usage: probe LIBRARY WORKLOADS [KEY=VALUE]...\n");
        return 2;
    }
    opened(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    void (*run)(char **) = dlsym(opened(arguments[2], RTLD_LAZY), "run_workload");
    run(arguments + 3);
    return 0;
}
