// The functions of libc through which a program reaches the driver's files.
#include "driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_drivers(const char *path) {
    static const char *const OURS[] = {"/sys/devices/virtual/kfd", "/sys/class/kfd",
                                       "/sys/module/amdgpu"};
    for (size_t i = 0; path && i < sizeof OURS / sizeof *OURS; ++i)
        if (strncmp(path, OURS[i], strlen(OURS[i])) == 0)
            return settings()->is_virtual;
    return false;
}

// A container cannot have files added to its /sys, so the driver's are read from another place.
static const char *redirected(const char *path, char moved[PATH_MAX]) {
    if (is_drivers(path) && snprintf(moved, PATH_MAX, TOP "/device%s", path) < PATH_MAX)
        return moved;
    return path;
}

// A runtime may want a file of the driver that is not modelled. Readers count the nodes by
// asking for one too many.
static void note_absence(const char *path) {
    char folder[PATH_MAX];
    if (errno != ENOENT || !is_drivers(path) || !strstr(path, "/kfd/topology/") ||
        redirected(path, folder) != folder)
        return;
    *strrchr(folder, '/') = '\0';
    if (access(folder, F_OK) == 0) {
        Event event = event_begin("file-missing");
        event_text(&event, "path", path);
        event_end(&event);
    }
    errno = ENOENT;
}

static int open_file(const char *path, int flags, mode_t mode) {
    char moved[PATH_MAX];
    if (path && strcmp(path, "/dev/kfd") == 0)
        watch_hip_calls();
    const int node = node_named(path);
    if (node != NO_NODE)
        return open_node(node);
    const int file = openat(AT_FDCWD, redirected(path, moved), flags, mode);
    if (file >= 0)
        note_use(file, "");
    else
        note_absence(path);
    return file;
}

EXPORT int open(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = creates ? va_arg(more, mode_t) : 0;
    va_end(more);
    return open_file(path, flags, mode);
}

// With _FORTIFY_SOURCE, a call that gives no mode comes here.
EXPORT int __open_2(const char *path, int flags) { return open_file(path, flags, 0); }
EXPORT int __open64_2(const char *path, int flags) { return open_file(path, flags, 0); }
EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT FILE *fopen(const char *path, const char *mode) {
    char moved[PATH_MAX], journal[JOURNAL_PATH];
    FILE *file = NEXT(fopen)(redirected(file_for_tests(path, mode, journal), moved), mode);
    if (file)
        note_use(fileno(file), "");
    else
        note_absence(path);
    return file;
}

EXPORT FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }

EXPORT DIR *opendir(const char *path) {
    char moved[PATH_MAX];
    return NEXT(opendir)(redirected(path, moved));
}

static int status_of_path(const char *path, struct stat *status) {
    char moved[PATH_MAX];
    const int result = fstatat(AT_FDCWD, redirected(path, moved), status, 0);
    if (result == 0)
        present_as_device(status, path);
    return result;
}

static int status_of_descriptor(int descriptor, struct stat *status) {
    const int result = syscall(SYS_fstat, descriptor, status);
    if (result == 0)
        present_as_device(status, NULL);
    return result;
}

EXPORT int stat(const char *path, struct stat *status) { return status_of_path(path, status); }
EXPORT int stat64(const char *path, struct stat64 *status) {
    return status_of_path(path, (void *)status);
}
EXPORT int fstat(int file, struct stat *status) { return status_of_descriptor(file, status); }
EXPORT int fstat64(int file, struct stat64 *status) {
    return status_of_descriptor(file, (void *)status);
}

// A program that was built before glibc 2.33 calls these.
EXPORT int __xstat(int version, const char *path, struct stat *status) {
    return status_of_path(path, status);
}
EXPORT int __fxstat(int version, int file, struct stat *status) {
    return status_of_descriptor(file, status);
}
EXPORT int __xstat64(int, const char *, struct stat *) __attribute__((alias("__xstat")));
EXPORT int __fxstat64(int, int, struct stat *) __attribute__((alias("__fxstat")));
