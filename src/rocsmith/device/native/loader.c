// The probe's program: probe LIBMIOPEN WORKLOADS_LIBRARY [KEY=VALUE]...
//
// It opens the subject's libMIOpen by its path, as a library path would hide missing links. The
// workloads are a second library, whose MIOpen and HIP symbols are then bound to the subject's.
#include "trace.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

static void *opened(const char *path, int mode) {
    void *library = dlopen(path, mode);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return library;
}

static void record(const char *name, const char *key, const char *value) {
    Event event = event_begin(name);
    event_text(&event, key, value);
    event_end(&event);
}

// MIOpen compiles in three ways. These stand before the real functions to count each.

EXPORT int hiprtcCompileProgram(void *program, int count, const char **options) {
    record("compile", "by", "hiprtc");
    int (*real)(void *, int, const char **) = dlsym(RTLD_NEXT, __func__);
    return real(program, count, options);
}

// One of these carries all the comgr actions that make one kernel.
EXPORT int amd_comgr_create_action_info(void *info) {
    record("compile", "by", "comgr");
    int (*real)(void *) = dlsym(RTLD_NEXT, __func__);
    return real(info);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    record("command", "line", command);
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, __func__);
    return real(command, mode);
}

EXPORT int system(const char *command) {
    record("command", "line", command ? command : "");
    int (*real)(const char *) = dlsym(RTLD_NEXT, __func__);
    return real(command);
}

int main(int count, char **arguments) {
    if (count < 3) {
        fprintf(stderr, "usage: probe LIBMIOPEN WORKLOADS_LIBRARY [KEY=VALUE]...\n");
        return 2;
    }
    opened(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    void (*run)(char **) = dlsym(opened(arguments[2], RTLD_LAZY), "run_workload");
    run(arguments + 3);
    return 0;
}
