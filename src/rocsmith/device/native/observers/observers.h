// Observers stand before functions of the subject's libraries. Each calls the real function with
// the same arguments and returns its result, unless its comment says otherwise. They add what the
// driver cannot see: calls that the runtime refuses, exact sizes, and who asked for a compile.
// A program that finds HIP's functions with dlsym passes them by, and only the driver sees it.
#pragma once

#include "../driver/driver.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

// hip_modules.c

// The compiler's option for the device with no sramecc setting, or NULL if none is being hidden.
const char *option_without_sramecc(void);
