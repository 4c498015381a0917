// Address ops. Each checks the addresses of one half, and fills Wave.pointers for a data op.
// `d` is the half's first lane, `imm` the instruction's offset, and `extra` the size and the kind.
#include "../interpreter.h"

#include <sys/param.h>

enum { SIZE_BITS = 0xff, STORES = 0x100, IS_ATOMIC = 0x200 }; // Also in memory.py.
enum { WORD_SHIFT = 12 }; // Above it is which word of a wide buffer store an op is for.
// Assembly kernels turn a lane's LDS access off by giving it an address in this range.
enum { FIRST_DISCARDING_LDS = 1 << 20, LAST_DISCARDING_LDS = INT32_MAX };
enum { ADDS_LANE = 1 << 23 }; // In the last word of a buffer resource.

static const char ZEROS[WIDEST_ACCESS];

INLINE uint32_t size_of(const Op *op) { return op->extra & SIZE_BITS; }
INLINE bool writes(const Op *op) { return op->extra & (STORES | IS_ATOMIC); }

// Where a lane that takes no part reads and writes.
INLINE uint64_t nowhere(Wave *wave, const Op *op) {
    return (uintptr_t)(writes(op) ? wave->spare[0] : ZEROS);
}

static bool stray(Wave *wave, const Op *op, Space space, uint32_t lane, uint64_t address) {
    return stop_at_access(wave, op,
                          (Access){space, op->d + lane, address, size_of(op), writes(op)});
}

INLINE Span span_at(Wave *wave, uint64_t address) {
    Worker *worker = wave->group->worker;
    for (const Span *span = worker->spans; span < worker->spans + REMEMBERED_SPANS; ++span)
        if (address - span->start < span->size)
            return *span;
    const Launch *launch = &wave->group->grid->launch;
    const Span found = launch->driver->reachable(launch->card, address);
    if (found.size)
        worker->spans[worker->spans_seen++ % REMEMBERED_SPANS] = found;
    return found;
}

// An access may straddle two mappings that hipMemMap has put side by side.
static bool is_reachable(Wave *wave, uint64_t address, uint32_t size) {
    const Span span = span_at(wave, address);
    return span.size &&
           (address + size <= span.start + span.size || span_at(wave, address + size - 1).size);
}

// Each lane's stack is linear here. A card interleaves them, which a kernel cannot see.
static bool point_into_stack(Wave *wave, const Op *op, uint32_t lane, uint32_t offset) {
    const uint32_t stack_size = wave->group->grid->stack_size, used = wave->poisoned_stack;
    if ((uint64_t)offset + size_of(op) > stack_size)
        return stray(wave, op, STACK, lane, offset);
    if (offset + size_of(op) > used) {
        wave->poisoned_stack = MIN(roundup(offset + size_of(op), 256), stack_size);
        for (size_t other = 0; other < wave->lanes; ++other)
            memset(wave->stacks + other * stack_size + used, POISON, wave->poisoned_stack - used);
    }
    wave->pointers[lane] = wave->stacks + (size_t)(op->d + lane) * stack_size + offset;
    return true;
}

// A card ignores a write past the group's LDS, and a read gives zero or another group's data.
static void point_past_lds(Wave *wave, const Op *op, uint32_t lane, uint32_t offset) {
    wave->pointers[lane] = (char *)nowhere(wave, op);
    if (offset >= FIRST_DISCARDING_LDS && offset <= LAST_DISCARDING_LDS)
        return;
    const Access access = {LDS, op->d + lane, offset, size_of(op), writes(op)};
    warn(wave, op, access.writes ? LDS_OVER_WRITE : LDS_OVER_READ, access);
    const uint32_t size = wave->group->grid->lds_size;
    wave->pointers[lane] = memset(wave->spare[lane], POISON, WIDEST_ACCESS);
    if (offset < size)
        memcpy(wave->spare[lane], wave->group->lds + offset, size - offset);
}

