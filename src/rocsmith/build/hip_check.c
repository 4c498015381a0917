// Warns when a process that loads the stack's libraries has another ROCm's HIP runtime.
//
// The loader takes a library that it has already, so the stack's RPATH cannot prevent that.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char FAMILY[] = "libamdhip64"; // A wheel's copy has a hash after this.

typedef struct {
    char folder[PATH_MAX];
    struct stat runtime;
} Stack;

static int warn_if_foreign(struct dl_phdr_info *library, size_t size, void *data) {
    const Stack *stack = data;
    struct stat file;
    if (strncmp(basename(library->dlpi_name), FAMILY, strlen(FAMILY)) != 0 ||
        stat(library->dlpi_name, &file) != 0 ||
        (file.st_dev == stack->runtime.st_dev && file.st_ino == stack->runtime.st_ino))
        return 0;
    fprintf(stderr,
            "rocsmith: warning: this process has another ROCm's HIP runtime, %s, and the libraries "
            "in %s were built for their own. The mix may crash or give wrong results. Load these "
            "libraries first, or keep the other ROCm out of the process.\n",
            library->dlpi_name, stack->folder);
    return 0;
}

__attribute__((constructor)) static void check(void) {
    Dl_info self;
    Stack stack;
    char runtime[PATH_MAX + sizeof RUNTIME];
    if (!dladdr(FAMILY, &self) || !realpath(self.dli_fname, stack.folder))
        return;
    *strrchr(stack.folder, '/') = '\0';
    snprintf(runtime, sizeof runtime, "%s/%s", stack.folder, RUNTIME);
    if (stat(runtime, &stack.runtime) == 0)
        dl_iterate_phdr(warn_if_foreign, &stack);
}
