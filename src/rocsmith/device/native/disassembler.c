// disassembler LIBLLVM PROCESSOR FEATURES: LLVM's disassembler, in a process of its own.
//
// A request on stdin is a 32-bit size and that many bytes of code. The reply has a line "LENGTH
// TEXT" for each instruction, and then an empty line. It ends early after an instruction that never
// goes on to the next, and at bytes that are no instruction, whose length is given as 0.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Zeros follow the code, so that no instruction is cut short.
enum { MOST_CODE = 4096, PADDING = 32, LONGEST_TEXT = 512, REMEMBERED_BITS = 16 };
static const uint64_t SCATTER = 0x9e3779b97f4a7c15;

typedef void *Create(const char *triple, const char *processor, const char *features, void *, int,
                     void *, void *);
typedef size_t Disassemble(void *context, uint8_t *code, uint64_t size, uint64_t address,
                           char *text, size_t capacity);

static void *found(void *address) {
    if (!address) {
        fprintf(stderr, "%s\n", dlerror() ?: "LLVM has no disassembler for AMD GPUs.");
        exit(1);
    }
    return address;
}

static Disassemble *disassemble;
static sigjmp_buf crashed;

static void give_up(int signal) { siglongjmp(crashed, 1); }

// LLVM crashes on some bytes that are no instruction.
static size_t read_instruction(void *context, uint8_t *code, char text[LONGEST_TEXT]) {
    return sigsetjmp(crashed, 0) ? 0 : disassemble(context, code, PADDING, 0, text, LONGEST_TEXT);
}

// LLVM takes some microseconds for an instruction, and most occur again and again.
typedef struct {
    uint8_t code[PADDING];
    size_t length;
    char *line;
    bool leaves;
} Known;

static const Known *instruction_at(void *context, uint8_t *code) {
    static Known recent[1 << REMEMBERED_BITS];
    uint64_t start;
    memcpy(&start, code, sizeof start);
    // An instruction is filed under its first 4 bytes if it has no more, and else under 8.
    Known *narrow = &recent[(uint32_t)start * SCATTER >> (64 - REMEMBERED_BITS)];
    Known *wide = &recent[start * SCATTER >> (64 - REMEMBERED_BITS)];
    if (narrow->length && memcmp(narrow->code, code, narrow->length) == 0)
        return narrow;
    if (wide->length && memcmp(wide->code, code, wide->length) == 0)
        return wide;
    char text[LONGEST_TEXT] = "";
    const size_t length = read_instruction(context, code, text);
    Known *known = length == 4 ? narrow : wide;
    free(known->line);
    *known = (Known){.length = length};
    memcpy(known->code, code, length);
    known->leaves = strstr(text, "s_branch") || strstr(text, "s_endpgm") || strstr(text, "s_setpc");
    if (asprintf(&known->line, "%zu %.*s\n", length, (int)strcspn(text, ";\n"), text) < 0)
        abort();
    return known;
}

int main(int count, char **arguments) {
    static const char *const PARTS[] = {"LLVMInitializeAMDGPUTargetInfo",
                                        "LLVMInitializeAMDGPUTargetMC",
                                        "LLVMInitializeAMDGPUDisassembler"};
    if (count != 4)
        return 2;
    void *llvm = found(dlopen(arguments[1], RTLD_LAZY));
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; ++i)
        ((void (*)(void))found(dlsym(llvm, PARTS[i])))();
    Create *create = found(dlsym(llvm, "LLVMCreateDisasmCPUFeatures"));
    disassemble = found(dlsym(llvm, "LLVMDisasmInstruction"));
    void *context =
        found(create("amdgcn-amd-amdhsa", arguments[2], arguments[3], NULL, 0, NULL, NULL));

    setvbuf(stdout, malloc(1 << 16), _IOFBF, 1 << 16);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_NODEFER}, NULL);
    uint8_t code[MOST_CODE + PADDING];
    for (uint32_t size; fread(&size, sizeof size, 1, stdin);) {
        if (size > MOST_CODE || !fread(code, size, 1, stdin))
            return 2;
        memset(code + size, 0, PADDING);
        for (size_t at = 0, lines = 1; at < size; ++lines) {
            const Known *instruction = instruction_at(context, code + at);
            fputs(instruction->line, stdout);
            if (!instruction->length || instruction->leaves)
                break;
            at += instruction->length;
            if (!(lines & (lines - 1))) // The first lines are lowered while the rest are read.
                fflush(stdout);
        }
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
