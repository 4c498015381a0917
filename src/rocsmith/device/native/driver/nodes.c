// /dev/kfd and the render nodes. Each is a memfd, so mmap works with no help. Its size says which
// node it is, through any dup, fork or exec.
#include "driver.h"

#include <drm/drm.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const uint64_t FIRST_SIZE = 1ull << 62;
enum { DRM_MAJOR = 226, KFD_MAJOR = 511 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int files[KFD_NODE + 1], memory_files[MOST_CARDS];
static pid_t opener, owner; // The processes that have opened /dev/kfd, and acquired a card.

int memory_file(unsigned card) { return memory_files[card]; }

bool is_device_open(void) { return LOAD(&opener); }

int node_named(const char *path) {
    static const char RENDER[] = "/dev/dri/renderD";
    if (!path || strncmp(path, "/dev/", strlen("/dev/")) != 0 || !settings()->is_virtual)
        return NO_NODE;
    if (strncmp(path, RENDER, strlen(RENDER)) != 0)
        return strcmp(path, "/dev/kfd") == 0 ? KFD_NODE : NO_NODE;
    const uint64_t card = parse_number(path + strlen(RENDER), &path) - FIRST_RENDER_NODE;
    return !*path && card < settings()->card_count ? (int)card : NO_NODE;
}

static int node_with(const struct stat *status) {
    const uint64_t node = status->st_size - FIRST_SIZE;
    return node <= KFD_NODE && S_ISREG(status->st_mode) && !status->st_nlink ? (int)node : NO_NODE;
}

// libdrm tells cards apart by their device numbers.
void present_as_device(struct stat *status, const char *path) {
    const int node = path ? node_named(path) : node_with(status);
    if (node == NO_NODE)
        return;
    status->st_mode = S_IFCHR | 0666;
    status->st_rdev =
        node == KFD_NODE ? makedev(KFD_MAJOR, 0) : makedev(DRM_MAJOR, FIRST_RENDER_NODE + node);
    status->st_size = 0;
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

static bool is_after_fork(void) { return LOAD(&owner) && owner != getpid(); }

static void record_opening(void) {
    if (is_after_fork())
        unmodelled("the use of the GPU in a process that was forked after its parent opened it");
    if (__atomic_exchange_n(&opener, getpid(), __ATOMIC_ACQ_REL) == getpid())
        return;
    Event event = event_begin("opened");
    event_end(&event);
    record_variables();
    record_libraries();
}

static int node_of(int descriptor) {
    struct stat status;
    return fstatat(descriptor, "", &status, AT_EMPTY_PATH) ? NO_NODE : node_with(&status);
}

int open_node(int node) {
    if (node == KFD_NODE)
        record_opening();
    LOCK(lock);
    // A child may have closed the descriptors that it was forked with.
    if (!files[node] || node_of(files[node]) != node) {
        files[node] = memfd_create("virtual-gpu", MFD_CLOEXEC);
        if (files[node] < 0 || ftruncate(files[node], FIRST_SIZE + node))
            cannot_write("the virtual GPU's device files");
    }
    return fcntl(files[node], F_DUPFD_CLOEXEC, 3);
}

int acquire_card(unsigned card, int render_node) {
    if (!is_card(card) || node_of(render_node) == NO_NODE)
        return EINVAL;
    STORE(&owner, getpid());
    if (!memory_files[card])
        memory_files[card] = fcntl(render_node, F_DUPFD_CLOEXEC, 3);
    return 0;
}

static int answer(int node, unsigned number, void *argument) {
    if (node != KFD_NODE)
        return drm_ioctl(node, number, argument);
    // The real driver too refuses a descriptor that came through fork.
    return is_after_fork() ? EBADF : kfd_ioctl(number, argument);
}

EXPORT int ioctl(int descriptor, unsigned long request, void *argument) {
    const unsigned type = _IOC_TYPE(request);
    const int node =
        type == AMDKFD_IOCTL_BASE || type == DRM_IOCTL_BASE ? node_of(descriptor) : NO_NODE;
    if (node == NO_NODE || (node == KFD_NODE) != (type == AMDKFD_IOCTL_BASE))
        return syscall(SYS_ioctl, descriptor, request, argument);
    const int error = answer(node, _IOC_NR(request), argument);
    if (error)
        errno = error;
    return error ? -1 : 0;
}
