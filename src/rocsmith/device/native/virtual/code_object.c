// Finding the code for this device in an image, and its kernels. Images are ELF files, offload
// bundles of them, or compressed bundles. The layouts are in LLVM's AMDGPUUsage and
// ClangOffloadBundler documents.
#include "virtual.h"

#include <elf.h>
#include <inttypes.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static const char BUNDLE_MAGIC[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char COMPRESSED_MAGIC[] = "CCOB";
enum { METADATA_NOTE = 32, ZSTD_METHOD = 1, FIRST_ABI_WITH_OPEN_FEATURES = 2 };
// How e_flags holds xnack and sramecc. The device's own settings use the same values.
enum { FEATURE_OFF = 2, FEATURE_ON = 3, XNACK_SHIFT = 8, SRAMECC_SHIFT = 10 };

// Ordered, so that the reason for a refusal is that of the nearest miss.
typedef enum { NOT_CODE, OTHER_TARGET, OTHER_FEATURES, STRIPPED, GENERIC_FIT, EXACT_FIT } Fit;
static const char *const REFUSALS[] = {"not-code", "other-target", "other-features", "stripped"};

static uint64_t read_number(const char *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static bool feature_fits(const Elf64_Ehdr *elf, int shift, const char *name) {
    const unsigned code = elf->e_flags >> shift & 3, device = setting(name);
    return elf->e_ident[EI_ABIVERSION] < FIRST_ABI_WITH_OPEN_FEATURES || code < FEATURE_OFF ||
           device < FEATURE_OFF || code == device;
}

static bool has_symbol_table(const Elf64_Ehdr *elf) {
    const Elf64_Shdr *sections = (const void *)((const char *)elf + elf->e_shoff);
    for (int i = 0; i < elf->e_shnum; ++i)
        if (sections[i].sh_type == SHT_SYMTAB)
            return true;
    return false;
}

static Fit fit(const Elf64_Ehdr *elf) {
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_machine != EM_AMDGPU)
        return NOT_CODE;
    const unsigned machine = elf->e_flags & 0xff;
    const bool exact = machine == setting("MACHINE");
    if (!exact && (machine == 0 || machine != setting("GENERIC_MACHINE")))
        return OTHER_TARGET;
    if (!feature_fits(elf, XNACK_SHIFT, "XNACK") || !feature_fits(elf, SRAMECC_SHIFT, "SRAMECC"))
        return OTHER_FEATURES;
    if (!has_symbol_table(elf))
        return STRIPPED;
    return exact ? EXACT_FIT : GENERIC_FIT;
}

static Fit best_in_bundle(const char *bundle, const Elf64_Ehdr **chosen) {
    Fit best = OTHER_TARGET;
    const char *entry = bundle + strlen(BUNDLE_MAGIC) + 8;
    for (uint64_t left = read_number(entry - 8, 8); left; --left) {
        const Elf64_Ehdr *elf = (const void *)(bundle + read_number(entry, 8));
        if (read_number(entry + 8, 8) >= sizeof *elf && fit(elf) > best) {
            best = fit(elf);
            *chosen = elf;
        }
        entry += 24 + read_number(entry + 16, 8);
    }
    return best;
}

static char *decompress(const char *image) {
    const uint64_t version = read_number(image + 4, 2);
    if (version < 2 || version > 3 || read_number(image + 6, 2) != ZSTD_METHOD)
        unimplemented("compressed bundles other than zstd in version 2 or 3");
    const size_t width = version == 2 ? 4 : 8, header = 8 + 2 * width + 8;
    const size_t total = read_number(image + 8, width),
                 size = read_number(image + 8 + width, width);
    char *bundle = malloc(size);
    if (bundle && ZSTD_decompress(bundle, size, image + header, total - header) == size)
        return bundle;
    free(bundle);
    return NULL;
}

static msgpack_object field(msgpack_object map, const char *key) {
    for (size_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; ++i) {
        const msgpack_object name = map.via.map.ptr[i].key;
        if (name.type == MSGPACK_OBJECT_STR && name.via.str.size == strlen(key) &&
            memcmp(name.via.str.ptr, key, strlen(key)) == 0)
            return map.via.map.ptr[i].val;
    }
    return (msgpack_object){0};
}

