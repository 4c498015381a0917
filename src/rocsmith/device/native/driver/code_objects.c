// Reading a code object by its segments, because a loaded one has no section headers.
#include "driver.h"

#include <string.h>
#include <sys/param.h>

typedef struct {
    const Elf64_Sym *symbols;
    uint32_t count;
    const char *names;
    uint64_t tables_end; // The constants follow the dynamic tables in the first segment.
} Symbols;

bool is_code_object(const void *bytes) {
    return memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
           ((const Elf64_Ehdr *)bytes)->e_machine == EM_AMDGPU;
}

static const Elf64_Phdr *segment_of(CodeObject code, uint32_t type, uint32_t flags) {
    const Elf64_Phdr *segment = (const void *)((const char *)code.header + code.header->e_phoff);
    for (int left = code.header->e_phnum; left--; ++segment)
        if (segment->p_type == type && (segment->p_flags & flags) == flags)
            return segment;
    return NULL;
}

static const void *content_of(CodeObject code, const Elf64_Phdr *segment) {
    return (const char *)code.header + (code.loaded ? segment->p_vaddr : segment->p_offset);
}

// The tables lie in the first segment, where an address is also an offset in the file.
static Symbols symbols_of(CodeObject code) {
    uint64_t tags[DT_NUM] = {0};
    const char *base = (const char *)code.header;
    const Elf64_Phdr *dynamic = segment_of(code, PT_DYNAMIC, 0);
    for (const Elf64_Dyn *entry = dynamic ? content_of(code, dynamic) : NULL; entry && entry->d_tag;
         ++entry)
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            tags[entry->d_tag] = entry->d_un.d_val;
    const uint32_t count = tags[DT_HASH] ? ((const uint32_t *)(base + tags[DT_HASH]))[1] : 0;
    return (Symbols){(const void *)(base + tags[DT_SYMTAB]), count, base + tags[DT_STRTAB],
                     MAX(tags[DT_STRTAB] + tags[DT_STRSZ], tags[DT_RELA] + tags[DT_RELASZ])};
}

static bool is_descriptor(const char *name) { return strcmp(strrchr(name, '.') ?: "", ".kd") == 0; }

// The symbol names are left out, because one of them is a hash of the compiler's command line. So
// are the variables among the constants, because the host may have written to them.
uint64_t machine_code_of(CodeObject code) {
    const Elf64_Phdr *first = segment_of(code, PT_LOAD, 0), *text = segment_of(code, PT_LOAD, PF_X);
    if (!text)
        return 0;
    const Symbols table = symbols_of(code);
    const size_t start = MIN(table.tables_end, first->p_filesz), size = first->p_filesz - start;
    char *constants = memcpy(allocated(malloc(size + 1)), (const char *)code.header + start, size);
    for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count; ++symbol)
        if (symbol->st_value - start < size && !is_descriptor(table.names + symbol->st_name))
            memset(constants + (symbol->st_value - start), 0,
                   MIN(symbol->st_size, size - (symbol->st_value - start)));
    size_t padding = 0;
    while (padding < size && !constants[padding])
        ++padding;
    const uint64_t instructions = hashed(0, content_of(code, text), text->p_filesz);
    const uint64_t hash = hashed(instructions, constants + padding, size - padding);
    free(constants);
    return hash;
}

const char *symbol_at(const Elf64_Ehdr *loaded, const void *address) {
    const Symbols table = symbols_of((CodeObject){loaded, true});
    for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count; ++symbol)
        if ((const char *)loaded + symbol->st_value == address && symbol->st_size)
            return table.names + symbol->st_name;
    return NULL;
}

size_t loaded_size_of(const Elf64_Ehdr *loaded) {
    const Elf64_Phdr *segments = (const void *)((const char *)loaded + loaded->e_phoff);
    size_t size = 0;
    for (int i = 0; i < loaded->e_phnum; ++i)
        if (segments[i].p_type == PT_LOAD)
            size = MAX(size, segments[i].p_vaddr + segments[i].p_memsz);
    return size;
}
