// What the driver and the interpreter know of each other. The interpreter is a library of its own,
// which the driver opens at the first launch that it executes.
#pragma once

#include "../event.h"

// An AQL kernel dispatch packet, from the HSA specification.
typedef struct {
    uint16_t header, dimensions, group[3], reserved;
    uint32_t items[3], scratch, lds;
    const char *descriptor;
    char *arguments; // Explicit and hidden, as the runtime has laid them out.
    uint64_t rest[2];
} Dispatch;

// NaN in every floating-point type. Memory and registers hold it until they are written to.
enum { POISON = 0xff };

// Flat addresses from these on stand for a work-group's LDS, and for a work-item's stack.
#define LDS_APERTURE (1ull << 48)
#define STACK_APERTURE (2ull << 48)

typedef struct {
    uint64_t start, size;
} Span;

// What the driver does for the interpreter. Any thread may call these.
typedef struct {
    // Returns the memory around an address that a card's kernel may use, or an empty span.
    Span (*reachable)(unsigned card, uint64_t address);
    // Adds to an event the allocation, live or freed, that a stray address is nearest to.
    void (*describe_address)(Event *event, unsigned card, uint64_t address);
    // Adds to an event the instruction at an address, and where it lies in its code object.
    void (*describe_instruction)(Event *event, uint64_t address);
    // Wakes the host threads that wait for one of the driver's events.
    void (*interrupt)(uint32_t event);
    const char *decoder_socket; // The index of the card follows this.
} Driver;

typedef struct {
    const Driver *driver;
    unsigned card;
    const Dispatch *packet;
    const void *queue; // The runtime's amd_queue_t.
    uint64_t packet_index;
    uint32_t kernel_number; // No two kernels of a process have the same.
    uint32_t most_waves;    // How many the card can hold at once.
    bool sampled;           // Only the first and the last work-group of each dimension run.
    bool waves_reversed;
    uint64_t *instructions; // Counts those that the waves execute.
    // Counts them by what they cost: twice in a wave of 64, and a matrix product as many.
    uint64_t *effort;
} Launch;

typedef enum {
    FINISHED,
    WORKING,
    WAITING, // Every wave waits for something outside the launch.
    STOPPED, // A wave could not go on. The trace says why.
} Progress;

typedef struct Grid Grid;

EXPORT Grid *rocsmith_start_grid(const Launch *launch);
// Executes for some milliseconds on at most `cores` threads. A grid that has finished is freed.
EXPORT Progress rocsmith_advance_grid(Grid *grid, unsigned cores);
