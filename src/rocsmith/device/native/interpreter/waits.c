// Following a wave's counters, to find the registers that it uses before the wait for their load.
#include "interpreter.h"

#include <sys/param.h>

#define EACH_OPERAND(step)                                                                         \
    for (const Operand *operand = (step)->usage.operands;                                          \
         operand < (step)->usage.operands + MOST_OPERANDS && operand->count; ++operand)
#define EACH_REGISTER(operand)                                                                     \
    for (uint32_t number = (operand).first, end = number + (operand).count; number < end; ++number)

void link_steps(Step *steps, size_t count) {
    Step *last = &steps[count - 1];
    last->op = NULL;
    last->next_followed = last;
    for (Step *step = last; step-- > steps;) {
        if (step->usage.flags & ALWAYS_FOLLOWED) {
            step->next_followed = step;
            continue;
        }
        step->next_followed = step[1].next_followed;
        step->ahead = step[1].ahead;
        EACH_OPERAND (step)
            EACH_REGISTER (*operand)
                step->ahead.words[number / 64] |= 1ull << number % 64;
    }
}

void forget_loads(Waits *waits) {
    memset(waits, 0, offsetof(Waits, spoilt));
    for (Queue *queue = waits->queues; queue < waits->queues + QUEUES; ++queue)
        queue->issued = queue->completed = 0;
}

INLINE void unsettle(Waits *waits, uint32_t number) {
    ++waits->reasons[number];
    waits->unsettled.words[number / 64] |= 1ull << number % 64;
}

INLINE void settle(Waits *waits, uint32_t number) {
    waits->unsettled.words[number / 64] ^= (uint64_t)!--waits->reasons[number] << number % 64;
}

// Takes all but the latest `left` accesses of a queue to be complete.
INLINE void complete(Waits *waits, Queue *queue, uint32_t left) {
    while (queue->issued - queue->completed > left) {
        const Pending *access = &queue->accesses[queue->completed++ % QUEUE_SIZE];
        if (access->lanes)
            EACH_REGISTER (access->step->usage.operands[0])
                settle(waits, number);
    }
}

// Returns the access that has `later` others after it in a queue.
INLINE Pending *latest(Queue *queue, uint32_t later) {
    return &queue->accesses[(queue->issued - 1 - later) % QUEUE_SIZE];
}

INLINE void spoil(Waits *waits, Hazard hazard) {
    if (waits->spoilt_count == MOST_SPOILT)
        return;
    unsettle(waits, hazard.number);
    waits->spoilt[waits->spoilt_count++] = hazard;
}

INLINE bool uses_unsettled(const Waits *waits, const Step *step) {
    EACH_OPERAND (step) {
        if (operand->flags & INDEXED)
            return true;
        EACH_REGISTER (*operand)
            if (waits->reasons[number])
                return true;
    }
    return false;
}

void look_ahead(Waits *waits, Step *step) {
    uint64_t common = 0;
    for (int word = 0; word < REGISTERS / 64; ++word)
        common |= step->ahead.words[word] & waits->unsettled.words[word];
    if (!common)
        step = step->next_followed;
    while (step != step->next_followed && !uses_unsettled(waits, step))
        ++step;
    waits->step = step;
    waits->op = step->op;
}

INLINE uint32_t argument_of(const Wave *wave, const Usage *usage) {
    return usage->flags & ARGUMENT_IS_SCALAR ? wave->scalars[usage->argument] : usage->argument;
}

INLINE uint64_t lanes_of(const Wave *wave, const Usage *usage, const Operand *operand) {
    if (operand->flags & ONE_LANE)
        return 1ull << argument_of(wave, usage) % wave->lanes;
    return operand->flags & EVERY_LANE ? UINT64_MAX : whole_exec(wave);
}

