// The packets of a copy engine. ROCr's sdma_registers.h has their layouts.
#include "driver.h"

enum { NOP, COPY, FENCE = 5, TRAP, POLL = 8, ATOMIC = 10, FILL, TIMESTAMP = 13, FLUSH_CACHES = 17 };
enum { LINEAR = 0, BOX = 4, SWAP = 9, BROADCAST = 1 << 27, MUST_WAIT = 0 };

static uint64_t wide(const uint32_t *words) { return words[0] | (uint64_t)words[1] << 32; }
static void *address_in(const uint32_t *words) { return (void *)wide(words); }

// ROCr puts a box's y and z into its address, so only x is an offset.
static Box box_in(const uint32_t *words, unsigned element_log, const Card *card) {
    const unsigned pitch_shift = card->version >= 120000 ? 16 : 13;
    return (Box){(char *)address_in(words) + ((words[2] & 0xffff) << element_log),
                 ((words[3] >> pitch_shift) + 1ull) << element_log,
                 (words[4] + 1ull) << element_log};
}

static void swap_bytes(char *one, char *other, size_t size) {
    for (size_t at = 0; at < size; ++at) {
        const char kept = one[at];
        one[at] = other[at];
        other[at] = kept;
    }
}

static unsigned copy(const uint32_t *words, const Card *card) {
    const uint8_t kind = words[0] >> 8;
    const size_t size = (words[1] & 0x3fffffff) + 1;
    if (kind == LINEAR) {
        copy_bytes(address_in(words + 5), address_in(words + 3), size);
        if (!(words[0] & BROADCAST))
            return 7;
        copy_bytes(address_in(words + 7), address_in(words + 3), size);
        return 9;
    }
    if (kind == SWAP) {
        swap_bytes(address_in(words + 3), address_in(words + 5), size);
        return 7;
    }
    if (kind != BOX)
        unmodelled("the SDMA copy with the header %#x", words[0]);
    const unsigned element_log = words[0] >> 29;
    copy_box(box_in(words + 6, element_log, card), box_in(words + 1, element_log, card),
             ((words[11] & 0xffff) + 1ull) << element_log, (words[11] >> 16) + 1,
             (words[12] & 0x3fff) + 1);
    return 13;
}

// Returns the packet's length in words.
static unsigned perform(const uint32_t *words, const Card *card) {
    const uint8_t operation = words[0], variant = words[0] >> 8;
    if (variant && (operation == FENCE || operation == POLL))
        unmodelled("the SDMA packet with the header %#x", words[0]);
    switch (operation) {
    case NOP:
        return 1 + (words[0] >> 16 & 0x3fff);
    case COPY:
        return copy(words, card);
    case FENCE:
        STORE((uint32_t *)address_in(words + 1), words[3]);
        return 4;
    case TRAP:
        set_event(words[1]);
        return 2;
    case POLL: // Without its top bit it polls a register, which flushes the host data path.
        if (words[0] >> 31 && (LOAD((uint32_t *)address_in(words + 1)) & words[4]) != words[3])
            return MUST_WAIT;
        return 6;
    case ATOMIC:
        __atomic_fetch_add((uint64_t *)address_in(words + 1), wide(words + 3), __ATOMIC_SEQ_CST);
        return 8;
    case FILL:
        fill_bytes(address_in(words + 1), (words[4] & 0x3ffffffc) + 4, words + 3, 4);
        return 5;
    case TIMESTAMP:
        *(uint64_t *)address_in(words + 1) = ++ticks;
        return 3;
    case FLUSH_CACHES:
        return 5;
    default:
        unmodelled("the SDMA packet with the header %#x", words[0]);
    }
}

bool consume_sdma(Queue *queue) {
    const char *packet = queue->ring + *queue->read % queue->size;
    const unsigned words = perform((const uint32_t *)packet, card_at(queue->card));
    STORE(queue->read, *queue->read + 4 * words);
    return words != MUST_WAIT;
}
