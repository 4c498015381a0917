// From the descriptor that a dispatch packet points at to the kernel's name and arguments.
#include "driver.h"

#include <msgpack.h>
#include <string.h>
#include <sys/param.h>

enum { METADATA_NOTE = 32 };

uint32_t new_kernel_number(void) {
    static uint32_t numbers;
    return __atomic_fetch_add(&numbers, 1, __ATOMIC_RELAXED);
}

static bool starts_with(msgpack_object text, const char *start, bool whole) {
    const size_t length = strlen(start);
    return text.type == MSGPACK_OBJECT_STR &&
           (whole ? text.via.str.size == length : text.via.str.size >= length) &&
           memcmp(text.via.str.ptr, start, length) == 0;
}

static msgpack_object field(msgpack_object map, const char *key) {
    for (size_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; ++i)
        if (starts_with(map.via.map.ptr[i].key, key, true))
            return map.via.map.ptr[i].val;
    return (msgpack_object){0};
}

static void take_entry(Kernel *kernel, msgpack_object entry) {
    msgpack_sbuffer packed = {0};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &packed, msgpack_sbuffer_write);
    msgpack_pack_object(&packer, entry);
    kernel->metadata = allocated(realloc(packed.data, packed.size));
    kernel->metadata_size = packed.size;

    const msgpack_object_array arguments = field(entry, ".args").via.array;
    kernel->pointers = allocated(calloc(arguments.size + 1, sizeof *kernel->pointers));
    for (const msgpack_object *argument = arguments.ptr; argument < arguments.ptr + arguments.size;
         ++argument) {
        const msgpack_object kind = field(*argument, ".value_kind");
        const uint32_t offset = field(*argument, ".offset").via.u64;
        if (starts_with(kind, "global_buffer", true))
            kernel->pointers[kernel->pointer_count++] = offset;
        if (!starts_with(kind, "hidden", false))
            kernel->argument_bytes =
                MAX(kernel->argument_bytes, offset + field(*argument, ".size").via.u64);
    }
}

static void search_note(Kernel *kernel, const char *bytes, size_t size) {
    msgpack_unpacked note;
    msgpack_unpacked_init(&note);
    if (memmem(bytes, size, kernel->symbol, strlen(kernel->symbol)) &&
        msgpack_unpack_next(&note, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS) {
        const msgpack_object_array entries = field(note.data, "amdhsa.kernels").via.array;
        for (size_t i = 0; i < entries.size && !kernel->metadata; ++i)
            if (starts_with(field(entries.ptr[i], ".symbol"), kernel->symbol, true))
                take_entry(kernel, entries.ptr[i]);
    }
    msgpack_unpacked_destroy(&note);
}

// A code object that was linked from many assembly files has a note for each.
static void read_metadata(Kernel *kernel) {
    const char *base = (const char *)kernel->image;
    const Elf64_Phdr *segments = (const void *)(base + kernel->image->e_phoff);
    for (int i = 0; i < kernel->image->e_phnum; ++i) {
        const char *at = base + segments[i].p_vaddr, *end = at + segments[i].p_filesz;
        while (segments[i].p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const void *)at;
            const char *content = at + sizeof *note + roundup(note->n_namesz, 4);
            if (note->n_type == METADATA_NOTE && !kernel->metadata)
                search_note(kernel, content, note->n_descsz);
            at = content + roundup(note->n_descsz, 4);
        }
    }
}

static Kernel *new_kernel(const Range *range, const char *descriptor) {
    static Table machine_codes;
    Kernel *kernel = allocated(calloc(1, sizeof *kernel));
    kernel->number = new_kernel_number();
    if (!is_code_object(range->start)) {
        kernel->symbol = "a shader of the HSA runtime";
        kernel->is_runtimes_own = true;
        return kernel;
    }
    kernel->image = (const void *)range->start;
    if (!(kernel->symbol = symbol_at(kernel->image, descriptor)))
        unmodelled("a kernel that its code object does not name");
    kernel->is_runtimes_own =
        strncmp(kernel->symbol, "__amd_rocclr_", strlen("__amd_rocclr_")) == 0;
    read_metadata(kernel);
    if (kernel->is_runtimes_own)
        return kernel;
    narrow_range(kernel->image, loaded_size_of(kernel->image));
    if (!kernel->metadata)
        unmodelled("a code object with no metadata for %s", kernel->symbol);
    kernel->machine_code = (uintptr_t)table_get(&machine_codes, range->serial)
                               ?: machine_code_of((CodeObject){kernel->image, true});
    table_put(&machine_codes, range->serial, (void *)kernel->machine_code);
    kernel->key = hashed(kernel->machine_code, kernel->symbol, strlen(kernel->symbol));
    return kernel;
}

// With ROCr's fragment allocator off, each code object is loaded into a buffer of its own. That
// starts with the first segment: the ELF header, the notes and the symbols.
Kernel *kernel_at(const char *descriptor) {
    static Table kernels;
    const Range range = range_at(descriptor);
    if (!range.start)
        unmodelled("a kernel at %p, which is in no buffer", descriptor);
    const uint64_t key = range.serial << 32 | (descriptor - range.start);
    Kernel *kernel = table_get(&kernels, key);
    if (!kernel)
        table_put(&kernels, key, kernel = new_kernel(&range, descriptor));
    return kernel;
}
