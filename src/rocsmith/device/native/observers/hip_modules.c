// The card as HIP describes it, and the code that is loaded for it.
#include "observers.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static char *open_target;

const char *option_without_sramecc(void) { return LOAD(&open_target); }

// MIOpen compiles for the name that it gets here, but keys its kernel database without sramecc.
// So while a database is made, the name loses that feature, and the code serves either setting.
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    static bool recorded;
    const hipError_t status = NEXT(hipGetDevicePropertiesR0600)(properties, device);
    if (status != hipSuccess)
        return status;
    const unsigned count = settings()->card_count;
    const bool is_under_test = !count || properties->pciBusID == card_at(count - 1)->bus;
    if (is_under_test && !__atomic_exchange_n(&recorded, true, __ATOMIC_RELAXED)) {
        Event event = event_begin("device");
        event_text(&event, "name", properties->gcnArchName);
        event_end(&event);
    }
    char *feature = strstr(properties->gcnArchName, ":sramecc");
    if (feature && settings()->hides_sramecc) {
        const char *rest = feature + strlen(":sramecc+");
        memmove(feature, rest, strlen(rest) + 1);
        char *option;
        if (!LOAD(&open_target) &&
            asprintf(&option, "--offload-arch=%s", properties->gcnArchName) > 0)
            STORE(&open_target, option);
    }
    return status;
}

static void begin_load(const char *path, const void *image) {
    char *file = path ? realpath(path, NULL) : NULL;
    Event event = event_begin("load");
    event_text(&event, "file", file ?: path ?: "");
    if (image && is_code_object(image))
        event_bytes(&event, "header", image, sizeof(Elf64_Ehdr));
    event_end(&event);
    free(file);
}

static hipError_t end_load(hipError_t status) {
    Event event = event_begin("loaded");
    event_number(&event, "status", status);
    event_end(&event);
    return status;
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
    begin_load(path, NULL);
    return end_load(NEXT(hipModuleLoad)(module, path));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    begin_load(NULL, image);
    return end_load(NEXT(hipModuleLoadData)(module, image));
}

static bool has_line_table(const char *bytes, size_t size) {
    const Elf64_Ehdr *header = (const void *)bytes;
    const Elf64_Shdr *names = (const Elf64_Shdr *)(bytes + header->e_shoff) + header->e_shstrndx;
    return header->e_shoff < size && (const char *)(names + 1) <= bytes + size &&
           names->sh_offset < size && names->sh_size <= size - names->sh_offset &&
           memmem(bytes + names->sh_offset, names->sh_size, ".debug_line", sizeof ".debug_line");
}

// The runtime loads no debug information, so a finding's source line comes from this copy.
static void keep_for_source_lines(const void *bytes, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, TOP "/trace/%" PRIu64 ".co", machine_code_of((CodeObject){bytes}));
    FILE *file = fopen(path, "wxe");
    if (file && (fwrite(bytes, 1, size, file) != size || fclose(file)))
        cannot_write(path);
}

// HIP comes here with the code object that it has chosen, whatever file or bundle that was in.
EXPORT int hsa_code_object_reader_create_from_memory(const void *bytes, size_t size, void *reader) {
    if (settings()->level != RECORD && bytes && size >= sizeof(Elf64_Ehdr) &&
        is_code_object(bytes) && has_line_table(bytes, size))
        keep_for_source_lines(bytes, size);
    return NEXT(hsa_code_object_reader_create_from_memory)(bytes, size, reader);
}
