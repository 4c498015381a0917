// An event of the trace: one JSON object on one line. Native code records what happened, and
// Python judges it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef struct {
    char *text;
    size_t length, capacity;
} Event;

Event event_begin(const char *name);
void event_number(Event *event, const char *key, uint64_t value);
void event_numbers(Event *event, const char *key, const uint64_t *values, size_t count);
void event_text(Event *event, const char *key, const char *value);
void event_bytes(Event *event, const char *key, const void *bytes, size_t size);
// Appends the event to the trace, and frees it.
void event_end(Event *event);

// strtoull would tie the binaries to glibc 2.38, which is newer than many subjects have.
uint64_t parse_number(const char *text, const char **rest);

// On a machine with several cards, this variable has the PCI address of the one under test.
#define CARD_UNDER_TEST "ROCSMITH_CARD"

// The preloaded library defines these for the probe. A reproduction on a GPU runs without them.
EXPORT __attribute__((weak)) void rocsmith_append(const char *line, size_t length);
// Consumes the launches so far, so that the next event follows them in the trace.
EXPORT __attribute__((weak)) void rocsmith_catch_up(void);
// Find launches every solver only to time it, so the probe pauses the interpreter meanwhile.
EXPORT __attribute__((weak)) void rocsmith_pause(bool paused);
