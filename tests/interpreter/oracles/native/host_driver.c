// Runs a list of launches on the host. Each work-item is a coroutine, and a barrier yields.
// The outputs are followed by as many words again, which are 1 where a result is unspecified.

#include "launches.h"

#include <dlfcn.h>
#include <fenv.h>
#include <stdint.h>
#include <ucontext.h>

enum { LARGEST_GROUP = 128, STACK_BYTES = 256 << 10 };

static void (*kernel)(const void *inputs, void *outputs, void *work);
static void *inputs, *outputs, *work;
static size_t output_words;
static unsigned group, item, running;
static ucontext_t scheduler, items[LARGEST_GROUP];
static char stacks[LARGEST_GROUP][STACK_BYTES];

unsigned local_id(void) { return item; }
unsigned group_id(void) { return group; }
void barrier(void) { swapcontext(&items[item], &scheduler); }
void leave_unspecified(uint64_t *slot) { slot[output_words] = 1; }

void set_rounding(int mode) {
    static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    fesetround(modes[mode]);
}

static void run_item(void) {
    kernel(inputs, outputs, work);
    running--;
}

static void run_group(unsigned size) {
    for (item = 0; item < size; item++) {
        getcontext(&items[item]);
        items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = STACK_BYTES};
        items[item].uc_link = &scheduler;
        makecontext(&items[item], run_item, 0);
    }
    for (running = size; running;) {
        for (item = 0; item < size; item++)
            swapcontext(&scheduler, &items[item]);
        require(running == 0 || running == size, "every work-item reaching each barrier");
    }
}

int main(int count, char **arguments) {
    FILE *list = count == 2 ? fopen(arguments[1], "r") : NULL;
    require(list != NULL, "opening the list of launches");
    struct launch launch;
    while (next_launch(list, &launch)) {
        void *library = dlopen(launch.code, RTLD_NOW);
        require(library != NULL, dlerror());
        kernel = dlsym(library, launch.kernel);
        inputs = read_inputs(&launch);
        outputs = calloc(launch.output_bytes, 2);
        work = calloc(work_bytes(&launch), 1);
        output_words = launch.output_bytes / sizeof(uint64_t);
        for (group = 0; group < launch.groups; group++)
            run_group(launch.group_size);
        write_outputs(&launch, outputs, 2 * launch.output_bytes);
        free(inputs);
        free(outputs);
        free(work);
    }
}
