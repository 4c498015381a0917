// Observers stand before functions of the subject's libraries. Each calls the real function with
// the same arguments and returns its result, unless its comment says otherwise. They add what the
// driver cannot see: calls that the runtime refuses, exact sizes, and who asked for a compile.
// A program that finds HIP's functions with dlsym passes by all but those of hip_calls.c.
#pragma once

#include "../driver/driver.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

// children.c

// Records a crash if a status of `wait` shows one, and returns the status.
int noting_crash(int status);

// hip_calls.c

// Set during a launch whose outcome hip_launches.c records, with the kernel's name and shape.
extern __thread bool is_in_observed_launch;

// Whether an event has been recorded often enough for a key, during the test that is running.
bool has_repeated_enough(uint64_t key);
// Whether the code that a call returns to looks at its status.
bool reads_status(const void *return_address);

// hip_launches.c

// Notes that HIP has returned an error to this thread, as hipGetLastError does after a launch.
void note_status_returned(hipError_t status);

// hip_modules.c

// The compiler's option for the device with no sramecc setting, or NULL if none is being hidden.
const char *option_without_sramecc(void);
