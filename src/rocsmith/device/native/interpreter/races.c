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

typedef uint64_t Marks __attribute__((vector_size(WIDEST_ACCESS)));

// Marks some bytes, and returns the marks there that the access conflicts with, its own among them.
INLINE Marks mark_bytes(uint8_t *lds, uint32_t size, uint64_t mark, bool writes) {
    uint8_t *write_marks = lds + offsetof(Group, write_marks) - offsetof(Group, lds);
    uint8_t *read_marks = lds + offsetof(Group, read_marks) - offsetof(Group, lds);
    if (size <= sizeof mark) {
        uint64_t written = 0, read = 0;
        memcpy(&written, write_marks, size);
        memcpy(&read, read_marks, size);
        memcpy(writes ? write_marks : read_marks, &(uint64_t){(writes ? written : read) | mark},
               size);
        return (Marks){writes ? written | read : written};
    }
    Marks written = {0}, read = {0};
    memcpy(&written, write_marks, size);
    memcpy(&read, read_marks, size);
    const Marks marked = (writes ? written : read) | mark;
    memcpy(writes ? write_marks : read_marks, &marked, size);
    return writes ? written | read : written;
}

// Returns whether another wave's mark is in the way of any of the lanes.
INLINE bool mark_lanes(Wave *wave, uint32_t lanes, uint32_t size, bool writes) {
    const uint64_t mark = MARKS[wave->index] * 0x0101010101010101;
    Marks seen = {0};
    EACH_LANE_IN (lanes)
        seen |= mark_bytes((uint8_t *)wave->pointers[lane], size, mark, writes);
    return (seen[0] | seen[1]) & ~mark;
}

// Each size gets a loop of its own.
INLINE bool mark_by_size(Wave *wave, uint32_t lanes, uint32_t size, bool writes) {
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
    if (!(writes ? mark_by_size(wave, lanes, size, true) : mark_by_size(wave, lanes, size, false)))
        return;
    EACH_LANE_IN (lanes)
        if (mark_by_size(wave, 1u << lane, size, writes)) {
            const uint64_t offset = (uint8_t *)wave->pointers[lane] - group->lds;
            warn(wave, op, LDS_RACE, (Access){LDS, op->d + lane, offset, size, writes});
        }
}