static bool point_one_lane(Wave *wave, const Op *op, uint32_t lane, uint64_t address) {
    if (address >> 32 == STACK_APERTURE >> 32)
        return point_into_stack(wave, op, lane, address);
    if (address >> 32 != LDS_APERTURE >> 32)
        return is_reachable(wave, address, size_of(op)) || stray(wave, op, GLOBAL, lane, address);
    if (address - LDS_APERTURE + size_of(op) > wave->group->grid->lds_size) {
        point_past_lds(wave, op, lane, address);
        return true;
    }
    wave->pointers[lane] = (char *)wave->group->lds + (uint32_t)address;
    look_for_race(wave, op, 1u << lane, size_of(op), op->extra & STORES);
    return true;
}

// Checks the addresses in Wave.pointers. Most often they all lie in the first one's allocation.
static const Op *check_pointers(Wave *wave, const Op *op, uint32_t active) {
    uint64_t *addresses = (uint64_t *)wave->pointers;
    const uint64_t unused = nowhere(wave, op);
    const Span span = active ? span_at(wave, addresses[__builtin_ctz(active)]) : (Span){0};
    const uint64_t starts = span.size - MIN(span.size, size_of(op) - 1);
    Row is_outside;
    EACH_LANE
        is_outside[lane] = addresses[lane] - span.start >= starts;
    EACH_LANE_IN (mask_of(is_outside) & active) {
        if (!point_one_lane(wave, op, lane, addresses[lane]))
            return NULL;
    }
    if (active != UINT32_MAX)
        EACH_LANE
            addresses[lane] = active & LANE_BITS[lane] ? addresses[lane] : unused;
    return op + 1;
}

// `a` has a 64-bit address for each lane.
HANDLER(address_flat) {
    const uint32_t *restrict low = source(wave, op->a), *restrict high = low + LANES;
    uint64_t *restrict addresses = (uint64_t *)wave->pointers;
    const int64_t offset = op->imm;
    EACH_LANE
        addresses[lane] = (low[lane] | (uint64_t)high[lane] << 32) + offset;
    return check_pointers(wave, op, active_lanes(wave, op));
}

// `a` has each lane's offset from the scalar address `b`.
HANDLER(address_from_base) {
    const uint32_t *restrict offsets = source(wave, op->a);
    uint64_t *restrict addresses = (uint64_t *)wave->pointers;
    const uint64_t base = pair_at(source(wave, op->b)) + op->imm;
    EACH_LANE
        addresses[lane] = base + offsets[lane];
    return check_pointers(wave, op, active_lanes(wave, op));
}

static const Op *point_into_stacks(Wave *wave, const Op *op, uint32_t base) {
    const uint32_t *offsets = source(wave, op->a);
    const uint64_t unused = nowhere(wave, op);
    EACH_LANE
        wave->pointers[lane] = (char *)unused;
    EACH_LANE_IN (active_lanes(wave, op)) {
        if (!point_into_stack(wave, op, lane, base + offsets[lane]))
            return NULL;
    }
    return op + 1;
}

// `a` has each lane's offset from the scalar offset `b` in its stack.
HANDLER(address_in_stack) { return point_into_stacks(wave, op, *source(wave, op->b) + op->imm); }

// The words of a load that lie before the buffer's end are read, and the others are zero.
static bool cut_short(Wave *wave, const Op *op, uint32_t lane, uint64_t address, uint32_t size) {
    if (!is_reachable(wave, address, size))
        return stray(wave, op, GLOBAL, lane, address);
    memset(wave->spare[lane], 0, WIDEST_ACCESS);
    wave->pointers[lane] = memcpy(wave->spare[lane], (char *)address, size);
    return true;
}

