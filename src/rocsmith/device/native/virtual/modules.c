// Modules that are loaded by hand, and the fat binaries that libraries register as they start.
#include "virtual.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ihipModule_t {
    Kernel *kernels;
};

static hipError_t load(hipModule_t *module, const void *image, const char *origin) {
    Kernel *kernels;
    const hipError_t error = read_kernels(image, origin, &kernels);
    if (error)
        return fail(error);
    *module = malloc(sizeof **module);
    (*module)->kernels = kernels;
    return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    return image ? load(module, image, "a module") : fail(hipErrorInvalidValue);
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail(hipErrorFileNotFound);
    const size_t size = lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED)
        return fail(hipErrorInvalidImage);
    const hipError_t error = load(module, image, path);
    munmap(image, size);
    return error;
}

// The kernels are kept, since the trace names each by its address.
hipError_t hipModuleUnload(hipModule_t module) {
    free(module);
    return hipSuccess;
}

// A miss leaves no last error: Tensile asks one module after another.
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    *function = module ? (hipFunction_t)find_kernel(module->kernels, name) : NULL;
    return *function ? hipSuccess : hipErrorNotFound;
}

typedef struct {
    const void *image;
    bool read;
    hipError_t error;
    Kernel *kernels;
} FatBinary;

typedef struct Function {
    struct Function *next;
    const void *host_function;
    const char *name;
    FatBinary *binary;
} Function;

// What clang passes to __hipRegisterFatBinary.
typedef struct {
    unsigned magic, version;
    const void *image;
} Wrapper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Function *functions;

EXPORT FatBinary *__hipRegisterFatBinary(const Wrapper *wrapper) {
    FatBinary *binary = calloc(1, sizeof *binary);
    binary->image = wrapper->image;
    return binary;
}

EXPORT void __hipRegisterFunction(FatBinary *binary, const void *host_function, char *unused,
                                  const char *name) {
    Function *function = malloc(sizeof *function);
    pthread_mutex_lock(&lock);
    *function = (Function){functions, host_function, name, binary};
    functions = function;
    pthread_mutex_unlock(&lock);
}

EXPORT void __hipRegisterVar(void) {}
EXPORT void __hipUnregisterFatBinary(void) {}

// As in the real runtime, a fat binary is first looked at when one of its kernels is launched.
hipError_t registered_kernel(const void *host_function, Kernel **kernel) {
    pthread_mutex_lock(&lock);
    const Function *function = functions;
    while (function && function->host_function != host_function)
        function = function->next;
    FatBinary *binary = function ? function->binary : NULL;
    Dl_info owner = {.dli_fname = "a program"};
    if (binary && !binary->read) {
        dladdr(binary->image, &owner);
        binary->error = read_kernels(binary->image, owner.dli_fname, &binary->kernels);
        binary->read = true;
    }
    pthread_mutex_unlock(&lock);

    *kernel = binary ? find_kernel(binary->kernels, function->name) : NULL;
    if (*kernel)
        return hipSuccess;
    const hipError_t error =
        binary && binary->error ? binary->error : hipErrorInvalidDeviceFunction;
    Event event = event_begin("no-kernel");
    event_text(&event, "name", function ? function->name : "a function that was never registered");
    event_end(&event);
    return error;
}
