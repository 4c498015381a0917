// The addresses that the GPU can reach, in a tree of ranges that do not overlap.
#include "driver.h"

#include <search.h>
#include <sys/param.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static uint64_t serials;

static char *end_of(const Range *range) { return range->start + range->size; }

// Ranges that overlap are equal.
static int compare(const void *one, const void *other) {
    const Range *a = one, *b = other;
    const uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return a_start < b_start ? -(b_start - a_start >= a->size) : a_start - b_start >= b->size;
}

static Range *any_in(const char *start, size_t size) {
    Range **found = size ? tfind(&(Range){(char *)start, size}, &tree, compare) : NULL;
    return found ? *found : NULL;
}

static Range *first_in(const char *start, size_t size) {
    Range *first = any_in(start, size), *lower;
    while (first && first->start > start && (lower = any_in(start, first->start - start)))
        first = lower;
    return first;
}

static void insert(Range range) {
    Range *kept = allocated(malloc(sizeof *kept));
    *kept = range;
    allocated(tsearch(kept, &tree, compare));
}

// The parts of host pages that stick out stay.
static void clear(char *start, size_t size) {
    char *const end = start + size;
    for (Range *old; (old = any_in(start, size)); free(old)) {
        tdelete(old, &tree, compare);
        if (old->kind == HOST_PAGES && old->start < start)
            insert((Range){old->start, start - old->start, HOST_PAGES});
        if (old->kind == HOST_PAGES && end_of(old) > end)
            insert((Range){end, end_of(old) - end, HOST_PAGES});
    }
}

// Host pages join their neighbours, and never replace a buffer.
static bool widen(Range *pages) {
    char *end = end_of(pages);
    const Range *other;
    for (char *at = pages->start; at < end && (other = first_in(at, end - at)); at = end_of(other))
        if (other->kind != HOST_PAGES)
            return false;
    if ((other = any_in(pages->start - 1, 1)) && other->kind == HOST_PAGES)
        pages->start = other->start;
    if ((other = any_in(end, 1)) && other->kind == HOST_PAGES)
        end = end_of(other);
    pages->size = end - pages->start;
    return true;
}

void add_range(Range range) {
    LOCK(lock);
    range.serial = ++serials;
    if (range.size && (range.kind != HOST_PAGES || widen(&range))) {
        clear(range.start, range.size);
        insert(range);
    }
}

void remove_ranges(const char *start, size_t size) {
    LOCK(lock);
    clear((char *)start, size);
}

Range first_range_in(const char *start, size_t size) {
    LOCK(lock);
    const Range *found = first_in(start, size);
    return found ? *found : (Range){0};
}

Range range_at(const void *address) { return first_range_in(address, 1); }

static const Range *last_below(const char *address) {
    const Range *last = any_in(NULL, (size_t)address), *higher;
    while (last && end_of(last) < address &&
           (higher = any_in(end_of(last), address - end_of(last))))
        last = higher;
    return last;
}

Range nearest_range(const char *address) {
    LOCK(lock);
    const Range *below = last_below(address), *above = first_in(address, ~(size_t)address);
    if (below &&
        (!above || (above->start > address && address - end_of(below) < above->start - address)))
        return *below;
    return above ? *above : (Range){0};
}

// A block that a pool carves up is larger than the request, and stays as it is.
void narrow_range(const void *start, size_t requested) {
    LOCK(lock);
    Range *found = any_in(start, 1);
    if (found && found->start == start && found->kind != HOST_PAGES &&
        found->size == roundup(requested, PAGE))
        found->requested = requested;
}

void bar_range(const void *start, uint32_t cards) {
    LOCK(lock);
    Range *found = any_in(start, 1);
    if (found)
        found->barred = cards;
}

static void visit_node(const void *node, VISIT order, void *visit) {
    if (order == postorder || order == leaf)
        ((void (*)(const Range *))visit)(*(Range *const *)node);
}

void each_range(void (*visit)(const Range *)) {
    LOCK(lock);
    twalk_r(tree, visit_node, visit);
}
