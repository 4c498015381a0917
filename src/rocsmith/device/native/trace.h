// The trace: one JSON object a line, appended to the file that ROCSMITH_TRACE names.
// Native code records what happened. Judging it is left to Python.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef struct {
    char *text;
    size_t length, capacity;
} Event;

Event event_begin(const char *name);
void event_number(Event *event, const char *key, uint64_t value);
void event_triple(Event *event, const char *key, const uint64_t values[3]);
void event_text(Event *event, const char *key, const char *value);
void event_bytes(Event *event, const char *key, const void *bytes, size_t size);
// Writes the line in one call, so that threads do not mix and a crash loses nothing.
void event_end(Event *event);

// strtoull would tie the binaries to glibc 2.38, which is newer than many subjects have.
uint64_t parse_number(const char *text, const char **rest);
