// Recording a launch of one of the program's own kernels.
#include "driver.h"

#include <string.h>

enum { REMEMBERED = 1 << 16 };
// What is recorded of a pointer argument in place of the size of the allocation that it starts.
enum { STRAY = 0, INSIDE_OR_NULL = 1, ON_ANOTHER_CARD = 2 };

static uint64_t recent[REMEMBERED], generation = 1;

void forget_launches(void) { __atomic_fetch_add(&generation, 1, __ATOMIC_RELAXED); }

void rocsmith_catch_up(void) {
    drain_queues();
    forget_launches();
}

void announce(Kernel *kernel, unsigned card) {
    if (kernel->announced)
        return;
    Event event = event_begin("kernel");
    event_number(&event, "kernel", kernel->number);
    event_number(&event, "card", card);
    if (kernel->is_runtimes_own)
        event_text(&event, "runtimes_own", kernel->symbol);
    event_number(&event, "key", kernel->key);
    event_number(&event, "machine_code", kernel->machine_code);
    event_bytes(&event, "metadata", kernel->metadata, kernel->metadata_size);
    event_end(&event);
    kernel->announced = true;
}

// A pointer just past the end of an allocation is legal.
static uint64_t what_it_points_at(const char *pointer, unsigned card) {
    Range range = range_at(pointer);
    if (pointer && !range.start)
        range = range_at(pointer - 1);
    if (is_barred(&range, card))
        return ON_ANOTHER_CARD;
    if (range.start && pointer <= range.start + usable_size(&range))
        return pointer == range.start && usable_size(&range) > ON_ANOTHER_CARD ? usable_size(&range)
                                                                               : INSIDE_OR_NULL;
    return !pointer || (!range.start && reachable_by_xnack(pointer)) ? INSIDE_OR_NULL : STRAY;
}

static bool is_repeat(const Kernel *kernel, const Dispatch *packet, const uint64_t *pointees) {
    uint64_t hash = LOAD(&generation) << 32 | kernel->number;
    hash = hashed(hash, &(uint64_t){place_in_journal()}, sizeof(uint64_t));
    hash = hashed(hash, packet->group, sizeof packet->group);
    hash = hashed(hash, packet->items, sizeof packet->items);
    hash = hashed(hash, &packet->lds, sizeof packet->lds);
    hash = hashed(hash, packet->arguments, kernel->argument_bytes);
    hash = hashed(hash, pointees, kernel->pointer_count * sizeof *pointees);
    const bool seen = recent[hash % REMEMBERED] == hash;
    recent[hash % REMEMBERED] = hash;
    return seen;
}

static void record(const Kernel *kernel, const Dispatch *packet, unsigned card) {
    uint64_t pointees[kernel->pointer_count + 1];
    for (uint32_t i = 0; i < kernel->pointer_count; ++i) {
        const char *pointer;
        memcpy(&pointer, packet->arguments + kernel->pointers[i], sizeof pointer);
        pointees[i] = what_it_points_at(pointer, card);
    }
    if (is_repeat(kernel, packet, pointees))
        return;
    const uint32_t *items = packet->items;
    const uint16_t *group = packet->group;
    Event event = event_begin("launch");
    event_number(&event, "kernel", kernel->number);
    event_numbers(&event, "items", (uint64_t[]){items[0], items[1], items[2]}, 3);
    event_numbers(&event, "group", (uint64_t[]){group[0], group[1], group[2]}, 3);
    event_number(&event, "lds", packet->lds);
    event_bytes(&event, "arguments", packet->arguments, kernel->argument_bytes);
    event_numbers(&event, "pointees", pointees, kernel->pointer_count);
    event_number(&event, "is_executed", settings()->level == EXECUTE);
    event_end(&event);
}

void record_launch(Kernel *kernel, const Dispatch *packet, unsigned card) {
    count_launch(kernel->number);
    record(kernel, packet, card);
}
