// Makes the calls that AMD's runtime has added since ROCm 7.2, straight to the driver.
#define _GNU_SOURCE
#include <drm/amdgpu_drm.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(fact) ((fact) || (printf("Failed: %s\n", #fact), exit(1), 0))
#define NODES "/sys/devices/virtual/kfd/kfd/topology/nodes/"

enum { PAGE = 4096 };
static int kfd, render;
static uint32_t gpu_id;

static void open_card(void) {
    FILE *id = fopen(NODES "1/gpu_id", "r");
    REQUIRE(id && fscanf(id, "%u", &gpu_id) == 1);
    REQUIRE((kfd = open("/dev/kfd", O_RDWR)) >= 0);
    REQUIRE((render = open("/dev/dri/renderD128", O_RDWR)) >= 0);
    REQUIRE(
        !ioctl(kfd, AMDKFD_IOC_ACQUIRE_VM, &(struct kfd_ioctl_acquire_vm_args){render, gpu_id}));
}

// libhsakmt makes a sync object at its start, and waits on it after each change of a mapping.
static void map_with_timeline(void) {
    struct drm_syncobj_create sync = {0};
    REQUIRE(!ioctl(render, DRM_IOCTL_SYNCOBJ_CREATE, &sync) && sync.handle);
    struct kfd_ioctl_alloc_memory_of_gpu_args buffer = {
        .size = PAGE, .gpu_id = gpu_id, .flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM};
    REQUIRE(!ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &buffer));
    struct kfd_ioctl_export_dmabuf_args exported = {buffer.handle};
    REQUIRE(!ioctl(kfd, AMDKFD_IOC_EXPORT_DMABUF, &exported));
    struct drm_prime_handle prime = {.fd = exported.dmabuf_fd};
    REQUIRE(!ioctl(render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime) && !close(prime.fd));
    REQUIRE(!ioctl(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
    REQUIRE(!ioctl(render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));

    char *place = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t point = 1;
    // The request has grown by a point on the timeline, the sync object, and input fences.
    uint64_t mapping[8] = {prime.handle, AMDGPU_VA_OP_MAP, (uintptr_t)place, 0, PAGE,
                           point,        sync.handle};
    REQUIRE(!ioctl(render, DRM_IOWR(DRM_COMMAND_BASE + DRM_AMDGPU_GEM_VA, mapping), mapping));
    struct drm_syncobj_timeline_wait wait = {(uintptr_t)&sync.handle, (uintptr_t)&point, INT64_MAX,
                                             1, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT};
    REQUIRE(!ioctl(render, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &wait));
    place[0] = 1;

    struct drm_amdgpu_gem_metadata cleared = {prime.handle, AMDGPU_GEM_METADATA_OP_SET_METADATA};
    REQUIRE(!ioctl(render, DRM_IOCTL_AMDGPU_GEM_METADATA, &cleared));
    REQUIRE(!ioctl(render, DRM_IOCTL_SYNCOBJ_DESTROY, &(struct drm_syncobj_destroy){sync.handle}));
}

#define HALVES(pointer) (uintptr_t)(pointer), (uintptr_t)(pointer) >> 32

// A batch of copies may have a broadcast to two places, and a swap.
static void copy_in_a_batch(void) {
    static char one[64] = "one", two[64], three[64], other[64] = "other";
    static volatile uint64_t read, written;
    static uint32_t ring[PAGE];
    const uint32_t packets[] = {1 | 1 << 27, 63, 0, HALVES(one), HALVES(two),  HALVES(three),
                                1 | 9 << 8,  63, 0, HALVES(one), HALVES(other)};
    struct kfd_ioctl_create_queue_args queue = {
        (uintptr_t)ring,          (uintptr_t)&written, (uintptr_t)&read,
        .ring_size = sizeof ring, .gpu_id = gpu_id,    .queue_type = KFD_IOC_QUEUE_TYPE_SDMA};
    REQUIRE(!ioctl(kfd, AMDKFD_IOC_CREATE_QUEUE, &queue));
    memcpy(ring, packets, sizeof packets);
    __atomic_store_n(&written, sizeof packets, __ATOMIC_RELEASE);
    while (__atomic_load_n(&read, __ATOMIC_ACQUIRE) < written)
        usleep(100);
    REQUIRE(!strcmp(two, "one") && !strcmp(three, "one"));
    REQUIRE(!strcmp(one, "other") && !strcmp(other, "one"));
}

// vLLM asks the SMI about the cards, and then forks its workers.
static void fork_after_a_query(void) {
    int status;
    const int queried = open("/dev/dri/renderD128", O_RDWR);
    REQUIRE(!ioctl(queried, DRM_IOCTL_VERSION, &(struct drm_version){0}));
    if (!fork())
        open_card(), map_with_timeline(), exit(0);
    REQUIRE(wait(&status) > 0 && status == 0);
}

// The libdrm in AMD's builds is compiled against an older glibc.
int __fxstat64(int version, int file, struct stat *status);
__asm__(".symver __fxstat64, __fxstat64@GLIBC_2.2.5");

int main(int count, char **words) {
    struct stat status;
    if (!strcmp(words[1], "fork"))
        return fork_after_a_query(), 0;
    open_card();
    if (!strcmp(words[1], "timeline"))
        map_with_timeline();
    else if (!strcmp(words[1], "batch"))
        copy_in_a_batch();
    else if (!strcmp(words[1], "old-glibc"))
        REQUIRE(!__fxstat64(1, render, &status) && S_ISCHR(status.st_mode));
    else if (!strcmp(words[1], "unknown-file"))
        REQUIRE(fopen(NODES "1/unheard_of", "r"));
    else
        REQUIRE(!ioctl(render, DRM_IO(0xfe)));
}
