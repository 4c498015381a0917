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

// A setting of the cards has one number for each, with commas between them.
static uint64_t number_in(const char *list, unsigned index) {
    uint64_t number = parse_number(list, &list);
    while (index--)
        number = parse_number(list + 1, &list);
    return number;
}

static void load_card(unsigned index) {
#define READ_OF_CARD(field)                                                                        \
    parsed.cards[index].field = number_in(entry_named("rocsmith.card." #field), index)
    READ_OF_CARD(version);
    READ_OF_CARD(family);
    READ_OF_CARD(device_id);
    READ_OF_CARD(revision);
    READ_OF_CARD(bus);
    READ_OF_CARD(simds);
    READ_OF_CARD(memory);
    READ_OF_CARD(is_apu);
    READ_OF_CARD(reserved_memory);
    READ_OF_CARD(allows_xnack);
}

static void load(void) {
    const int file = syscall(SYS_openat, AT_FDCWD, TOP "/device/settings", O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, file, entries, sizeof entries - 2);
    syscall(SYS_close, file);
#define READ(field) parsed.field = parse_number(entry_named("rocsmith." #field) ?: "", NULL)
    READ(is_virtual);
    READ(card_count);
    READ(starts_with_xnack);
    READ(gap);
    READ(level);
    READ(budget);
    READ(waves_reversed);
    READ(hides_sramecc);
    READ(executes_runtime);
    READ(follows_tests);
    for (unsigned index = 0; index < parsed.card_count; ++index)
        load_card(index);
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
