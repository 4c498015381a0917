#include "event.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_PIECE = 128 };

static void make_room(Event *event, size_t bytes) {
    if (event->length + bytes > event->capacity) {
        event->capacity = 2 * event->capacity + 4 * bytes;
        if (!(event->text = realloc(event->text, event->capacity)))
            abort();
    }
}

__attribute__((format(printf, 2, 3))) static void append(Event *event, const char *format, ...) {
    make_room(event, LONGEST_PIECE);
    va_list values;
    va_start(values, format);
    event->length += vsnprintf(event->text + event->length, LONGEST_PIECE, format, values);
    va_end(values);
}

Event event_begin(const char *name) {
    Event event = {0};
    append(&event, "{\"event\":\"%s\"", name);
    return event;
}

void event_number(Event *event, const char *key, uint64_t value) {
    append(event, ",\"%s\":%" PRIu64, key, value);
}

void event_numbers(Event *event, const char *key, const uint64_t *values, size_t count) {
    append(event, ",\"%s\":[", key);
    for (size_t i = 0; i < count; ++i)
        append(event, i ? ",%" PRIu64 : "%" PRIu64, values[i]);
    append(event, "]");
}

void event_text(Event *event, const char *key, const char *value) {
    append(event, ",\"%s\":\"", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; ++at) {
        const int plain = *at >= ' ' && *at != '"' && *at != '\\';
        append(event, plain ? "%c" : "\\u%04x", *at);
    }
    append(event, "\"");
}

void event_bytes(Event *event, const char *key, const void *bytes, size_t size) {
    append(event, ",\"%s\":\"", key);
    make_room(event, 2 * size);
    for (const unsigned char *at = bytes; size--; ++at) {
        event->text[event->length++] = "0123456789abcdef"[*at >> 4];
        event->text[event->length++] = "0123456789abcdef"[*at & 15];
    }
    append(event, "\"");
}

void event_end(Event *event) {
    append(event, "}\n");
    if (rocsmith_append)
        rocsmith_append(event->text, event->length);
    free(event->text);
}

uint64_t parse_number(const char *text, const char **rest) {
    uint64_t value = 0;
    for (; *text >= '0' && *text <= '9'; ++text)
        value = 10 * value + (*text - '0');
    if (rest)
        *rest = text;
    return value;
}
