// The ioctls of the render node, which the subject's libdrm makes.
#include "driver.h"

#include <drm/amdgpu_drm.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static const uint64_t GTT_OF_A_CARD = 32ull << 30; // Also in pci.py.

// libdrm asks twice: for the lengths, and then for the texts.
static void give_text(char *buffer, __kernel_size_t *length, const char *text) {
    if (buffer)
        memcpy(buffer, text, MIN(*length, strlen(text)));
    *length = strlen(text);
}

static void describe_driver(struct drm_version *request) {
    request->version_major = 3;
    request->version_minor = 61;
    give_text(request->name, &request->name_len, "amdgpu");
    give_text(request->date, &request->date_len, "0");
    give_text(request->desc, &request->desc_len, "rocsmith's virtual GPU");
}

static struct drm_amdgpu_info_device device_of(const Card *card) {
    return (struct drm_amdgpu_info_device){
        .device_id = card->device_id,
        .pci_rev = card->revision,
        .family = card->family,
        .ids_flags = card->is_apu ? AMDGPU_IDS_FLAGS_FUSION : 0,
        .gpu_counter_freq = 100000, // kHz
        .virtual_address_offset = 1 << 21,
        .virtual_address_max = 1ull << 47,
        .virtual_address_alignment = PAGE,
    };
}

static struct drm_amdgpu_heap_info heap_of(uint64_t size, uint64_t used) {
    return (struct drm_amdgpu_heap_info){size, size, used, size};
}

// An APU's VRAM is the small part of memory that is reserved for it. Its buffers lie in the GTT.
static struct drm_amdgpu_memory_info memory_of(unsigned index) {
    const Card *card = card_at(index);
    const struct drm_amdgpu_heap_info own =
        heap_of(card->memory, card->memory - free_memory(index));
    const struct drm_amdgpu_heap_info vram = card->is_apu ? heap_of(card->reserved_memory, 0) : own;
    return (struct drm_amdgpu_memory_info){vram, vram,
                                           card->is_apu ? own : heap_of(GTT_OF_A_CARD, 0)};
}

static int answer_query(unsigned card, const struct drm_amdgpu_info *request) {
    union {
        uint32_t flag;
        uint64_t bytes;
        struct drm_amdgpu_info_device device;
        struct drm_amdgpu_memory_info memory;
        struct drm_amdgpu_info_vram_gtt sizes;
    } answer;
    memset(&answer, 0, sizeof answer);
    const struct drm_amdgpu_memory_info memory = memory_of(card);
    switch (request->query) {
    case AMDGPU_INFO_ACCEL_WORKING:
        answer.flag = 1;
        break;
    case AMDGPU_INFO_DEV_INFO:
        answer.device = device_of(card_at(card));
        break;
    case AMDGPU_INFO_MEMORY:
        answer.memory = memory;
        break;
    case AMDGPU_INFO_VRAM_GTT:
        answer.sizes.vram_size = answer.sizes.vram_cpu_accessible_size =
            memory.vram.total_heap_size;
        answer.sizes.gtt_size = memory.gtt.total_heap_size;
        break;
    case AMDGPU_INFO_VRAM_USAGE:
    case AMDGPU_INFO_VIS_VRAM_USAGE:
        answer.bytes = memory.vram.heap_usage;
        break;
    case AMDGPU_INFO_GTT_USAGE:
        answer.bytes = memory.gtt.heap_usage;
        break;
    case AMDGPU_INFO_READ_MMR_REG:
    case AMDGPU_INFO_HW_IP_COUNT:
        break;
    // The SMI libraries show "N/A" for these.
    case AMDGPU_INFO_FW_VERSION:
    case AMDGPU_INFO_SENSOR:
    case AMDGPU_INFO_VBIOS:
        return EINVAL;
    default:
        unmodelled("the query %#x of the render node", request->query);
    }
    memset((void *)request->return_pointer, 0, request->return_size);
    memcpy((void *)request->return_pointer, &answer, MIN(request->return_size, sizeof answer));
    return 0;
}

// hipMemMap and hipMemUnmap come here.
static int change_mapping(const struct drm_amdgpu_gem_va *request) {
    char *start = (char *)request->va_address;
    if (request->operation == AMDGPU_VA_OP_MAP)
        return map_buffer_at(request->handle, request->offset_in_bo, start, request->map_size);
    if (request->operation != AMDGPU_VA_OP_UNMAP)
        unmodelled("the mapping operation %u of the render node", request->operation);
    remove_ranges(start, request->map_size);
    return mprotect(start, request->map_size, PROT_NONE) ? errno : 0;
}

int drm_ioctl(unsigned card, unsigned number, void *argument) {
    static uint32_t sync_objects;
    struct drm_prime_handle *imported = argument;
    union drm_amdgpu_gem_mmap *mapped = argument;
    switch (number) {
    case REQUEST(DRM_IOCTL_VERSION):
        return describe_driver(argument), 0;
    case REQUEST(DRM_IOCTL_GET_CLIENT):
        ((struct drm_client *)argument)->auth = 1;
        return 0;
    case REQUEST(DRM_IOCTL_AMDGPU_INFO):
        return answer_query(card, argument);
    case REQUEST(DRM_IOCTL_PRIME_FD_TO_HANDLE): {
        Exported origin;
        if (pread(imported->fd, &origin, sizeof origin, 0) != sizeof origin)
            return EINVAL;
        if (origin.process != getpid())
            unmodelled("memory that is shared between processes");
        imported->handle = origin.handle;
        return 0;
    }
    case REQUEST(DRM_IOCTL_PRIME_HANDLE_TO_FD):
        return export_buffer(imported->handle, (uint32_t *)&imported->fd);
    case REQUEST(DRM_IOCTL_AMDGPU_GEM_METADATA):
        if (((struct drm_amdgpu_gem_metadata *)argument)->op != AMDGPU_GEM_METADATA_OP_SET_METADATA)
            unmodelled("reading a buffer's metadata");
        return 0;
    case REQUEST(DRM_IOCTL_AMDGPU_GEM_MMAP):
        mapped->out.addr_ptr = offset_of_buffer(mapped->in.handle);
        return 0;
    case REQUEST(DRM_IOCTL_AMDGPU_GEM_VA):
        return change_mapping(argument);
    case REQUEST(DRM_IOCTL_SYNCOBJ_CREATE):
        ((struct drm_syncobj_create *)argument)->handle =
            __atomic_add_fetch(&sync_objects, 1, __ATOMIC_RELAXED);
        return 0;
    // The runtime waits for a change of a mapping, which is complete when its ioctl returns.
    case REQUEST(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT):
    case REQUEST(DRM_IOCTL_SYNCOBJ_DESTROY):
    case REQUEST(DRM_IOCTL_GEM_CLOSE):
        return 0;
    default:
        unmodelled("the ioctl %#x of the render node", number);
    }
}
