#include "preload.h"

#include <search.h>
#include <string.h>

typedef struct {
    uint64_t key;
    void *value;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(take_lock, release_lock, release_lock);
}

static int compare(const void *one, const void *other) {
    const uint64_t a = ((const Entry *)one)->key, b = ((const Entry *)other)->key;
    return (a > b) - (a < b);
}

void *table_get(Table *table, uint64_t key) {
    LOCK(lock);
    Entry **found = tfind(&(Entry){key}, &table->root, compare);
    return found ? (*found)->value : NULL;
}

void *table_put(Table *table, uint64_t key, void *value) {
    Entry *entry = allocated(malloc(sizeof *entry));
    *entry = (Entry){key, value};
    LOCK(lock);
    Entry *kept = *(Entry **)allocated(tsearch(entry, &table->root, compare));
    if (kept == entry)
        return NULL;
    free(entry);
    void *before = kept->value;
    kept->value = value;
    return before;
}

// A word at a time, because some code objects have 100 MB of instructions.
uint64_t hashed(uint64_t hash, const void *bytes, size_t size) {
    hash += size;
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)bytes + done, sizeof word);
        else
            memcpy(&word, (const char *)bytes + done, size - done);
        const __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
        hash = ((uint64_t)product ^ (uint64_t)(product >> 64)) + 0x2545f4914f6cdd1d;
    }
    return hash;
}
