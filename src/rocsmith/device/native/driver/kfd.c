// The ioctls of /dev/kfd.
#include "driver.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

static bool xnack;

// The kernel refuses to read a page that is not mapped, or is only reserved.
bool reachable_by_xnack(const void *address) {
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return xnack && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

static int set_xnack(struct kfd_ioctl_set_xnack_mode_args *request) {
    const unsigned generation = settings()->version / 100; // 901 for gfx9.1, 1001 for gfx10.1
    if (request->xnack_enabled > 0 && (generation < 900 || generation > 1001))
        return EPERM;
    if (request->xnack_enabled >= 0)
        xnack = request->xnack_enabled;
    request->xnack_enabled = xnack;
    return 0;
}

static void describe_apertures(struct kfd_ioctl_get_process_apertures_new_args *request) {
    const uint64_t lds = LDS_APERTURE, scratch = STACK_APERTURE;
    if (request->num_of_nodes)
        *(struct kfd_process_device_apertures *)request->kfd_process_device_apertures_ptr =
            (struct kfd_process_device_apertures){.lds_base = lds,
                                                  .lds_limit = lds + UINT32_MAX,
                                                  .scratch_base = scratch,
                                                  .scratch_limit = scratch + UINT32_MAX,
                                                  .gpuvm_base = 1 << 16,
                                                  .gpuvm_limit = (1ull << 47) - 1,
                                                  .gpu_id = GPU_ID};
    request->num_of_nodes = 1;
}

// The clocks are in an exact ratio, so that two equal kernels get equal times.
static void read_clocks(struct kfd_ioctl_get_clock_counters_args *request) {
    request->gpu_clock_counter = nanoseconds() / 10;
    request->cpu_clock_counter = request->system_clock_counter = 10 * request->gpu_clock_counter;
    request->system_clock_freq = 1000000000;
}

// On gfx8 the runtime's image library wants full tables, and asserts that mode 8 is linear.
static void describe_tiling(struct kfd_ioctl_get_tile_config_args *request) {
    enum { LINEAR_MODE = 8, LINEAR_ALIGNED = 1 << 2 };
    if (request->num_tile_configs > LINEAR_MODE)
        ((uint32_t *)request->tile_config_ptr)[LINEAR_MODE] = LINEAR_ALIGNED;
    request->num_tile_configs = 32;
    request->num_macro_tile_configs = 16;
}

// Shared virtual memory is how pinned and managed pages keep their address. Advice is not kept.
static void share_pages(struct kfd_ioctl_svm_args *request) {
    if (request->op == KFD_IOCTL_SVM_OP_SET_ATTR)
        return add_range((Range){(char *)request->start_addr, request->size, HOST_PAGES});
    for (uint32_t i = 0; i < request->nattr; ++i)
        if (request->attrs[i].type != KFD_IOCTL_SVM_ATTR_ACCESS)
            request->attrs[i].value = 0;
}

static int memory_ioctl(unsigned number, void *argument) {
    struct kfd_ioctl_map_memory_to_gpu_args *mapping = argument;
    struct kfd_ioctl_export_dmabuf_args *exported = argument;
    switch (number) {
    case REQUEST(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
        return allocate_buffer(argument);
    case REQUEST(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
        return free_buffer(((struct kfd_ioctl_free_memory_of_gpu_args *)argument)->handle);
    case REQUEST(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
        mapping->n_success = mapping->n_devices;
        return map_buffer(mapping->handle);
    case REQUEST(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
        mapping->n_success = mapping->n_devices;
        return 0;
    case REQUEST(AMDKFD_IOC_EXPORT_DMABUF):
        return export_buffer(exported->handle, &exported->dmabuf_fd);
    case REQUEST(AMDKFD_IOC_AVAILABLE_MEMORY):
        ((struct kfd_ioctl_get_available_memory_args *)argument)->available = free_memory();
        return 0;
    case REQUEST(AMDKFD_IOC_SVM):
        return share_pages(argument), 0;
    default:
        unmodelled("the ioctl %#x of /dev/kfd", number);
    }
}

int kfd_ioctl(unsigned number, void *argument) {
    const uint32_t *id = argument; // A request about one event or queue starts with its id.
    switch (number) {
    case REQUEST(AMDKFD_IOC_GET_VERSION):
        *(struct kfd_ioctl_get_version_args *)argument = (struct kfd_ioctl_get_version_args){1, 17};
        return 0;
    case REQUEST(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
        return describe_apertures(argument), 0;
    case REQUEST(AMDKFD_IOC_GET_CLOCK_COUNTERS):
        return read_clocks(argument), 0;
    case REQUEST(AMDKFD_IOC_GET_TILE_CONFIG):
        return describe_tiling(argument), 0;
    case REQUEST(AMDKFD_IOC_SET_XNACK_MODE):
        return set_xnack(argument);
    case REQUEST(AMDKFD_IOC_CREATE_EVENT):
        return create_event(argument);
    case REQUEST(AMDKFD_IOC_DESTROY_EVENT):
        return destroy_event(*id), 0;
    case REQUEST(AMDKFD_IOC_SET_EVENT):
        return set_event(*id), 0;
    case REQUEST(AMDKFD_IOC_RESET_EVENT):
        return reset_event(*id), 0;
    case REQUEST(AMDKFD_IOC_WAIT_EVENTS):
        return wait_for_events(argument), 0;
    case REQUEST(AMDKFD_IOC_CREATE_QUEUE):
        return create_queue(argument);
    case REQUEST(AMDKFD_IOC_DESTROY_QUEUE):
        return destroy_queue(*id), 0;
    // These configure hardware that runs waves, and there is none.
    case REQUEST(AMDKFD_IOC_ACQUIRE_VM):
    case REQUEST(AMDKFD_IOC_ALLOC_QUEUE_GWS):
    case REQUEST(AMDKFD_IOC_RUNTIME_ENABLE):
    case REQUEST(AMDKFD_IOC_SET_CU_MASK):
    case REQUEST(AMDKFD_IOC_SET_MEMORY_POLICY):
    case REQUEST(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case REQUEST(AMDKFD_IOC_SET_TRAP_HANDLER):
    case REQUEST(AMDKFD_IOC_UPDATE_QUEUE):
        return 0;
    default:
        return memory_ioctl(number, argument);
    }
}
