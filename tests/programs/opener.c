// Opens each library that is named. For a word with no slash, prints the file that the last one
// takes that symbol from.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words) {
    void *library = NULL;
    for (int i = 1; i < count; ++i) {
        Dl_info found;
        if (strchr(words[i], '/'))
            library = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
        else if (dladdr(dlsym(library, words[i]), &found))
            puts(basename(found.dli_fname));
        if (!library)
            return puts(dlerror()) >= 0;
    }
}
