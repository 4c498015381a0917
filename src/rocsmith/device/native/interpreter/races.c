// Two waves race when they use the same byte of LDS with no barrier between, and one writes it.
#include "interpreter.h"

// A wave's mark has four of eight bits, so no mark contains another, and marks can be joined by OR.
static const uint8_t MARKS[MOST_WAVES_IN_A_GROUP] = {
    0x0f, 0x17, 0x1b, 0x1d, 0x1e, 0x27, 0x2b, 0x2d, 0x2e, 0x33, 0x35, 0x36, 0x39, 0x3a, 0x3c, 0x47,
    0x4b, 0x4d, 0x4e, 0x53, 0x55, 0x56, 0x59, 0x5a, 0x5c, 0x63, 0x65, 0x66, 0x69, 0x6a, 0x6c, 0x71,
};

void forget_marks(Group *group) {
    if (!group->has_marks)
        return;
    memset(group->write_marks, 0, group->grid->lds_size);
    memset(group->read_marks, 0, group->grid->lds_size);
    group->has_marks = false;
}

// Marks at most eight bytes, and returns the bits that other waves' conflicting marks have there.
INLINE uint64_t mark_bytes(uint8_t *lds, uint32_t size, uint64_t mark, bool writes) {
    uint8_t *write_marks = lds + offsetof(Group, write_marks) - offsetof(Group, lds);
    uint8_t *read_marks = lds + offsetof(Group, read_marks) - offsetof(Group, lds);
    uint64_t written = 0, read = 0;
    memcpy(&written, write_marks, size);
    memcpy(&read, read_marks, size);
    const uint64_t marked = (writes ? written : read) | mark;
    memcpy(writes ? write_marks : read_marks, &marked, size);
    return (writes ? written | read : written) & ~mark;
}

// Returns the first lane that races, or LANES.
INLINE uint32_t mark_lanes(Wave *wave, uint32_t lanes, uint32_t size, bool writes) {
    const uint64_t mark = MARKS[wave->index] * 0x0101010101010101;
    EACH_LANE_IN (lanes) {
        uint8_t *lds = (uint8_t *)wave->pointers[lane];
        uint64_t others = mark_bytes(lds, size < 8 ? size : 8, mark, writes);
        if (size > 8)
            others |= mark_bytes(lds + 8, size - 8, mark, writes);
        if (others)
            return lane;
    }
    return LANES;
}

// Each size gets a loop of its own.
INLINE uint32_t mark_by_size(Wave *wave, uint32_t lanes, uint32_t size, bool writes) {
    switch (size) {
    case 1:
        return mark_lanes(wave, lanes, 1, writes);
    case 2:
        return mark_lanes(wave, lanes, 2, writes);
    case 4:
        return mark_lanes(wave, lanes, 4, writes);
    case 8:
        return mark_lanes(wave, lanes, 8, writes);
    case 12:
        return mark_lanes(wave, lanes, 12, writes);
    default:
        return mark_lanes(wave, lanes, 16, writes);
    }
}

void look_for_race(Wave *wave, const Op *op, uint32_t lanes, uint32_t size, bool writes) {
    Group *group = wave->group;
    if (group->wave_count == 1 || LOAD(&group->grid->warnings) & LDS_RACE)
        return;
    group->has_marks = true;
    const uint32_t lane =
        writes ? mark_by_size(wave, lanes, size, true) : mark_by_size(wave, lanes, size, false);
    if (lane < LANES) {
        const uint64_t offset = (uint8_t *)wave->pointers[lane] - group->lds;
        warn(wave, op, LDS_RACE, (Access){LDS, op->d + lane, offset, size, writes});
    }
}
