// Every load and store of a kernel comes here first, by LLVM's AddressSanitizer pass.
#include "executor.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// ir.py leaves this much room on each side of an LDS array.
static const uintptr_t LDS_MARGIN = 1 << 16;
// virtual.py has the runtime leave this much between allocations.
static const uintptr_t GAP = (uintptr_t)1 << 35;
enum { RECENT = 64, SEVERAL_WAVES = UINT8_MAX, FAULT_STATUS = 71 };

// Which waves have touched a byte of LDS since the last barrier.
typedef struct {
    uint32_t written, read; // Epochs.
    uint8_t writer, reader;
} Shadow;

typedef struct {
    Region region;
    Shadow *shadow;
} Watched;

static const Kernel *running;
static Watched *watched, *recent[RECENT];
static size_t watched_count;
static bool told_of_race, told_of_over_read;

static void add(Region region) {
    watched = realloc(watched, (watched_count + 1) * sizeof *watched);
    Shadow *shadow = region.kind == LDS ? calloc(region.size + 1, sizeof *shadow) : NULL;
    watched[watched_count++] = (Watched){region, shadow};
}

static void add_range_of_driver(const Range *range) {
    add((Region){range->start, usable_size(range), GLOBAL});
}

void watch(const Kernel *kernel, const Region *own, size_t count) {
    while (watched_count)
        free(watched[--watched_count].shadow);
    memset(recent, 0, sizeof recent);
    running = kernel;
    told_of_race = told_of_over_read = false;
    for (size_t i = 0; i < count; ++i)
        add(own[i]);
    each_range(add_range_of_driver);
}

void poison_lds(void) {
    for (const Watched *each = watched; each < watched + watched_count; ++each)
        if (each->shadow)
            memset(each->region.start, POISON, each->region.size);
}

static void report(const char *name, const Region *region, const char *at, size_t size,
                   bool writes) {
    const uint32_t *item = position.item, *group = position.group;
    Event event = event_begin(name);
    event_number(&event, "kernel", running->number);
    event_numbers(&event, "item", (uint64_t[]){item[0], item[1], item[2]}, 3);
    event_numbers(&event, "group", (uint64_t[]){group[0], group[1], group[2]}, 3);
    event_number(&event, "address", (uintptr_t)at);
    event_number(&event, "size", size);
    event_number(&event, "writes", writes);
    event_number(&event, "region", (uintptr_t)region->start);
    event_number(&event, "region_size", region->size);
    event_number(&event, "lds", region->kind == LDS);
    event_text(&event, "name", region->name ? region->name : "");
    event_end(&event);
}

static uintptr_t distance(const Region *region, const char *at) {
    const char *end = region->start + region->size;
    return at < region->start ? region->start - at : at > end ? at - end : 0;
}

// Hardware gives some value for a read past an LDS array, and MIOpen has kernels that rely on it.
static void stray(const char *at, size_t size, bool writes) {
    const Region *nearest = &watched->region;
    for (const Watched *each = watched; each < watched + watched_count; ++each)
        if (distance(&each->region, at) < distance(nearest, at))
            nearest = &each->region;
    if (nearest->kind != LDS && distance(nearest, at) > PAGE && reachable_by_xnack(at))
        return;
    if (writes || nearest->kind != LDS || distance(nearest, at) + size > LDS_MARGIN) {
        report("out-of-bounds", nearest, at, size, writes);
        _exit(FAULT_STATUS);
    }
    if (!told_of_over_read)
        report("lds-over-read", nearest, at, size, writes);
    told_of_over_read = true;
    if (distance(nearest, at))
        memset((char *)at, POISON, size);
    keep_step();
}

static void look_for_race(const Watched *array, const char *at, size_t size, bool writes) {
    Shadow *first = array->shadow + (at - array->region.start);
    for (Shadow *byte = first; byte < first + size && !told_of_race; ++byte) {
        const bool other_wrote = byte->written == epoch && byte->writer != position.wave;
        const bool other_read = byte->read == epoch && byte->reader != position.wave;
        if (other_wrote || (writes && other_read)) {
            report("lds-race", &array->region, at, size, writes);
            told_of_race = true;
        } else if (writes) {
            byte->written = epoch;
            byte->writer = position.wave;
        } else {
            byte->read = epoch;
            byte->reader = other_read ? SEVERAL_WAVES : position.wave;
        }
    }
}

static inline void check(const char *at, size_t size, bool writes) {
    Watched **guess = &recent[(uintptr_t)at / GAP % RECENT];
    if (!*guess || !holds(&(*guess)->region, at, size)) {
        if (size == 0 || on_stack(at))
            return;
        Watched *each = watched;
        while (each < watched + watched_count && !holds(&each->region, at, size))
            ++each;
        if (each == watched + watched_count)
            return stray(at, size, writes);
        *guess = each;
    }
    if ((*guess)->shadow) {
        look_for_race(*guess, at, size, writes);
        keep_step();
    }
}

#define CALLBACKS(size)                                                                            \
    EXPORT void rocsmith_load##size(const char *at) { check(at, size, false); }                    \
    EXPORT void rocsmith_store##size(const char *at) { check(at, size, true); }

CALLBACKS(1)
CALLBACKS(2)
CALLBACKS(4)
CALLBACKS(8)
CALLBACKS(16)

EXPORT void rocsmith_loadN(const char *at, size_t size) { check(at, size, false); }
EXPORT void rocsmith_storeN(const char *at, size_t size) { check(at, size, true); }

EXPORT void *rocsmith_memmove(void *to, const void *from, size_t size) {
    check(from, size, false);
    check(to, size, true);
    return memmove(to, from, size);
}

EXPORT void *rocsmith_memcpy(void *to, const void *from, size_t size) {
    return rocsmith_memmove(to, from, size);
}

EXPORT void *rocsmith_memset(void *to, int value, size_t size) {
    check(to, size, true);
    return memset(to, value, size);
}
