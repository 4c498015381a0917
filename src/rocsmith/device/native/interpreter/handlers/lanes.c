// Operations across lanes. A source that they read from any lane is a row of the first half.
#include "../wave.h"

enum { READS_INACTIVE = 1, ZEROES_INVALID = 2 }; // The options of `gather`, as in lanes.py.

HANDLER(read_lane) {
    *place(wave, op->d) = *wave_lane(place(wave, op->a), *source(wave, op->b) % wave->lanes);
    return op + 1;
}

HANDLER(read_first_lane) {
    const uint64_t exec = whole_exec(wave);
    *place(wave, op->d) = *wave_lane(place(wave, op->a), exec ? __builtin_ctzll(exec) : 0);
    return op + 1;
}

HANDLER(write_lane) {
    *wave_lane(place(wave, op->d), *source(wave, op->b) % wave->lanes) = *source(wave, op->a);
    return op + 1;
}

// Fills a row with the 32 bytes that the op has for `a`, `b`, `c` and `imm`.
HANDLER(lane_table) {
    uint8_t bytes[LANES];
    memcpy(bytes, (const char *)op + offsetof(Op, a), sizeof bytes);
    uint32_t *row = place(wave, op->d);
    EACH_LANE
        row[lane] = bytes[lane];
    return op + 1;
}

// Fills a row with the lanes that v_permlane16 reads. `a` and `b` have four bits for each lane of a
// row of 16, and `imm` flips bits of the row's first lane.
HANDLER(lanes_from_selectors) {
    const uint64_t selectors = *source(wave, op->a) | (uint64_t)*source(wave, op->b) << 32;
    uint32_t *row = place(wave, op->d);
    EACH_LANE
        row[lane] = ((lane & 16) ^ op->imm) | (selectors >> lane % 16 * 4 & 15);
    return op + 1;
}

// Gives each lane the value of `a` in the lane that `b` names, or zero if that is no active lane.
// The place `extra` gets the mask of those lanes in the mask `c` that may then be written.
HANDLER(gather) {
    const uint32_t *values = place(wave, op->a), *from = source(wave, op->b);
    const uint64_t readable = op->imm & READS_INACTIVE ? UINT64_MAX : whole_exec(wave);
    Row gathered, is_valid;
    EACH_LANE {
        is_valid[lane] = (from[lane] < wave->lanes) & (uint32_t)(readable >> (from[lane] & 63));
        gathered[lane] = *wave_lane(values, from[lane] & (wave->lanes - 1)) & -is_valid[lane];
    }
    write_lanes(place(wave, op->d), gathered, UINT32_MAX);
    const uint32_t written = op->imm & ZEROES_INVALID ? UINT32_MAX : mask_of(is_valid);
    *place(wave, op->extra) = active_lanes(wave, op) & *source(wave, op->c) & written;
    return op + 1;
}

// ds_permute: each lane sends `a` to the lane at the byte address `b` plus `imm`, among its `extra`
// neighbours.
HANDLER(scatter) {
    const uint64_t exec = whole_exec(wave);
    uint32_t received[64] = {0};
    for (uint32_t lane = 0; lane < wave->lanes; ++lane)
        if (exec >> lane & 1) {
            const uint32_t to = (*wave_lane(place(wave, op->b), lane) + op->imm) / 4 % op->extra;
            received[lane / op->extra * op->extra + to] = *wave_lane(place(wave, op->a), lane);
        }
    for (uint32_t lane = 0; lane < wave->lanes; ++lane)
        if (exec >> lane & 1)
            *wave_lane(place(wave, op->d), lane) = received[lane];
    return op + 1;
}
