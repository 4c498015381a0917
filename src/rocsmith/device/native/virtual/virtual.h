// The virtual device: a libamdhip64 that describes one GPU and records every request.
#pragma once

#include "../hooks.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

// A number from the variable ROCSMITH_DEVICE_<name>.
uint64_t setting(const char *name);
const char *text_setting(const char *name);

typedef enum {
    RECORD,  // Nothing runs.
    CAPTURE, // The code object of each kernel that is launched is written to a file.
    EXECUTE, // Kernels run on the CPU.
    SAMPLE,  // Only their first and last work-groups run, on memory that keeps no content.
} Level;

Level level(void);
// Returns the error, and keeps it for hipGetLastError.
hipError_t fail(hipError_t error);
// Ends the process. Every function of the real library that is not written here calls it.
_Noreturn void unimplemented(const char *name);

// A copy of a code object. None is kept at the level RECORD.
typedef struct {
    uint64_t machine_code; // A hash.
    unsigned abi;
    size_t size;
    char bytes[];
} Code;

typedef struct Kernel {
    struct Kernel *next;
    const Code *code;
    const struct Program *program;
    char *name;
    // The kernel's entry in the code object's metadata, as MessagePack.
    char *metadata;
    size_t metadata_size;
    size_t argument_count, argument_bytes;
    struct {
        uint32_t offset, size;
    } *arguments;
    bool announced;
} Kernel;

// The kernels of an ELF file or an offload bundle, if it has code that this device can run.
hipError_t read_kernels(const void *image, const char *origin, Kernel **kernels);
Kernel *find_kernel(Kernel *kernels, const char *name);
// The kernel that a host function of a fat binary stands for.
hipError_t registered_kernel(const void *host_function, Kernel **kernel);

// Names the kernel and its machine code.
uint64_t kernel_key(const Kernel *kernel);
// The path of the file that has that name and an ending. The caller frees it.
char *kernel_file(const Kernel *kernel, const char *ending);

typedef struct {
    uint64_t items[3], group[3];
    size_t lds;
} Shape;

// What became of a launch: "executed", "substituted", "skipped", or "" if nothing was to run.
const char *execute(Kernel *kernel, const Shape *shape, const void *arguments, size_t size);
bool is_executing(void);
extern _Thread_local bool in_gemm;

// NaN in every floating-point type. Memory holds it until it is written to.
enum { POISON = 0xff };
// A 32-bit index that wraps still lands nearest to its own buffer.
#define EXECUTING_GAP ((uintptr_t)1 << 35)

typedef struct {
    char *start;
    size_t size;
    enum { GLOBAL, LDS } kind;
    const char *name;
} Region;

static inline bool holds(const Region *region, const void *at, size_t size) {
    const uintptr_t offset = (uintptr_t)at - (uintptr_t)region->start;
    return offset < region->size && size <= region->size - offset;
}

void each_allocation(void (*visit)(Region));
// Records an access that no kernel makes, and tells whether it lies in one live allocation.
bool touch(const void *at, size_t size, const char *by);
// Gives the pages of device memory back to the system.
void forget_content(void);