static Kernel *new_kernel(msgpack_object entry, Kernel *next) {
    msgpack_sbuffer packed = {0};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &packed, msgpack_sbuffer_write);
    msgpack_pack_object(&packer, entry);

    const msgpack_object_str name = field(entry, ".name").via.str;
    const msgpack_object_array arguments = field(entry, ".args").via.array;
    Kernel *kernel = malloc(sizeof *kernel);
    *kernel = (Kernel){
        .next = next,
        .name = strndup(name.ptr, name.size),
        .metadata = realloc(packed.data, packed.size),
        .metadata_size = packed.size,
        .arguments = calloc(arguments.size + 1, sizeof *kernel->arguments),
    };
    for (size_t i = 0; i < arguments.size; ++i) {
        const msgpack_object_str kind = field(arguments.ptr[i], ".value_kind").via.str;
        if (kind.size > strlen("hidden") && memcmp(kind.ptr, "hidden", strlen("hidden")) == 0)
            continue;
        const uint32_t offset = field(arguments.ptr[i], ".offset").via.u64;
        const uint32_t size = field(arguments.ptr[i], ".size").via.u64;
        kernel->arguments[kernel->argument_count].offset = offset;
        kernel->arguments[kernel->argument_count++].size = size;
        if (offset + size > kernel->argument_bytes)
            kernel->argument_bytes = offset + size;
    }
    return kernel;
}

static void read_metadata(const char *bytes, size_t size, Kernel **kernels) {
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    if (msgpack_unpack_next(&metadata, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS) {
        const msgpack_object_array entries = field(metadata.data, "amdhsa.kernels").via.array;
        for (size_t i = 0; i < entries.size; ++i)
            *kernels = new_kernel(entries.ptr[i], *kernels);
    }
    msgpack_unpacked_destroy(&metadata);
}

static size_t padded(size_t size) { return (size + 3) & ~(size_t)3; }

// A code object that was linked from many assembly files has a note for each.
static void read_notes(const Elf64_Ehdr *elf, Kernel **kernels) {
    const Elf64_Phdr *segments = (const void *)((const char *)elf + elf->e_phoff);
    for (int i = 0; i < elf->e_phnum; ++i) {
        const char *at = (const char *)elf + segments[i].p_offset, *end = at + segments[i].p_filesz;
        while (segments[i].p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const void *)at;
            const char *content = at + sizeof *note + padded(note->n_namesz);
            if (note->n_type == METADATA_NOTE)
                read_metadata(content, note->n_descsz, kernels);
            at = content + padded(note->n_descsz);
        }
    }
}

// FNV-1a.
static uint64_t hashed(uint64_t hash, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; ++i)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
    return hash;
}

// The machine code is the instructions, and the constants with each kernel's descriptor.
static const Code *copy_of(const Elf64_Ehdr *elf) {
    const char *bytes = (const char *)elf;
    const Elf64_Shdr *sections = (const void *)(bytes + elf->e_shoff);
    const size_t size = elf->e_shoff + elf->e_shnum * sizeof *sections;
    Code *code = malloc(sizeof *code + size);
    *code = (Code){0xcbf29ce484222325, elf->e_ident[EI_ABIVERSION], size};
    memcpy(code->bytes, bytes, size);
    for (const Elf64_Shdr *each = sections; each < sections + elf->e_shnum; ++each) {
        const char *name = bytes + sections[elf->e_shstrndx].sh_offset + each->sh_name;
        if (strcmp(name, ".text") == 0 || strcmp(name, ".rodata") == 0)
            code->machine_code = hashed(code->machine_code, bytes + each->sh_offset, each->sh_size);
    }
    return code;
}

uint64_t kernel_key(const Kernel *kernel) {
    return kernel->code ? hashed(kernel->code->machine_code, kernel->name, strlen(kernel->name))
                        : 0;
}

char *kernel_file(const Kernel *kernel, const char *ending) {
    char *path;
    if (asprintf(&path, "%s/%" PRIu64 ".%s", text_setting("FOLDER"), kernel_key(kernel), ending) <
        0)
        abort();
    return path;
}

hipError_t read_kernels(const void *image, const char *origin, Kernel **kernels) {
    char *unpacked = NULL;
    if (memcmp(image, COMPRESSED_MAGIC, strlen(COMPRESSED_MAGIC)) == 0)
        image = unpacked = decompress(image);
    const Elf64_Ehdr *elf = image;
    Fit found = NOT_CODE;
    if (image)
        found = strncmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0
                    ? best_in_bundle(image, &elf)
                    : fit(elf);
    *kernels = NULL;
    if (found >= GENERIC_FIT)
        read_notes(elf, kernels);
    const Code *code = *kernels && level() != RECORD && !in_gemm ? copy_of(elf) : NULL;
    for (Kernel *each = *kernels; each; each = each->next)
        each->code = code;
    free(unpacked);
    if (found >= GENERIC_FIT)
        return hipSuccess;

    Event event = event_begin("refuse");
    event_text(&event, "reason", REFUSALS[found]);
    event_text(&event, "origin", origin);
    event_end(&event);
    return found == NOT_CODE || found == STRIPPED ? hipErrorInvalidImage : hipErrorNoBinaryForGpu;
}

Kernel *find_kernel(Kernel *kernels, const char *name) {
    while (kernels && strcmp(kernels->name, name) != 0)
        kernels = kernels->next;
    return kernels;
}
