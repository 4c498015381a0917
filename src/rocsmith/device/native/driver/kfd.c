// The ioctls of /dev/kfd.
#include "driver.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

static enum { AS_IT_STARTS, ON, OFF } xnack;

static bool has_xnack(void) {
    return xnack == AS_IT_STARTS ? settings()->starts_with_xnack : xnack == ON;
}

// The kernel refuses to read a page that is not mapped, or is only reserved.
bool reachable_by_xnack(const void *address) {
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return has_xnack() && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

// A process has one mode for all cards. A negative value only asks for it.
static int set_xnack(struct kfd_ioctl_set_xnack_mode_args *request) {
    for (unsigned card = 0; is_card(card); ++card)
        if (request->xnack_enabled > 0 && !card_at(card)->allows_xnack)
            return EPERM;
    if (request->xnack_enabled >= 0)
        xnack = request->xnack_enabled ? ON : OFF;
    request->xnack_enabled = has_xnack();
    Event event = event_begin("xnack");
    event_number(&event, "is_on", has_xnack());
    event_end(&event);
    return 0;
}

static void describe_apertures(struct kfd_ioctl_get_process_apertures_new_args *request) {
    const uint64_t lds = LDS_APERTURE, scratch = STACK_APERTURE;
    struct kfd_process_device_apertures *all = (void *)request->kfd_process_device_apertures_ptr;
    request->num_of_nodes = MIN(request->num_of_nodes ?: UINT32_MAX, settings()->card_count);
    for (unsigned card = 0; all && card < request->num_of_nodes; ++card)
        all[card] = (struct kfd_process_device_apertures){.lds_base = lds,
                                                          .lds_limit = lds + UINT32_MAX,
                                                          .scratch_base = scratch,
                                                          .scratch_limit = scratch + UINT32_MAX,
                                                          .gpuvm_base = 1 << 16,
                                                          .gpuvm_limit = (1ull << 47) - 1,
                                                          .gpu_id = FIRST_GPU_ID + card};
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

// Mapping and unmapping have the same request.
static int change_mapping(struct kfd_ioctl_map_memory_to_gpu_args *request,
                          typeof(&map_buffer) change) {
    const uint32_t *ids = (const void *)request->device_ids_array_ptr;
    uint32_t cards = 0;
    for (uint32_t i = 0; i < request->n_devices; ++i) {
        if (!is_card(ids[i] - FIRST_GPU_ID))
            return EINVAL;
        cards |= 1 << (ids[i] - FIRST_GPU_ID);
    }
    request->n_success = request->n_devices;
    return change(request->handle, cards);
}

static int tell_free_memory(struct kfd_ioctl_get_available_memory_args *request) {
    if (!is_card(request->gpu_id - FIRST_GPU_ID))
        return EINVAL;
    request->available = free_memory(request->gpu_id - FIRST_GPU_ID);
    return 0;
}

static int memory_ioctl(unsigned number, void *argument) {
    const struct kfd_ioctl_acquire_vm_args *acquired = argument;
    struct kfd_ioctl_export_dmabuf_args *exported = argument;
    switch (number) {
    case REQUEST(AMDKFD_IOC_ACQUIRE_VM):
        return acquire_card(acquired->gpu_id - FIRST_GPU_ID, acquired->drm_fd);
    case REQUEST(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
        return allocate_buffer(argument);
    case REQUEST(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
        return free_buffer(((struct kfd_ioctl_free_memory_of_gpu_args *)argument)->handle);
    case REQUEST(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
        return change_mapping(argument, map_buffer);
    case REQUEST(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
        return change_mapping(argument, unmap_buffer);
    case REQUEST(AMDKFD_IOC_EXPORT_DMABUF):
        return export_buffer(exported->handle, &exported->dmabuf_fd);
    case REQUEST(AMDKFD_IOC_AVAILABLE_MEMORY):
        return tell_free_memory(argument);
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
