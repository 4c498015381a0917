// Arguments, and the start and end of a workload.
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **options;

void check(int status, const char *function) {
    if (status == 0)
        return;
    Event event = event_begin("failed");
    event_text(&event, "function", function);
    event_number(&event, "status", status);
    event_end(&event);
    exit(1);
}

Event mark(const char *name) {
    if (rocsmith_catch_up)
        rocsmith_catch_up();
    return event_begin(name);
}

const char *optional(const char *key) {
    const size_t length = strlen(key);
    for (char **entry = options; *entry; ++entry)
        if (strncmp(*entry, key, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

const char *option(const char *key) {
    if (optional(key))
        return optional(key);
    fprintf(stderr, "probe: %s=... is missing\n", key);
    exit(2);
}

bool option_is(const char *key, const char *value) { return strcmp(option(key), value) == 0; }
int number_option(const char *key) { return parse_number(option(key), NULL); }

Shape shape_option(const char *key) {
    Shape shape = {0};
    for (const char *at = option(key); *at && shape.rank < MAX_RANK; at += *at != '\0')
        shape.at[shape.rank++] = parse_number(at, &at);
    return shape;
}

miopenDataType_t data_type(void) {
    if (option_is("dtype", "fp32"))
        return miopenFloat;
    if (option_is("dtype", "int8"))
        return miopenInt8;
    return option_is("dtype", "fp16") ? miopenHalf : miopenBFloat16;
}

bool begin_pass(const char *name) {
    if (!strstr(option("passes"), name))
        return false;
    Event event = mark("pass");
    event_text(&event, "name", name);
    event_end(&event);
    return true;
}

EXPORT void run_workload(char **arguments) {
    options = arguments;
    hipDeviceProp_t properties;
    int device = 0;
    if (getenv(CARD_UNDER_TEST)) {
        CALL(hipDeviceGetByPCIBusId, &device, getenv(CARD_UNDER_TEST));
        CALL(hipSetDevice, device);
    }
    CALL(hipGetDeviceProperties, &properties, device);
    run_operation();
    CALL(hipDeviceSynchronize);
    Event event = mark("done");
    event_end(&event);
}
