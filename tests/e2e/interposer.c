// Takes the place of FUNCTION of LIBRARY, and runs the statement FAULT before passing each call on.
// FAULT may change `word`, the integer and pointer arguments, and `x` and `y`, the first floats.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

// On x86-64 six integers are in registers, and the others on the stack.
typedef struct {
    long word[24];
} Stack;
typedef long Function(long, long, long, long, long, long, float, float, Stack);

static void *original(const char *name) {
    // RTLD_NEXT does not search a library that only a plugin links.
    return dlsym(RTLD_NEXT, name) ?: dlsym(dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD), name);
}

// Returns a copy of a kernel's source with `new`, which is no longer, written over each `old`.
static long rewritten(long source, const char *old, const char *new) {
    char *copy = strdup((char *)source);
    for (char *at = copy; (at = strstr(at, old)); at += strlen(new))
        memcpy(at, new, strlen(new));
    return (long)copy;
}

long FUNCTION(long a, long b, long c, long d, long e, long f, float x, float y, Stack stack) {
    long word[30] = {a, b, c, d, e, f};
    memcpy(word + 6, &stack, sizeof stack);
    FAULT;
    memcpy(&stack, word + 6, sizeof stack);
    Function *next = original(NAME_OF(FUNCTION));
    return next(word[0], word[1], word[2], word[3], word[4], word[5], x, y, stack);
}
