#include "trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_PIECE = 128 };

static int trace_file = -1;

static void open_trace(void) {
    const char *path = getenv("ROCSMITH_TRACE");
    if (path)
        trace_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
}

__attribute__((format(printf, 2, 3))) static void append(Event *event, const char *format, ...) {
    if (event->length + LONGEST_PIECE > event->capacity) {
        event->capacity = 2 * event->capacity + 4 * LONGEST_PIECE;
        event->text = realloc(event->text, event->capacity);
    }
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

void event_triple(Event *event, const char *key, const uint64_t values[3]) {
    append(event, ",\"%s\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", key, values[0], values[1],
           values[2]);
}

void event_text(Event *event, const char *key, const char *value) {
    append(event, ",\"%s\":\"", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; ++at) {
        const int plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
        append(event, plain ? "%c" : "\\u%04x", *at);
    }
    append(event, "\"");
}

void event_bytes(Event *event, const char *key, const void *bytes, size_t size) {
    append(event, ",\"%s\":\"", key);
    for (size_t i = 0; i < size; ++i)
        append(event, "%02x", ((const unsigned char *)bytes)[i]);
    append(event, "\"");
}

void event_end(Event *event) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_trace);
    append(event, "}\n");
    if (trace_file >= 0 && write(trace_file, event->text, event->length) < (ssize_t)event->length) {
        perror("rocsmith: cannot write the trace");
        abort();
    }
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
