// Decoded code. The first wave to reach an instruction sends it, with the bytes that follow, to the
// decoder outside the sandbox. decoder.py describes the request and the reply.
#include "interpreter.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { WINDOW = 512, BUCKET_BITS = 18, NO_DECODER_STATUS = 72 };
enum { IN_WAVE, CONSTANT_ROWS, CONSTANT_SCALAR };

typedef struct {
    uint32_t mode;
    char descriptor[64], code[WINDOW];
} Request;

typedef struct {
    uint32_t length, op_count;
    Usage usage;
} Instruction;

// A 64-bit value, as a pair of rows. Where the rows meet, it can be read as a pair of scalars.
typedef struct Constant {
    Row low, high;
    struct Constant *next;
} Constant;

extern const HandlerEntry __start_handlers[];

// Entries are added under the lock, and read without it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const Entry *entries[1 << BUCKET_BITS];
static Constant *constants[1 << BUCKET_BITS];

static size_t bucket_of(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS); }

static const Constant *constant(uint64_t value) {
    Constant **bucket = &constants[bucket_of(value)], *found = *bucket;
    while (found && pair_at(&found->low[LANES - 1]) != value)
        found = found->next;
    if (found)
        return found;
    found = allocated(aligned_alloc(_Alignof(Constant), sizeof *found));
    EACH_LANE
        found->low[lane] = value, found->high[lane] = value >> 32;
    found->next = *bucket;
    return *bucket = found;
}

static uint64_t resolved(uint64_t value, unsigned kind) {
    if (kind == IN_WAVE)
        return value;
    return IS_CONSTANT | (uintptr_t)&constant(value)->low[kind == CONSTANT_SCALAR ? LANES - 1 : 0];
}

static const Entry *known(uint32_t kernel_number, uint64_t address, uint32_t mode) {
    const Entry *entry = LOAD(&entries[bucket_of(address)]);
    while (entry && (entry->address != address || entry->mode != mode ||
                     entry->kernel_number != kernel_number))
        entry = entry->next;
    return entry;
}

static _Noreturn void no_decoder(void) {
    fprintf(stderr, "rocsmith: the decoder does not answer: %s\n", strerror(errno));
    _exit(NO_DECODER_STATUS);
}

static void receive(int connection, void *bytes, size_t size) {
    while (size) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(connection, bytes, size));
        if (got <= 0)
            no_decoder();
        bytes = (char *)bytes + got;
        size -= got;
    }
}

// Each request has a connection of its own, because a program may close descriptors at will.
static char *ask(const Launch *launch, const Request *request, uint32_t *size) {
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s%u", launch->driver->decoder_socket,
             launch->card);
    const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) ||
        TEMP_FAILURE_RETRY(send(connection, request, sizeof *request, MSG_NOSIGNAL)) < 0)
        no_decoder();
    receive(connection, size, sizeof *size);
    char *reply = allocated(malloc(*size));
    receive(connection, reply, *size);
    close(connection);
    return reply;
}

// In a reply, an op has its handler's number for `run`, and its sources' kinds for `address`.
static Op linked(const Op *sent, uint64_t address, uint32_t ordinal) {
    Op op = *sent;
    op.run = __start_handlers[(uintptr_t)sent->run].run;
    op.a = resolved(sent->a, sent->address & 3);
    op.b = resolved(sent->b, sent->address >> 2 & 3);
    op.c = resolved(sent->c, sent->address >> 4 & 3);
    op.address = address;
    op.ordinal = ordinal;
    return op;
}

// The last instruction of a reply has no length, and jumps to whatever follows the others.
static void take_reply(const char *reply, uint32_t size, Entry first) {
    Op *op = allocated(aligned_alloc(sizeof *op, size / sizeof *op * sizeof *op));
    Entry fresh[WINDOW / 4];
    Step steps[WINDOW / 4];
    size_t count = 0, step_count = 0;
    uint64_t address = first.address;
    for (const char *at = reply; at < reply + size;) {
        const Instruction *instruction = (const Instruction *)at;
        const Op *sent = (const Op *)(instruction + 1);
        steps[step_count++] = (Step){.op = op,
                                     .usage = instruction->usage,
                                     .address = address,
                                     .length = instruction->length};
        if (instruction->length || at == reply) {
            fresh[count] = (Entry){NULL, address, first.kernel_number, first.mode, op, count};
            count += 1;
        }
        const uint32_t ordinal = first.mode == STARTING ? 0 : count;
        for (uint32_t i = 0; i < instruction->op_count; ++i)
            *op++ = linked(&sent[i], address, ordinal);
        address += instruction->length;
        at = (const char *)(sent + instruction->op_count);
    }
    Step *kept_steps = allocated(malloc(step_count * sizeof *steps));
    link_steps(memcpy(kept_steps, steps, step_count * sizeof *steps), step_count);
    Entry *kept = memcpy(allocated(malloc(count * sizeof *kept)), fresh, count * sizeof *kept);
    for (Entry *entry = kept; entry < kept + count; ++entry) {
        entry->step = kept_steps + entry->instructions_before;
        entry->next = entries[bucket_of(entry->address)];
        STORE(&entries[bucket_of(entry->address)], entry);
    }
}

const Entry *code_at(const Launch *launch, uint64_t address, uint32_t mode) {
    const Entry *entry = known(launch->kernel_number, address, mode);
    if (entry)
        return entry;
    const Span memory = launch->driver->reachable(launch->card, address);
    if (!memory.size || address % 4)
        return NULL;
    LOCK(lock);
    if (!known(launch->kernel_number, address, mode)) {
        Request request = {mode};
        memcpy(request.descriptor, launch->packet->descriptor, sizeof request.descriptor);
        memcpy(request.code, (char *)address, MIN(WINDOW, memory.start + memory.size - address));
        uint32_t size;
        char *reply = ask(launch, &request, &size);
        take_reply(reply, size, (Entry){NULL, address, launch->kernel_number, mode});
        free(reply);
    }
    return known(launch->kernel_number, address, mode);
}
