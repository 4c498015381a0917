// RTLD_NEXT sees only the global scope. A Python module or a plugin is opened with RTLD_LOCAL, and
// has its HIP runtime in a scope of its own.
#include "preload.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_ours(const char *file) { return strncmp(file, TOP, strlen(TOP)) == 0; }

// A library of LD_PRELOAD comes before this one, so its definition would call ours again.
static bool is_loaded_earlier(const char *file) {
    for (struct link_map *loaded = _r_debug.r_map; loaded && !is_ours(loaded->l_name);
         loaded = loaded->l_next)
        if (strcmp(loaded->l_name, file) == 0)
            return true;
    return false;
}

static void *among_dependencies(const char *library, const char *name) {
    void *handle = *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? dlsym(handle, name) : NULL;
    Dl_info owner;
    if (found &&
        (!dladdr(found, &owner) || is_ours(owner.dli_fname) || is_loaded_earlier(owner.dli_fname)))
        found = NULL;
    // The address is remembered, so its library must stay loaded.
    if (found)
        dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return found;
}

static void *in_local_scope(const char *name, const void *caller) {
    Dl_info info;
    void *found = dladdr(caller, &info) ? among_dependencies(info.dli_fname, name) : NULL;
    // After a tail call, or a call through ctypes, the caller is another library than the user.
    for (struct link_map *loaded = _r_debug.r_map; loaded && !found; loaded = loaded->l_next)
        found = among_dependencies(loaded->l_name, name);
    return found;
}

void *next_definition(const char *name, const void *caller, void **global) {
    static Table by_call_site;
    const uint64_t site = hashed((uintptr_t)caller, name, strlen(name));
    void *found = table_get(&by_call_site, site);
    if (found || (found = *global = dlsym(RTLD_NEXT, name)))
        return found;
    if (!(found = in_local_scope(name, caller))) {
        fprintf(stderr, "%s: symbol lookup error: undefined symbol: %s\n", file_at(caller), name);
        _exit(127);
    }
    dlerror();
    table_put(&by_call_site, site, found);
    return found;
}
