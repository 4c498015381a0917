// Handing a launch to the interpreter, with the packet and the arguments that the runtime wrote.
#include "driver.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_ITEMS = 1024, WAVES_OF_A_SIMD = 16, INSTRUCTION_BYTES = 32, FAULT_STATUS = 71 };

static typeof(rocsmith_start_grid) *start_grid;
static typeof(rocsmith_advance_grid) *advance_grid;
static const uint32_t *cores; // rocsmith changes this as other runs start and end.
static uint64_t *effort;      // Of all the processes of the run.
static bool paused;

void rocsmith_pause(bool value) {
    rocsmith_catch_up();
    STORE(&paused, value);
}

static Span reachable(unsigned card, uint64_t address) {
    const char *at = (const char *)address;
    const Range range = range_at(at);
    if (range.start && at < range.start + usable_size(&range) && !is_barred(&range, card))
        return (Span){(uintptr_t)range.start, usable_size(&range)};
    const bool is_hosts_own = !range.start && reachable_by_xnack(at);
    return is_hosts_own ? (Span){address / PAGE * PAGE, PAGE} : (Span){0};
}

// The runtime's own kernels are no subject of the checks, so they have whole pages.
static Span reachable_by_runtime(unsigned card, uint64_t address) {
    const Range range = range_at((const char *)address);
    return range.start ? (Span){(uintptr_t)range.start, range.size} : reachable(card, address);
}

static void describe_address(Event *event, unsigned card, uint64_t address) {
    const Range freed = freed_range_at((char *)address);
    const Range range = freed.start ? freed : nearest_range((char *)address);
    event_number(event, "region", (uintptr_t)range.start);
    event_number(event, "region_size", usable_size(&range));
    event_number(event, "is_buffer", range.kind != HOST_PAGES);
    event_number(event, "was_freed", freed.start != NULL);
    event_number(event, "is_barred", is_barred(&range, card));
}

static void describe_instruction(Event *event, uint64_t address) {
    const Range image = range_at((char *)address);
    const size_t offset = address - (uintptr_t)image.start;
    event_number(event, "offset", offset);
    event_bytes(event, "code", (char *)address, MIN(INSTRUCTION_BYTES, image.size - offset));
}

static const Driver FOR_PROGRAM = {reachable, describe_address, describe_instruction,
                                   interrupt_by_wave, TOP "/device/decoder"};
static const Driver FOR_RUNTIME = {reachable_by_runtime, describe_address, describe_instruction,
                                   interrupt_by_wave, TOP "/device/decoder"};

static void *shared(const char *path, int flags, int protection) {
    const int file = open(path, flags | O_CLOEXEC);
    void *number = mmap(NULL, sizeof(uint64_t), protection, MAP_SHARED, file, 0);
    if (number == MAP_FAILED)
        cannot_write(path);
    close(file);
    return number;
}

static void open_interpreter(const Kernel *kernel) {
    void *library = dlopen(TOP "/interpreter.so", RTLD_NOW);
    if (!library)
        unmodelled("%s without its interpreter (%s)", kernel->symbol, dlerror());
    start_grid = dlsym(library, "rocsmith_start_grid");
    advance_grid = dlsym(library, "rocsmith_advance_grid");
    cores = shared(TOP "/device/cores", O_RDONLY, PROT_READ);
    effort = shared(TOP "/trace/effort", O_RDWR, PROT_READ | PROT_WRITE);
}

// The trace shows a launch with an empty or an oversized work-group to be invalid.
static bool can_be_executed(const Dispatch *packet) {
    const uint64_t items = (uint64_t)packet->group[0] * packet->group[1] * packet->group[2];
    return items && items <= MOST_ITEMS;
}

void start_executing(Queue *queue, const Kernel *kernel, const Dispatch *packet) {
    const bool is_programs = !kernel->is_runtimes_own;
    if ((is_programs && (settings()->level == RECORD || LOAD(&paused))) || !can_be_executed(packet))
        return;
    static uint64_t outside_the_budget;
    queue->counts = counts_of(kernel->number);
    queue->is_sampled = is_programs && settings()->level == SAMPLE;
    ++queue->counts->executions;
    ++queue->counts->unfinished;
    if (!start_grid)
        open_interpreter(kernel);
    queue->grid = start_grid(&(Launch){
        .driver = is_programs ? &FOR_PROGRAM : &FOR_RUNTIME,
        .card = queue->card,
        .packet = packet,
        .queue = hsa_queue_of(queue),
        .packet_index = *queue->read,
        .kernel_number = kernel->number,
        .most_waves = card_at(queue->card)->simds * WAVES_OF_A_SIMD,
        .sampled = queue->is_sampled,
        .waves_reversed = settings()->waves_reversed,
        .instructions = &queue->counts->instructions,
        .effort = is_programs ? effort : &outside_the_budget,
    });
}

static void forget_content(const Range *range) {
    if (range->requested && range->kind == DEVICE_MEMORY && !is_code_object(range->start))
        madvise(range->start, range->size, MADV_DONTNEED);
}

bool go_on_executing(Queue *queue) {
    const Progress progress = advance_grid(queue->grid, LOAD(cores));
    if (progress != STOPPED && settings()->budget && LOAD(effort) > settings()->budget) {
        Event event = event_begin("over-budget");
        event_end(&event);
        _exit(FAULT_STATUS);
    }
    queue->is_working = progress == WORKING;
    if (progress == WORKING || progress == WAITING)
        return false;
    --queue->counts->unfinished;
    queue->grid = NULL;
    if (progress == STOPPED) // The real runtime too ends the process when a kernel faults.
        _exit(FAULT_STATUS);
    if (queue->is_sampled)
        each_range(forget_content);
    return true;
}
