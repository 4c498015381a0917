// The virtual device: a libamdhip64 that describes one GPU, runs nothing and records every request.
#pragma once

#include "../trace.h"

#include <stdbool.h>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#define EXPORT __attribute__((visibility("default")))

// A number from the variable ROCSMITH_DEVICE_<name>.
uint64_t setting(const char *name);
// Returns the error, and keeps it for hipGetLastError.
hipError_t fail(hipError_t error);
// Ends the process. Every function of the real library that is not written here calls it.
_Noreturn void unimplemented(const char *name);

typedef struct Kernel {
    struct Kernel *next;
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
