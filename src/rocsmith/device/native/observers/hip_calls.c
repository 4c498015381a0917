// Every call that HIP refuses. Each of HIP's functions jumps through one table, which exists for
// profilers to replace its entries. So a forwarder in each slot sees the status that the caller
// gets, however it found the function, and HIP's own state and log stay as they are.
#include "observers.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>

#define MOST_SLOTS 1024
#define THUNK_BYTES 16
#define QUOTED(value) #value
#define TEXT(macro) QUOTED(macro)

enum { FEWEST_SLOTS = 400, REGISTER_ARGUMENTS = 6, POINTER_ARGUMENTS = 3, FRAMES = 8 };
// How often an event is recorded for one place, and how many successes after a refusal.
enum { MOST_REPEATS = 256 };

// More than any function of HIP takes on the stack.
typedef struct {
    uint64_t words[16];
} Stacked;

typedef uint64_t Function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double,
                          double, Stacked);

// HipDispatchTable of hip_api_trace.hpp. New functions are only ever appended.
typedef struct {
    size_t size;
    Function *slots[];
} DispatchTable;

typedef struct {
    uint32_t slot;
    uint64_t arguments[REGISTER_ARGUMENTS];
} Call;

static Function *originals[MOST_SLOTS];
static int successes_to_record[MOST_SLOTS];
static void *runtime_base;

__thread bool is_in_observed_launch;

static Event event_about(const char *name, const Call *call) {
    Event event = event_begin(name);
    event_number(&event, "slot", call->slot);
    event_numbers(&event, "arguments", call->arguments, REGISTER_ARGUMENTS);
    return event;
}

bool has_repeated_enough(uint64_t key) {
    static Table counts;
    key = hashed(key, &(uint64_t){place_in_journal()}, sizeof key);
    const uintptr_t count = (uintptr_t)table_get(&counts, key);
    if (count < MOST_REPEATS)
        table_put(&counts, key, (void *)(count + 1));
    return count >= MOST_REPEATS;
}

// HIP takes a pointer that is in none of its allocations for the host's, and does not refuse it.
static bool is_stale_or_past_end(const char *pointer) {
    const Range range = range_at(pointer);
    return range.start ? pointer >= range.start + usable_size(&range)
                       : freed_range_at(pointer).start != NULL;
}

static void record_stray_arguments(const Call *call) {
    uint64_t strays[POINTER_ARGUMENTS], count = 0;
    for (int i = 0; i < POINTER_ARGUMENTS; ++i)
        if (call->arguments[i] > UINT32_MAX && is_stale_or_past_end((char *)call->arguments[i]))
            strays[count++] = i;
    if (!count || has_repeated_enough(hashed(call->slot, strays, count * sizeof *strays)))
        return;
    Event event = event_about("stray-arguments", call);
    event_numbers(&event, "strays", strays, count);
    event_end(&event);
}

// The first of the frames that is neither HIP's nor this library's.
static const void *caller_among(void *const *frames, int count) {
    Dl_info own, info;
    dladdr(originals, &own);
    for (int i = 0; i < count; ++i)
        if (dladdr(frames[i], &info) && info.dli_fbase != own.dli_fbase &&
            info.dli_fbase != runtime_base)
            return frames[i];
    return NULL;
}

// A compiler saves or compares a result in eax right after the call, or after it has popped the
// arguments. Any other code counts as dropping the status, which errs towards a finding.
bool reads_status(const void *return_address) {
    enum { REX_B = 0x41, MOV = 0x89, TEST = 0x85, CMP = 0x39, CMP_EAX = 0x3d, WITH_BYTE = 0x83 };
    enum { REGISTER = 0x38, BOTH_EAX = 0xc0, CMP_ON_EAX = 0xf8, POP_RCX = 0x59, POP_RDI = 0x5f };
    static const uint8_t ADD_TO_RSP[] = {0x48, 0x83, 0xc4};
    const uint8_t *code = return_address;
    if (!code)
        return false;
    if (memcmp(code, ADD_TO_RSP, sizeof ADD_TO_RSP) == 0)
        code += sizeof ADD_TO_RSP + 1;
    while (*code >= POP_RCX && *code <= POP_RDI)
        ++code;
    code += *code == REX_B;
    return ((code[0] == MOV || code[0] == CMP) && !(code[1] & REGISTER)) || code[0] == CMP_EAX ||
           (code[0] == TEST && code[1] == BOTH_EAX) ||
           (code[0] == WITH_BYTE && code[1] == CMP_ON_EAX);
}

static void record_refusal(const Call *call, uint32_t status) {
    void *frames[FRAMES];
    const int count = backtrace(frames, FRAMES);
    const uint64_t kind = (uint64_t)call->slot << 32 | status;
    if (has_repeated_enough(hashed(kind, frames, count * sizeof *frames)))
        return;
    STORE(&successes_to_record[call->slot], MOST_REPEATS);
    const void *caller = caller_among(frames, count);
    char *file = file_at(caller);
    Event event = event_about("refused", call);
    event_number(&event, "status", status);
    event_text(&event, "file", file);
    event_number(&event, "is_read", reads_status(caller));
    event_end(&event);
    free(file);
}

