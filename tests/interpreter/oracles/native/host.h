// The host's side of a generated program. host_driver.c runs each work-item as a coroutine.

#include "common.h"
#include "fp8.h"
#include "references.h"

#define KERNEL(name) extern "C" void name(const u64 *inputs, u64 *outputs, u8 *work)
#define SHARED static __attribute__((aligned(16)))
#define EITHER(on_device, on_host) on_host
#define ONLY_WHERE(slot, condition)                                                                \
    if (!(condition))                                                                              \
    leave_unspecified(slot)
#define STARTS_ROUNDING(mode) set_rounding(mode)
#define BEGIN_FUNCTIONS
#define END_FUNCTIONS

extern "C" {
u32 local_id();
u32 group_id();
void barrier();
void leave_unspecified(u64 *slot);
void set_rounding(int mode);
}

INLINE u32 lane_id() { return local_id() % WAVE; }

// Every work-item of the group must reach this. Returns the values of the caller's wave.
static const u32 *exchanged(u32 value) {
    static u32 values[128];
    barrier();
    values[local_id()] = value;
    barrier();
    return values + local_id() - lane_id();
}

INLINE u32 shuffled(u32 value, u32 lane) { return exchanged(value)[lane % WAVE]; }

static u64 ballot(bool vote) {
    const u32 *votes = exchanged(vote);
    u64 mask = 0;
    for (int lane = 0; lane < WAVE; lane++)
        mask |= (u64)votes[lane] << lane;
    return mask;
}

// Folds the values of a wave's first `count` lanes.
template <class T, class Fold> static T folded(T value, u32 count, T start, Fold fold) {
    const u32 *values = exchanged(bits(value));
    for (u32 lane = 0; lane < count; lane++)
        start = fold(start, as<T>(values[lane]));
    return start;
}

template <class T> INLINE T divergent(T word) { return word; }
template <class T> INLINE T uniform(T word) { return word; }
