// Each process has two files in TOP/trace: NAME.events, and NAME.counts with each kernel's
// Counts.
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { COUNTS_IN_A_BLOCK = 512, MOST_KERNELS = 1 << 22, UNMODELLED_STATUS = 70 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char stem[64];
static Counts *count_blocks[MOST_KERNELS / COUNTS_IN_A_BLOCK];
static Table libraries;
static bool has_launched;
static uint64_t last_place; // A hash of the last event that said which test was running.

static void start_afresh(void) {
    pthread_mutex_init(&lock, NULL);
    stem[0] = '\0';
    last_place = 0;
    libraries = (Table){0};
    if (has_launched)
        memset(count_blocks, 0, sizeof count_blocks);
}

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

void cannot_write(const char *path) {
    fprintf(stderr, "rocsmith: cannot write %s: %s\n", path, strerror(errno));
    abort();
}

// The file is opened for each use, because a program may close descriptors that are not its own.
// The result is -1 where there is no trace, as in a reproduction.
static int open_own(const char *ending, int flags) {
    if (!stem[0]) {
        struct timespec now; // exec keeps the process id.
        clock_gettime(CLOCK_MONOTONIC, &now);
        snprintf(stem, sizeof stem, TOP "/trace/%012ld%09ld-%d", now.tv_sec, now.tv_nsec, getpid());
    }
    char path[sizeof stem + 8];
    snprintf(path, sizeof path, "%s.%s", stem, ending);
    const int file = syscall(SYS_openat, AT_FDCWD, path, flags | O_CREAT | O_CLOEXEC, 0644);
    if (file < 0 && errno != ENOENT)
        cannot_write(path);
    if (file >= 0)
        syscall(SYS_fchmod, file, 0644); // Whatever the program's umask is.
    return file;
}

static bool append_place(int file) {
    char line[PLACE_LINE];
    const uint64_t offset = place_in_journal();
    const int length = offset ? describe_place(offset, line) : 0;
    const uint64_t place = hashed(0, line, length), before = last_place;
    last_place = place;
    return place == before || write(file, line, length) == length;
}

void rocsmith_append(const char *line, size_t length) {
    const int error = errno;
    LOCK(lock);
    const int file = open_own("events", O_WRONLY | O_APPEND);
    if (file >= 0 &&
        (!append_place(file) || write(file, line, length) != (ssize_t)length || close(file)))
        cannot_write(stem);
    errno = error;
}

static Counts *map_counts(size_t block) {
    const size_t size = COUNTS_IN_A_BLOCK * sizeof(Counts);
    const int file = open_own("counts", O_RDWR);
    if (file < 0)
        return allocated(calloc(1, size));
    if ((errno = posix_fallocate(file, block * size, size)))
        cannot_write(stem);
    Counts *counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, block * size);
    if (counts == MAP_FAILED || close(file))
        cannot_write(stem);
    return counts;
}

Counts *counts_of(uint32_t kernel_number) {
    if (kernel_number >= MOST_KERNELS)
        unmodelled("more than %d kernels in one process", MOST_KERNELS);
    LOCK(lock);
    has_launched = true;
    Counts **block = &count_blocks[kernel_number / COUNTS_IN_A_BLOCK];
    *block = *block ?: map_counts(kernel_number / COUNTS_IN_A_BLOCK);
    return &(*block)[kernel_number % COUNTS_IN_A_BLOCK];
}

void count_launch(uint32_t kernel_number) {
    __atomic_fetch_add(&counts_of(kernel_number)->launches, 1, __ATOMIC_RELAXED);
}

static char *real_path(const char *name) {
    return realpath(*name ? name : "/proc/self/exe", NULL) ?: allocated(strdup(name));
}

char *file_at(const void *address) {
    Dl_info info;
    struct link_map *owner;
    const bool known = dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP);
    return real_path(known ? owner->l_name : "");
}

static int record_library(struct dl_phdr_info *library, size_t size, void *unused) {
    const char *name = library->dlpi_name;
    if (table_put(&libraries, hashed(0, name, strlen(name)), &libraries))
        return 0;
    char *path = real_path(name);
    note_use(AT_FDCWD, path);
    Event event = event_begin("library");
    event_text(&event, "path", path);
    event_end(&event);
    free(path);
    return 0;
}

void record_libraries(void) { dl_iterate_phdr(record_library, NULL); }

bool is_hip_runtime(const char *path) { return strstr(path, "libamdhip64") != NULL; }

static int is_runtime(struct dl_phdr_info *library, size_t size, void *unused) {
    return is_hip_runtime(library->dlpi_name);
}

// A shell script starts many processes that have nothing to do with the GPU.
__attribute__((destructor)) static void record_last_libraries(void) {
    if (dl_iterate_phdr(is_runtime, NULL))
        record_libraries();
}

void unmodelled(const char *format, ...) {
    char what[512];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    Event event = event_begin("unmodelled");
    event_text(&event, "what", what);
    event_end(&event);
    fprintf(stderr, "rocsmith: the virtual GPU does not model %s\n", what);
    _exit(UNMODELLED_STATUS);
}
