// HIP handles a finished command in a thread of its own, and does not stop that thread before it
// destroys its state at exit. On a busy machine, about one exit in a hundred then corrupts the
// heap.
#include "driver.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE = 1000000000, NAP = 200 }; // nanoseconds, microseconds

static int threads_awake(void) {
    glob_t found = {0};
    int awake = 0;
    glob("/proc/self/task/*/stat", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        char line[128] = "";
        FILE *file = fopen(found.gl_pathv[i], "re");
        const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        awake += name_end && (name_end[2] == 'R' || name_end[2] == 'D');
        if (file)
            fclose(file);
    }
    globfree(&found);
    return awake;
}

void let_threads_settle(void) {
    for (const uint64_t start = nanoseconds(); nanoseconds() - start < PATIENCE; usleep(NAP))
        if (threads_awake() <= 1)
            return;
}
