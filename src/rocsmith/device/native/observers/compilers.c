// Kernels are compiled at run time in three ways: by hiprtc, by comgr, and by clang as a program.
// Each compile is recorded.
#include "observers.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LOG = 1 << 16 };

typedef uint64_t ComgrHandle;

int hiprtcGetProgramLogSize(void *program, size_t *size);
int hiprtcGetProgramLog(void *program, char *log);

// HIP compiles its own copy kernels, and hiprtc works through comgr.
static bool is_the_runtime(const char *file) {
    const char *name = basename(file);
    return strstr(name, "libamdhip64") == name || strstr(name, "libhiprtc") == name;
}

static void record(const void *caller, const char *source, const char *failure) {
    char *file = file_at(caller);
    if (!is_the_runtime(file)) {
        Event event = event_begin("compile");
        event_text(&event, "file", file);
        event_text(&event, "source", source);
        if (failure)
            event_text(&event, "failure", failure);
        event_end(&event);
    }
    free(file);
}

static Table source_names;

EXPORT int hiprtcCreateProgram(void **program, const char *source, const char *name, int count,
                               const char **headers, const char **header_names) {
    const int status =
        NEXT(hiprtcCreateProgram)(program, source, name, count, headers, header_names);
    if (status == 0)
        free(table_put(&source_names, (uintptr_t)*program, strdup(name ?: "")));
    return status;
}

static bool names_a_target(int count, const char **options) {
    for (int i = 0; i < count; ++i)
        if (strstr(options[i], "--offload-arch") || strstr(options[i], "--gpu-architecture"))
            return true;
    return false;
}

// With no target among its options, hiprtc asks HIP by dlsym, and would get the sramecc setting.
EXPORT int hiprtcCompileProgram(void *program, int count, const char **options) {
    if (count < 0 || (count && !options))
        return NEXT(hiprtcCompileProgram)(program, count, options);
    const char *all[count + 1], **end = mempcpy(all, options, count * sizeof *all);
    if (option_without_sramecc() && !names_a_target(count, options))
        *end++ = option_without_sramecc();
    const int status = NEXT(hiprtcCompileProgram)(program, end - all, all);
    char *log = NULL;
    if (status) {
        size_t size = 0;
        NEXT(hiprtcGetProgramLogSize)(program, &size);
        NEXT(hiprtcGetProgramLog)(program, log = allocated(calloc(1, size + LONGEST_LOG)));
        log[LONGEST_LOG - 1] = '\0';
    }
    record(CALLER, table_get(&source_names, (uintptr_t)program) ?: "", log);
    free(log);
    return status;
}

static _Thread_local char comgr_source[256];

EXPORT int amd_comgr_set_data_name(ComgrHandle data, const char *name) {
    const char *ending = name ? strrchr(name, '.') : NULL;
    if (ending && (strcmp(ending, ".cl") == 0 || strcmp(ending, ".s") == 0))
        snprintf(comgr_source, sizeof comgr_source, "%s", name);
    return NEXT(amd_comgr_set_data_name)(data, name);
}

// One of these carries all the comgr actions that make one OpenCL or assembly kernel.
EXPORT int amd_comgr_create_action_info(void *info) {
    record(CALLER, comgr_source, NULL);
    comgr_source[0] = '\0';
    return NEXT(amd_comgr_create_action_info)(info);
}

static void record_command(const void *caller, const char *line) {
    char *file = file_at(caller);
    Event event = event_begin("command");
    event_text(&event, "file", file);
    event_text(&event, "line", line);
    event_end(&event);
    free(file);
}

static bool runs_a_compiler(const char *line) {
    return line && strstr(line, " -o ") && (strstr(line, "clang") || strstr(line, "hipcc"));
}

EXPORT FILE *popen(const char *line, const char *mode) {
    if (runs_a_compiler(line))
        record_command(CALLER, line);
    return NEXT(popen)(line, mode);
}

EXPORT int system(const char *line) {
    if (runs_a_compiler(line))
        record_command(CALLER, line);
    return line ? noting_crash(NEXT(system)(line)) : NEXT(system)(line);
}
