// Where clang and LLVM are two libraries, as distributions build them, each module passes from one
// to the other to be optimised. It is then written to the folder ROCSMITH_IR as NAME.bc, beside the
// code object NAME.co that comes of it. With any other compiler the folder is never made.
#include "ir.h"
#include "../trace.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// llvm::PassManager<Module>::run. A C++ class is returned through a pointer that comes first.
#define RUN_PASSES "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_"
#define NEXT(type, name) ((type)dlsym(RTLD_NEXT, name))

static __thread bool awaited;
static __thread char *stem; // Of the files of this compile, once it has its NAME.bc.

static char *path(const char *ending) {
    char *joined;
    if (asprintf(&joined, "%s.%s", stem, ending) < 0)
        abort();
    return joined;
}

static void write_bitcode(void *module) {
    const char *folder = getenv("ROCSMITH_IR");
    mkdir(folder, 0755);
    // Sandboxes that run side by side share the folder, and have the same process ids.
    if (asprintf(&stem, "%s/XXXXXX", folder) < 0 || close(mkstemp(stem)))
        abort();
    char *file = path("bc");
    if (NEXT(int (*)(void *, const char *), "LLVMWriteBitcodeToFile")(module, file))
        abort();
    free(file);
}

static void write_code(void *program) {
    size_t size = 0;
    NEXT(int (*)(void *, size_t *), "hiprtcGetCodeSize")(program, &size);
    char *code = malloc(size), *whole = path("co");
    NEXT(int (*)(void *, char *), "hiprtcGetCode")(program, code);
    FILE *file = fopen(stem, "w");
    if (!file || fwrite(code, 1, size, file) != size || fclose(file) || rename(stem, whole)) {
        perror(whole);
        abort();
    }
    free(code);
    free(whole);
}

EXPORT void *run_passes(void *result, void *passes, void *module, void *analyses) asm(RUN_PASSES);

void *run_passes(void *result, void *passes, void *module, void *analyses) {
    if (awaited && dlsym(RTLD_NEXT, "LLVMWriteBitcodeToFile"))
        write_bitcode(module);
    awaited = false;
    return NEXT(typeof(&run_passes), RUN_PASSES)(result, passes, module, analyses);
}

bool ir_can_be_kept(void) {
    return getenv("ROCSMITH_IR") && access(getenv("ROCSMITH_IR"), F_OK) == 0;
}

void ir_begin(void) { awaited = getenv("ROCSMITH_IR"); }

void ir_end(void *program, bool compiled) {
    if (stem && compiled)
        write_code(program);
    free(stem);
    stem = NULL;
    awaited = false;
}