// `a` has each lane's offset from the scalar offset `c` in the buffer that `b` describes. Past the
// buffer's length a load gives zero and a store is dropped, which Tensile relies on. The
// instruction's own offset is added in 32 bits, as LLVM folds it out of a sum that may wrap.
HANDLER(address_in_buffer) {
    const uint32_t *restrict offsets = source(wave, op->a), *resource = source(wave, op->b);
    const uint32_t scalar = *source(wave, op->c), active = active_lanes(wave, op);
    const uint32_t within = 4 * (op->extra >> WORD_SHIFT);
    if (resource[3] & ADDS_LANE) // The stack, in which a scalar offset counts a whole wave's bytes.
        return point_into_stacks(wave, op, scalar / wave->lanes + op->imm + within);
    if (resource[1] >> 16) // A stride, or swizzling.
        return stop_at_instruction(wave, op, "unmodelled-resource");
    const uint64_t base = (pair_at(resource) & ((1ull << 48) - 1)) + scalar + within;
    const int64_t room = (int64_t)resource[2] - scalar - within;
    const uint32_t added = op->imm;
    const uint32_t whole_starts = MAX(room - size_of(op) + 1, 0), word_starts = MAX(room - 3, 0);
    uint64_t *restrict addresses = (uint64_t *)wave->pointers;
    Row is_whole, has_a_word;
    EACH_LANE {
        const uint32_t offset = offsets[lane] + added;
        addresses[lane] = base + offset;
        is_whole[lane] = offset < whole_starts;
        has_a_word[lane] = offset < word_starts;
    }
    const uint32_t whole = mask_of(is_whole) & active;
    if (!check_pointers(wave, op, whole))
        return NULL;
    EACH_LANE_IN (op->extra &IS_ATOMIC ? active & ~whole : 0) // A dropped atomic returns zero.
        wave->pointers[lane] = memset(wave->spare[lane], 0, WIDEST_ACCESS);
    EACH_LANE_IN (writes(op) ? 0 : mask_of(has_a_word) & active & ~whole) {
        const uint32_t offset = offsets[lane] + added;
        if (!cut_short(wave, op, lane, base + offset, (room - offset) / 4 * 4))
            return NULL;
    }
    return op + 1;
}

// `a` has each lane's offset.
HANDLER(address_in_lds) {
    const uint32_t *restrict offsets = source(wave, op->a);
    const uint32_t active = active_lanes(wave, op), size = wave->group->grid->lds_size;
    const uint32_t starts = size - MIN(size, size_of(op) - 1), added = op->imm;
    const uint64_t lds = (uintptr_t)wave->group->lds, unused = nowhere(wave, op);
    uint64_t *restrict addresses = (uint64_t *)wave->pointers;
    Row is_inside;
    EACH_LANE {
        addresses[lane] = lds + (offsets[lane] + added);
        is_inside[lane] = offsets[lane] + added < starts;
    }
    const uint32_t inside = mask_of(is_inside) & active;
    if (active != UINT32_MAX)
        EACH_LANE
            addresses[lane] = active & LANE_BITS[lane] ? addresses[lane] : unused;
    EACH_LANE_IN (active & ~inside)
        point_past_lds(wave, op, lane, offsets[lane] + added);
    if (FOLLOWS_WAITS && wave->waits.fills_until > wave->waits.queues[MEMORY_QUEUE].completed)
        follow_lds_access(wave, op, inside, size_of(op));
    look_for_race(wave, op, inside, size_of(op), op->extra & STORES);
    return op + 1;
}

// Loads `extra` bytes from the address `a` plus the offsets `b` and `imm`. LLVM widens an aligned
// scalar load to a word or to the next power of two, so the part that it may have added is exempt.
HANDLER(load_scalars) {
    const uint32_t size = op->extra;
    const uint64_t sum = pair_at(source(wave, op->a)) + *source(wave, op->b) + op->imm;
    const uint64_t address = sum & -(uint64_t)MIN(size, 4);
    const uint32_t needed = size == 4 ? 1 : size > 8 && address % size == 0 ? size / 2 + 1 : size;
    if (!is_reachable(wave, address, needed)) {
        const uint64_t exec = pair_at(&wave->scalars[EXEC]);
        const uint32_t lane = exec ? __builtin_ctzll(exec) : 0;
        return stop_at_access(wave, op, (Access){GLOBAL, lane, address, size});
    }
    *place(wave, op->d) = 0;
    memcpy(place(wave, op->d), (char *)address, size);
    return op + 1;
}