// Returns the lanes in which an access goes through a queue. A flat one goes by its addresses.
INLINE uint64_t lanes_through(const Wave *wave, const Usage *usage, int queue) {
    if (!(usage->flags & IS_FLAT))
        return queue == SCALAR_QUEUE ? UINT64_MAX : whole_exec(wave);
    uint64_t in_lds = 0;
    for (uint32_t half = 0; half < wave->lanes / LANES; ++half) {
        const uint32_t *high = wave->rows[half][FIRST_VGPR_ROW + usage->argument];
        uint32_t mask = 0;
        EACH_LANE
            mask |= LANE_BITS[lane] & -(high[lane] == LDS_APERTURE >> 32);
        in_lds |= (uint64_t)mask << half * LANES;
    }
    return whole_exec(wave) & (queue == LDS_QUEUE ? in_lds : ~in_lds);
}

// Returns the lanes in which a load is sure to write after the earlier ones of a queue.
static uint64_t lanes_in_order(const Wave *wave, const Usage *usage, int queue) {
    const bool is_ordered =
        queue == LDS_QUEUE || (queue == MEMORY_QUEUE && usage->flags & WRITES_IN_ORDER);
    return is_ordered && usage->queues >> queue & 1 ? lanes_through(wave, usage, queue) : 0;
}

// Completes `use` with the latest load that is in its way, and returns whether there is one.
static bool find_load(Wave *wave, Hazard *use, bool is_loaded) {
    for (int kind = 0; kind < QUEUES; ++kind) {
        Queue *queue = &wave->waits.queues[kind];
        const uint64_t ordered = is_loaded ? lanes_in_order(wave, &use->step->usage, kind) : 0;
        const uint64_t lanes = use->lanes & ~ordered;
        for (uint32_t later = 0; lanes && later < queue->issued - queue->completed; ++later) {
            const Pending *load = latest(queue, later);
            const Operand *result = load->step->usage.operands;
            if (load->lanes & lanes && (uint32_t)(use->number - result->first) < result->count &&
                result->flags & use->halves) {
                use->load = load->step;
                use->lanes = load->lanes & lanes;
                use->halves &= result->flags;
                use->queue = kind;
                use->allowed = kind == SCALAR_QUEUE ? 0 : later;
                return true;
            }
        }
    }
    return false;
}

INLINE bool overlap(const Hazard *one, const Hazard *other) {
    return one->number == other->number && one->halves & other->halves && one->lanes & other->lanes;
}

static void check_read(Wave *wave, Hazard use) {
    Waits *waits = &wave->waits;
    for (const Hazard *spoilt = waits->spoilt; spoilt < waits->spoilt + waits->spoilt_count;
         ++spoilt)
        if (overlap(spoilt, &use))
            return report_missing_wait(wave, spoilt);
    if (!find_load(wave, &use, false))
        return;
    report_missing_wait(wave, &use);
    // Go on as if the wait had been there, so that the uses which it would cover are not reported.
    complete(waits, &waits->queues[use.queue], use.allowed);
}

static void note_write(Wave *wave, Hazard use, bool is_loaded) {
    Waits *waits = &wave->waits;
    for (uint32_t index = waits->spoilt_count; index--;) {
        Hazard *spoilt = &waits->spoilt[index];
        if (overlap(spoilt, &use) && !(spoilt->lanes &= ~use.lanes)) {
            settle(waits, use.number);
            *spoilt = waits->spoilt[--waits->spoilt_count];
        }
    }
    if (find_load(wave, &use, is_loaded))
        spoil(waits, use);
}

static void check_operand(Wave *wave, Step *step, Operand operand) {
    if (operand.flags & INDEXED) {
        const uint32_t end = operand.first < FIRST_VECTOR ? FIRST_VECTOR : REGISTERS;
        operand.first += wave->scalars[M0] & 0xff;
        if (operand.first + operand.count > end)
            return;
    }
    EACH_REGISTER (operand) {
        if (!wave->waits.reasons[number])
            continue;
        const Hazard use = {.step = step,
                            .use = operand.flags & WRITTEN ? "overwrites" : "reads",
                            .lanes = lanes_of(wave, &step->usage, &operand),
                            .number = number,
                            .halves = operand.flags & HALVES};
        if (operand.flags & WRITTEN)
            note_write(wave, use, operand.flags & LOADED);
        else
            check_read(wave, use);
    }
}

