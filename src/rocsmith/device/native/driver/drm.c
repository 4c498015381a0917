// The ioctls of the render node, which the subject's libdrm makes.
#include "driver.h"

#include <drm/amdgpu_drm.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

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

static void answer_query(const struct drm_amdgpu_info *request) {
    union {
        uint32_t flag;
        struct drm_amdgpu_info_device device;
    } answer;
    memset(&answer, 0, sizeof answer);
    switch (request->query) {
    case AMDGPU_INFO_ACCEL_WORKING:
        answer.flag = 1;
        break;
    case AMDGPU_INFO_DEV_INFO:
        answer.device.device_id = settings()->device_id;
        answer.device.family = settings()->family;
        answer.device.gpu_counter_freq = 100000; // kHz
        answer.device.virtual_address_offset = 1 << 21;
        answer.device.virtual_address_max = 1ull << 47;
        answer.device.virtual_address_alignment = PAGE;
        break;
    case AMDGPU_INFO_READ_MMR_REG:
    case AMDGPU_INFO_HW_IP_COUNT:
        break;
    default:
        unmodelled("the query %#x of the render node", request->query);
    }
    memset((void *)request->return_pointer, 0, request->return_size);
    memcpy((void *)request->return_pointer, &answer, MIN(request->return_size, sizeof answer));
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

int drm_ioctl(unsigned number, void *argument) {
    struct drm_prime_handle *imported = argument;
    union drm_amdgpu_gem_mmap *mapped = argument;
    switch (number) {
    case REQUEST(DRM_IOCTL_VERSION):
        return describe_driver(argument), 0;
    case REQUEST(DRM_IOCTL_GET_CLIENT):
        ((struct drm_client *)argument)->auth = 1;
        return 0;
    case REQUEST(DRM_IOCTL_AMDGPU_INFO):
        return answer_query(argument), 0;
    case REQUEST(DRM_IOCTL_PRIME_FD_TO_HANDLE): {
        Exported origin;
        if (pread(imported->fd, &origin, sizeof origin, 0) != sizeof origin)
            return EINVAL;
        if (origin.process != getpid())
            unmodelled("memory that is shared between processes");
        imported->handle = origin.handle;
        return 0;
    }
    case REQUEST(DRM_IOCTL_AMDGPU_GEM_MMAP):
        mapped->out.addr_ptr = offset_of_buffer(mapped->in.handle);
        return 0;
    case REQUEST(DRM_IOCTL_AMDGPU_GEM_VA):
        return change_mapping(argument);
    case REQUEST(DRM_IOCTL_GEM_CLOSE):
        return 0;
    default:
        unmodelled("the ioctl %#x of the render node", number);
    }
}
