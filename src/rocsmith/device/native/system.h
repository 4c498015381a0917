// Locks, clocks, threads and memory, for the preloaded library and the interpreter.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define STORE(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

// Holds a mutex until the end of the enclosing block.
#define LOCK(mutex)                                                                                \
    __attribute__((cleanup(unlock), unused)) pthread_mutex_t *held =                               \
        (pthread_mutex_lock(&mutex), &mutex)
static inline void unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

static inline void *allocated(void *memory) {
    if (!memory)
        abort();
    return memory;
}

static inline uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// Starts a thread that leaves the program's signals to the program's own threads.
static inline bool start_thread(void *(*run)(void *)) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
