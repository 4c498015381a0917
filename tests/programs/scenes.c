// Opens scenes.hip as Python opens a module: with RTLD_LOCAL, so its HIP runtime is not global.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
    void *module = dlopen("libscenes.so", RTLD_NOW | RTLD_LOCAL);
    if (!module)
        return puts(dlerror()), 1;
    return ((int (*)(char **))dlsym(module, "play"))(arguments);
}
