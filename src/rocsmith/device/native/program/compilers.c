// MIOpen compiles in three ways. These stand before the real functions, to count each compile and,
// when ROCSMITH_CAPTURE is set, to have the compiler leave its IR in the code object.
#include "../trace.h"
#include "ir.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const EMBED[] = {"-Xclang", "-fembed-bitcode=all"};
enum { EMBED_COUNT = sizeof EMBED / sizeof *EMBED, COMGR_BITCODE = 6 };

typedef uint64_t ComgrHandle;

static void record(const char *name, const char *key, const char *value) {
    Event event = event_begin(name);
    event_text(&event, key, value);
    event_end(&event);
}

EXPORT int hiprtcCompileProgram(void *program, int count, const char **options) {
    record("compile", "by", "hiprtc");
    int (*real)(void *, int, const char **) = dlsym(RTLD_NEXT, __func__);
    const char *all[count + EMBED_COUNT];
    memcpy(mempcpy(all, options, count * sizeof *all), EMBED, sizeof EMBED);
    const bool embed = getenv("ROCSMITH_CAPTURE") && !ir_can_be_kept();
    ir_begin();
    const int status = real(program, embed ? count + EMBED_COUNT : count, all);
    ir_end(program, status == 0);
    return status;
}

// One of these carries all the comgr actions that make one OpenCL or assembly kernel.
EXPORT int amd_comgr_create_action_info(void *info) {
    record("compile", "by", "comgr");
    int (*real)(void *) = dlsym(RTLD_NEXT, __func__);
    return real(info);
}

// Only the action that turns bitcode into machine code sees the device libraries linked in. It is
// told by its input, as the numbers of actions differ between versions.
EXPORT int amd_comgr_do_action(int kind, ComgrHandle info, ComgrHandle input, ComgrHandle result) {
    typeof(amd_comgr_do_action) *real = dlsym(RTLD_NEXT, __func__);
    int (*count_data)(ComgrHandle, int, size_t *) = dlsym(RTLD_NEXT, "amd_comgr_action_data_count");
    size_t bitcode = 0, count = 0;
    if (!getenv("ROCSMITH_CAPTURE") || count_data(input, COMGR_BITCODE, &bitcode) || !bitcode)
        return real(kind, info, input, result);

    int (*count_options)(ComgrHandle, size_t *) =
        dlsym(RTLD_NEXT, "amd_comgr_action_info_get_option_list_count");
    int (*get_option)(ComgrHandle, size_t, size_t *, char *) =
        dlsym(RTLD_NEXT, "amd_comgr_action_info_get_option_list_item");
    int (*set_options)(ComgrHandle, char **, size_t) =
        dlsym(RTLD_NEXT, "amd_comgr_action_info_set_option_list");
    count_options(info, &count);
    char *all[count + EMBED_COUNT];
    for (size_t i = 0, size; i < count; ++i) {
        get_option(info, i, &size, NULL);
        get_option(info, i, &size, all[i] = malloc(size));
    }
    memcpy(all + count, EMBED, sizeof EMBED);
    set_options(info, all, count + EMBED_COUNT);
    const int status = real(kind, info, input, result);
    set_options(info, all, count);
    while (count)
        free(all[--count]);
    return status;
}

// A clang that is run as a program takes the same options from CCC_OVERRIDE_OPTIONS.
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