INLINE void issue(Wave *wave, Step *step, int kind) {
    const Usage *usage = &step->usage;
    uint64_t lanes = lanes_through(wave, usage, kind);
    // Up to gfx9, a flat access may give back at once the count of the path that it does not take.
    if (!lanes && (usage->flags & (IS_FLAT | FLAT_IN_ORDER)) == IS_FLAT &&
        (kind == LDS_QUEUE || whole_exec(wave)))
        return;
    if (!(usage->operands[0].flags & LOADED))
        lanes = 0;
    Queue *queue = &wave->waits.queues[kind];
    complete(&wave->waits, queue, QUEUE_SIZE - 1);
    queue->accesses[queue->issued++ % QUEUE_SIZE] = (Pending){step, lanes};
    if (usage->flags & FILLS_LDS)
        wave->waits.fills_until = queue->issued;
    if (lanes)
        EACH_REGISTER (usage->operands[0])
            unsettle(&wave->waits, number);
}

void follow_step(Wave *wave) {
    Waits *waits = &wave->waits;
    Step *step = waits->step;
    const Usage *usage = &step->usage;
    if (uses_unsettled(waits, step)) {
        EACH_OPERAND (step)
            if (!(operand->flags & WRITTEN))
                check_operand(wave, step, *operand);
        EACH_OPERAND (step)
            if (operand->flags & WRITTEN)
                check_operand(wave, step, *operand);
    }
    const uint32_t added = usage->queues ? 0 : argument_of(wave, usage) % QUEUE_SIZE;
    for (int kind = 0; kind < QUEUES; ++kind) {
        if (usage->queues >> kind & 1)
            issue(wave, step, kind);
        const uint32_t limit = usage->limits[kind] + added;
        if (kind != SCALAR_QUEUE || !limit)
            complete(waits, &waits->queues[kind], limit);
    }
    look_ahead(waits, step + 1);
}

static void check_lds_read(Waits *waits, Step *step, uint32_t lane, uint32_t start, uint32_t end) {
    Queue *queue = &waits->queues[MEMORY_QUEUE];
    for (uint32_t later = 0; later < queue->issued - queue->completed; ++later) {
        const Pending *fill = latest(queue, later);
        if (start >= fill->lds_end || end <= fill->lds_start)
            continue;
        const Operand result = step->usage.operands[0];
        return spoil(waits, (Hazard){.step = step,
                                     .load = fill->step,
                                     .use = "reads LDS into",
                                     .lanes = 1ull << lane,
                                     .number = result.first,
                                     .halves = result.flags & HALVES,
                                     .queue = MEMORY_QUEUE,
                                     .allowed = later});
    }
}

void follow_lds_access(Wave *wave, const Op *op, uint32_t lanes, uint32_t size) {
    Waits *waits = &wave->waits;
    Pending *fill = latest(&waits->queues[MEMORY_QUEUE], 0);
    const bool fills = fill->step->address == op->address;
    Step *step = fills ? fill->step : latest(&waits->queues[LDS_QUEUE], 0)->step;
    EACH_LANE_IN (fills || step->usage.operands[0].flags & LOADED ? lanes : 0) {
        const uint32_t start = (uint8_t *)wave->pointers[lane] - wave->group->lds;
        if (fills) {
            fill->lds_start = fill->lds_end ? MIN(fill->lds_start, start) : start;
            fill->lds_end = MAX(fill->lds_end, start + size);
        } else {
            check_lds_read(waits, step, op->d + lane, start, start + size);
        }
    }
}
