// Events about what a wave should not have done. execution.py makes findings of them.
#include "interpreter.h"

enum { MOST_MISSING_WAITS = 256, MOST_MISSING_WAITS_IN_A_KERNEL = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *warnings; // By kernel number.
static uint32_t warnings_size;

static Event about_lane(const char *name, const Wave *wave, const Op *op, uint32_t lane) {
    const Group *group = wave->group;
    const Launch *launch = &group->grid->launch;
    const uint32_t item = wave->index * wave->lanes + lane, *size = group->size, *id = group->id;
    const uint64_t position[] = {item % size[0], item / size[0] % size[1],
                                 item / size[0] / size[1]};
    Event event = event_begin(name);
    event_number(&event, "kernel", launch->kernel_number);
    event_numbers(&event, "item", position, 3);
    event_numbers(&event, "group", (uint64_t[]){id[0], id[1], id[2]}, 3);
    event_number(&event, "mode", wave->mode);
    event_bytes(&event, "descriptor", launch->packet->descriptor, 64);
    launch->driver->describe_instruction(&event, op->address);
    return event;
}

static Event about_access(const char *name, const Wave *wave, const Op *op, Access access) {
    static const char *const SPACES[] = {"global", "lds", "stack", "code"};
    const Grid *grid = wave->group->grid;
    Event event = about_lane(name, wave, op, access.lane);
    event_text(&event, "space", SPACES[access.space]);
    event_number(&event, "address", access.address);
    event_number(&event, "size", access.size);
    event_number(&event, "writes", access.writes);
    if (access.space == GLOBAL)
        grid->launch.driver->describe_address(&event, grid->launch.card, access.address);
    else
        event_number(&event, "region_size",
                     access.space == LDS ? grid->lds_size : grid->stack_size);
    return event;
}

// Of the groups that fault together, the first is reported, whichever thread was quicker.
static const Op *stop(Wave *wave, const Op *op, Event fault) {
    Grid *grid = wave->group->grid;
    wave->state = FAULTED;
    wave->instructions += op->ordinal;
    LOCK(grid->lock);
    if (!grid->fault.text || wave->group->number < grid->faulty_group) {
        grid->fault = fault;
        grid->faulty_group = wave->group->number;
    }
    return NULL;
}

const Op *stop_at_access(Wave *wave, const Op *op, Access access) {
    return stop(wave, op, about_access("out-of-bounds", wave, op, access));
}

const Op *stop_at_instruction(Wave *wave, const Op *op, const char *event) {
    const uint64_t exec = pair_at(&wave->scalars[EXEC]);
    return stop(wave, op, about_lane(event, wave, op, exec ? __builtin_ctzll(exec) : 0));
}

uint32_t warnings_of(uint32_t kernel_number) {
    LOCK(lock);
    return kernel_number < warnings_size ? warnings[kernel_number] : 0;
}

void warn(Wave *wave, const Op *op, Warning kind, Access access) {
    Grid *grid = wave->group->grid;
    const uint32_t number = grid->launch.kernel_number;
    if (LOAD(&grid->warnings) & kind ||
        __atomic_fetch_or(&grid->warnings, kind, __ATOMIC_RELAXED) & kind)
        return;
    static const char *const EVENTS[] = {[LDS_RACE] = "lds-race",
                                         [LDS_OVER_READ] = "lds-over-read",
                                         [LDS_OVER_WRITE] = "out-of-bounds"};
    Event event = about_access(EVENTS[kind], wave, op, access);
    event_end(&event);
    LOCK(lock);
    if (number >= warnings_size) {
        warnings = allocated(realloc(warnings, number + 1));
        memset(warnings + warnings_size, 0, number + 1 - warnings_size);
        warnings_size = number + 1;
    }
    warnings[number] |= kind;
}

// An instruction has a step for each mode, and for each run of instructions that it was decoded in.
static bool admit_missing_wait(uint32_t kernel_number, uint64_t address) {
    static struct {
        uint32_t kernel_number;
        uint64_t address;
    } sites[MOST_MISSING_WAITS];
    static uint32_t count;
    LOCK(lock);
    uint32_t in_kernel = 0;
    for (uint32_t index = 0; index < count; ++index)
        if (sites[index].kernel_number == kernel_number &&
            (sites[index].address == address || ++in_kernel == MOST_MISSING_WAITS_IN_A_KERNEL))
            return false;
    if (count == MOST_MISSING_WAITS)
        return false;
    sites[count].kernel_number = kernel_number;
    sites[count++].address = address;
    return true;
}

void report_missing_wait(Wave *wave, const Hazard *hazard) {
    Step *step = hazard->step;
    if (LOAD(&step->is_reported))
        return;
    STORE(&step->is_reported, true);
    if (!admit_missing_wait(wave->group->grid->launch.kernel_number, step->address))
        return;
    const Op site = {.address = step->address};
    Event event = about_lane("wait-missing", wave, &site, __builtin_ctzll(hazard->lanes));
    event_text(&event, "use", hazard->use);
    event_number(&event, "register", hazard->number);
    event_number(&event, "queue", hazard->queue);
    event_number(&event, "allowed", hazard->allowed);
    event_number(&event, "address", step->address);
    event_number(&event, "load_address", hazard->load->address);
    event_bytes(&event, "load_code", (const char *)hazard->load->address, hazard->load->length);
    event_end(&event);
}
