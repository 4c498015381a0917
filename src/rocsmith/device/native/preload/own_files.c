// Noticing that a process uses a file of the subject, and not only those of its base. A file is
// known by its inode number and size, which it keeps under every name and mount.
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    uint64_t inode, size;
} File;

static const File *files; // Sorted.
static size_t count;

static void load(void) {
    struct stat status;
    const int list = syscall(SYS_openat, AT_FDCWD, TOP "/device/own-files", O_RDONLY | O_CLOEXEC);
    if (list < 0)
        return;
    if (fstat(list, &status) == 0 &&
        (files = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, list, 0)) != MAP_FAILED)
        count = status.st_size / sizeof *files;
    close(list);
}

static int compare(const void *one, const void *other) {
    const File *a = one, *b = other;
    return (a->inode > b->inode) - (a->inode < b->inode)
               ?: (a->size > b->size) - (a->size < b->size);
}

void note_use(int folder, const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int error = errno;
    pthread_once(&once, load);
    struct stat status;
    const size_t watched = LOAD(&count);
    if (watched && fstatat(folder, path, &status, AT_EMPTY_PATH) == 0 &&
        bsearch(&(File){status.st_ino, status.st_size}, files, watched, sizeof *files, compare)) {
        STORE(&count, 0);
        // An allocator may be opening its own files, so this takes no memory.
        static const char EVENT[] = "{\"event\":\"used-subject\"}\n";
        rocsmith_append(EVENT, sizeof EVENT - 1);
    }
    errno = error;
}
