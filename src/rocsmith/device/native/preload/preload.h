// The library that /etc/ld.so.preload puts into every process of a subject. It has three parts:
// driver/ answers for the kernel driver and the card, observers/ watch calls between the subject's
// libraries, and this folder has what they share.
#pragma once

#include "../event.h"
#include "../system.h"

// A fixed path, because a program may clear its environment. virtual.py describes the content.
#define TOP "/.rocsmith"

// settings.c

typedef enum {
    RECORD,  // No kernel runs.
    EXECUTE, // Kernels run on the CPU.
    SAMPLE,  // Only their first and last work-groups run, on memory that keeps no content.
} Level;

enum { MOST_CARDS = 16 }; // Also in cards.py.

// The fields are those of VirtualCard.settings in cards.py.
typedef struct {
    uint64_t version, family, device_id, revision, bus, simds, memory;
    uint64_t is_apu, reserved_memory, allows_xnack;
} Card;

// The fields are those of VirtualGpu.settings in virtual.py.
typedef struct {
    uint64_t is_virtual; // 0 on a real GPU, where only the observers work.
    uint64_t card_count; // The last card is the one under test.
    Card cards[MOST_CARDS];
    uint64_t starts_with_xnack, gap;
    uint64_t level, budget, waves_reversed, hides_sramecc, executes_runtime;
    uint64_t follows_tests; // From following.py.
} Settings;

const Settings *settings(void);

// trace.c

// trace.py reads these, one for each kernel.
typedef struct {
    uint64_t launches, executions, instructions;
    uint64_t unfinished; // Executions that have started and not ended.
} Counts;

// A kernel's counts lie in a file that is mapped, so that a crash loses none.
Counts *counts_of(uint32_t kernel_number);
void count_launch(uint32_t kernel_number);
// Records the libraries that were loaded since the last call.
void record_libraries(void);
// The path of the program or library that holds an address. The caller frees it.
char *file_at(const void *address);
bool is_hip_runtime(const char *path);
// Ends the process over something that the virtual GPU does not model.
__attribute__((format(printf, 1, 2))) _Noreturn void unmodelled(const char *format, ...);
// Ends the process because one of rocsmith's own files cannot be written.
_Noreturn void cannot_write(const char *path);

// observers/hip_calls.c

// Starts to record the calls that HIP refuses, if HIP is loaded and that has not begun.
void watch_hip_calls(void);

// journals.c

#define TESTS TOP "/tests"
enum { JOURNAL_NAME = 64, JOURNAL_PATH = 128, PLACE_LINE = 192 };

// Starts a journal that this process writes, and returns its name. pytest's plugin calls this.
EXPORT const char *rocsmith_start_journal(const char *framework);
bool has_own_journal(void);
const char *journal_file(const char *ending, char path[JOURNAL_PATH]);
int open_journal_file(const char *ending);
// The offset in the journal of this process or its nearest ancestor, or 0 if there is none.
uint64_t place_in_journal(void);
// Writes the event for that offset, and returns its length.
int describe_place(uint64_t offset, char line[PLACE_LINE]);
// Writes a name for the current place, which stays the same however the journal grows.
void name_place(char name[PLACE_LINE]);
// Puts this process and its descendants at such a place.
void move_to(const char *place);

// observers/test_frameworks.c

// What getenv gives for a variable whose real value is `value`.
char *variable_for_tests(const char *name, char *value);
// The file that fopen opens for a path.
const char *file_for_tests(const char *path, const char *mode, char moved[JOURNAL_PATH]);

// own_files.c

// Records the first use of a file of the subject. With an empty path, `folder` is the file.
void note_use(int folder, const char *path);

// table.c

// A map from numbers to pointers that threads may share. A zeroed one is empty.
typedef struct {
    void *root;
} Table;

void *table_get(Table *table, uint64_t key);
// Returns the value that the key had before.
void *table_put(Table *table, uint64_t key, void *value);
uint64_t hashed(uint64_t hash, const void *bytes, size_t size);

// next.c

// The definition that a call would have reached without this library.
void *next_definition(const char *name, const void *caller, void **global);

#define CALLER __builtin_return_address(0)
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *global;                                                                       \
        (typeof(&function))(global ?: next_definition(#function, CALLER, &global));                \
    })
