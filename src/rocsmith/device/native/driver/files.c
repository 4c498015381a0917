// The functions through which the runtime reaches the kernel driver. Both device files are memfds,
// so mmap works with no help.
#include "driver.h"

#include <dirent.h>
#include <drm/drm.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    const char *path;
    uint64_t size;
    int (*answer)(unsigned, void *);
    int descriptor;
    struct stat status;
} DeviceFile;

static DeviceFile kfd = {"/dev/kfd", KFD_FILE_SIZE, kfd_ioctl},
                  render = {"/dev/dri/renderD128", 1ull << 62, drm_ioctl};
static pid_t owner;

int memory_file(void) { return render.descriptor; }

bool is_device_open(void) { return LOAD(&owner); }

static void create(DeviceFile *file) {
    file->descriptor = memfd_create(file->path, MFD_CLOEXEC);
    if (file->descriptor < 0 || ftruncate(file->descriptor, file->size) ||
        fstat(file->descriptor, &file->status))
        cannot_write(file->path);
}

// The self-test needs these to start the runtime as this process did.
static void record_variables(void) {
    for (char **entry = environ; entry && *entry; ++entry)
        if (strncmp(*entry, "HSA_", strlen("HSA_")) == 0) {
            Event event = event_begin("variable");
            event_text(&event, "entry", *entry);
            event_end(&event);
        }
}

static void start(void) {
    owner = getpid();
    create(&kfd);
    create(&render);
    Event event = event_begin("opened");
    event_end(&event);
    record_variables();
    record_libraries();
}

static int open_device(const DeviceFile *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (owner != getpid())
        unmodelled("the use of the GPU in a process that was forked after its parent opened it");
    return fcntl(file->descriptor, F_DUPFD_CLOEXEC, 3);
}

// A container cannot have files added to its /sys, so the driver's are read from another place.
static const char *redirected(const char *path, char moved[PATH_MAX]) {
    static const char *const OURS[] = {"/sys/devices/virtual/kfd", "/sys/class/kfd",
                                       "/sys/module/amdgpu"};
    for (size_t i = 0; path && settings()->is_virtual && i < sizeof OURS / sizeof *OURS; ++i)
        if (strncmp(path, OURS[i], strlen(OURS[i])) == 0 &&
            snprintf(moved, PATH_MAX, TOP "/device%s", path) < PATH_MAX)
            return moved;
    return path;
}

static const DeviceFile *device_named(const char *path) {
    if (!path || !settings()->is_virtual)
        return NULL;
    return strcmp(path, kfd.path) == 0 ? &kfd : strcmp(path, render.path) == 0 ? &render : NULL;
}

static int open_file(const char *path, int flags, mode_t mode) {
    char moved[PATH_MAX];
    if (path && strcmp(path, kfd.path) == 0)
        watch_hip_calls();
    const DeviceFile *device = device_named(path);
    if (device)
        return open_device(device);
    const int file = openat(AT_FDCWD, redirected(path, moved), flags, mode);
    if (file >= 0)
        note_use(file, "");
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
    return file;
}

EXPORT FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }

EXPORT DIR *opendir(const char *path) {
    char moved[PATH_MAX];
    return NEXT(opendir)(redirected(path, moved));
}

// libdrm duplicates its descriptor, so recognise the device by its inode.
static bool is_open_as(const DeviceFile *file, int descriptor) {
    struct stat status;
    return file->status.st_ino && fstat(descriptor, &status) == 0 &&
           status.st_ino == file->status.st_ino && status.st_dev == file->status.st_dev;
}

EXPORT int ioctl(int descriptor, unsigned long request, void *argument) {
    const DeviceFile *file = _IOC_TYPE(request) == AMDKFD_IOCTL_BASE ? &kfd
                             : _IOC_TYPE(request) == DRM_IOCTL_BASE  ? &render
                                                                     : NULL;
    if (!file || !is_open_as(file, descriptor))
        return syscall(SYS_ioctl, descriptor, request, argument);
    // The real driver too refuses a descriptor that came through fork.
    const int error = owner == getpid() ? file->answer(_IOC_NR(request), argument) : EBADF;
    if (error)
        errno = error;
    return error ? -1 : 0;
}
