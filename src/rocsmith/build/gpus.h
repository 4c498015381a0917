// The machine's GPUs, as the kernel driver lists them. The HSA runtime reads its variables before
// it knows any, so defaults.c has to ask.
#pragma once

enum { MOST_GPUS = 128 };

typedef struct {
    char name[16]; // Such as gfx1100.
    int node;      // The runtime's number for it, which counts the CPUs too.
    unsigned compute_units;
} Gpu;

// Lists the GPUs that this process may use, and returns their number.
__attribute__((visibility("hidden"))) int list_gpus(Gpu gpus[MOST_GPUS]);
