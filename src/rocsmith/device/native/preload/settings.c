// The file TOP/device/settings has NAME=VALUE entries, each ended by a NUL. They hold this
// library's settings, and variables that must reach the subject whatever its environment has.
#include "preload.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// getenv is called before malloc works, by allocators that read their own variables.
static char entries[1 << 14];
static Settings parsed;

static char *value_in(char *entry, const char *name) {
    const size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

static char *entry_named(const char *name) {
    for (char *entry = entries; *entry; entry += strlen(entry) + 1)
        if (value_in(entry, name))
            return value_in(entry, name);
    return NULL;
}

static void load(void) {
    const int file = syscall(SYS_openat, AT_FDCWD, TOP "/device/settings", O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, file, entries, sizeof entries - 2);
    syscall(SYS_close, file);
#define READ(field) parsed.field = parse_number(entry_named("rocsmith." #field) ?: "", NULL)
    READ(is_virtual);
    READ(version);
    READ(family);
    READ(device_id);
    READ(simds);
    READ(memory);
    READ(gap);
    READ(level);
    READ(budget);
    READ(waves_reversed);
    READ(hides_sramecc);
    READ(follows_tests);
}

const Settings *settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &parsed;
}

EXPORT char *getenv(const char *name) {
    settings();
    char *value = entry_named(name);
    for (char **entry = environ; !value && entry && *entry; ++entry)
        value = value_in(*entry, name);
    return parsed.follows_tests ? variable_for_tests(name, value) : value;
}