static void record_outcome(const Call *call, uint32_t status) {
    const int error = errno;
    if (status != hipSuccess && status != hipErrorNotReady) {
        note_status_returned(status);
        record_refusal(call, status);
    } else if (status == hipSuccess && LOAD(&successes_to_record[call->slot]) > 0) {
        __atomic_fetch_sub(&successes_to_record[call->slot], 1, __ATOMIC_RELAXED);
        Event event = event_about("accepted", call);
        event_end(&event);
    }
    errno = error;
}

static void clear(bool **flag) { **flag = false; }

// Passes on all that could be arguments. No function of HIP takes a third float, so the thunk puts
// the slot's number there.
__attribute__((used)) static uint64_t forward(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                              uint64_t e, uint64_t f, double x, double y,
                                              double slot, Stacked stacked) {
    static __thread bool is_in_hip;
    const Call call = {slot, {a, b, c, d, e, f}};
    if (is_in_hip || is_in_observed_launch)
        return originals[call.slot](a, b, c, d, e, f, x, y, stacked);
    __attribute__((cleanup(clear))) bool *entered = &is_in_hip;
    *entered = true;
    record_stray_arguments(&call);
    const uint64_t result = originals[call.slot](a, b, c, d, e, f, x, y, stacked);
    record_outcome(&call, result);
    return result;
}

// clang-format off
extern const char thunks[MOST_SLOTS][THUNK_BYTES] __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n"
        ".balign " TEXT(THUNK_BYTES) "\n"
        "thunks:\n"
        ".set .Lslot, 0\n"
        ".rept " TEXT(MOST_SLOTS) "\n"
        "    mov $.Lslot, %eax\n"
        "    cvtsi2sd %eax, %xmm2\n"
        "    jmp forward\n"
        "    .balign " TEXT(THUNK_BYTES) "\n"
        "    .set .Lslot, .Lslot + 1\n"
        ".endr\n"
        ".popsection");
// clang-format on

static bool is_code_of(const struct dl_phdr_info *library, const void *address) {
    for (const Elf64_Phdr *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; ++part)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X &&
            (uintptr_t)address - library->dlpi_addr - part->p_vaddr < part->p_memsz)
            return true;
    return false;
}

static size_t slots_of(const DispatchTable *table) {
    return table->size / sizeof *table->slots - 1;
}

// A profiler may have replaced some of the entries.
static bool is_table(const struct dl_phdr_info *runtime, const DispatchTable *table, size_t room) {
    if (table->size % sizeof *table->slots || table->size > room ||
        table->size <= FEWEST_SLOTS * sizeof *table->slots)
        return false;
    size_t own = 0;
    for (size_t slot = 0; slot < FEWEST_SLOTS; ++slot)
        own += is_code_of(runtime, table->slots[slot]);
    return own > FEWEST_SLOTS * 3 / 4 && is_code_of(runtime, table->slots[0]) &&
           slots_of(table) < 2 * MOST_SLOTS;
}

// HIP does not export the table. In its data, it is a size that hundreds of its functions follow.
static DispatchTable *table_of(const struct dl_phdr_info *runtime) {
    for (const Elf64_Phdr *part = runtime->dlpi_phdr;
         part < runtime->dlpi_phdr + runtime->dlpi_phnum; ++part) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_W))
            continue;
        const uintptr_t start = runtime->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        for (uintptr_t at = roundup(start, sizeof at); at + sizeof at < end; at += sizeof at)
            if (is_table(runtime, (DispatchTable *)at, end - at))
                return (DispatchTable *)at;
    }
    return NULL;
}

static int find_runtime(struct dl_phdr_info *library, size_t size, void *found) {
    *(struct dl_phdr_info *)found = *library;
    return is_hip_runtime(library->dlpi_name);
}

__attribute__((constructor)) void watch_hip_calls(void) {
    static bool has_begun;
    struct dl_phdr_info runtime;
    if (LOAD(&has_begun) || !dl_iterate_phdr(find_runtime, &runtime) ||
        __atomic_exchange_n(&has_begun, true, __ATOMIC_ACQ_REL))
        return;
    // The first call of any function fills the table, and this one does not start the runtime.
    void *handle = dlopen(runtime.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    typeof(&hipApiName) name_of = handle ? dlsym(handle, "hipApiName") : NULL;
    Dl_info info;
    if (name_of && dladdr(name_of, &info)) {
        runtime_base = info.dli_fbase;
        name_of(0);
    }
    DispatchTable *table = table_of(&runtime);
    if (!table) {
        Event event = event_begin("calls-unwatched");
        event_text(&event, "file", runtime.dlpi_name);
        return event_end(&event);
    }
    for (size_t slot = 0; slot < MIN(slots_of(table), MOST_SLOTS); ++slot)
        if ((originals[slot] = table->slots[slot]))
            STORE(&table->slots[slot], (Function *)thunks[slot]);
}

// A module that is opened later may bring the runtime, and calls this before any other function.
EXPORT void **__hipRegisterFatBinary(const void *binary) {
    watch_hip_calls();
    return NEXT(__hipRegisterFatBinary)(binary);
}
