// Loads and stores through Wave.pointers. Each lane's access is one access of the host, so that
// another thread never sees half of it.
#include "../wave.h"

typedef uint32_t Words __attribute__((vector_size(16), aligned(1)));
typedef uint64_t Pair __attribute__((aligned(1)));
typedef uint32_t Word __attribute__((aligned(1)));
typedef uint16_t Short __attribute__((aligned(1)));
typedef int16_t SignedShort __attribute__((aligned(1)));

#define AT(Type, lane) (*(volatile Type *)wave->pointers[lane])

#define LOAD_ROW(name, Type)                                                                       \
    HANDLER(name) {                                                                                \
        uint32_t *row = place(wave, op->d), active = active_lanes(wave, op);                       \
        if (active == UINT32_MAX)                                                                  \
            EACH_LANE row[lane] = AT(Type, lane);                                                  \
        else                                                                                       \
            EACH_LANE_IN (active)                                                                  \
                row[lane] = AT(Type, lane);                                                        \
        return op + 1;                                                                             \
    }

LOAD_ROW(load_u8, uint8_t)
LOAD_ROW(load_i8, int8_t)
LOAD_ROW(load_u16, Short)
LOAD_ROW(load_i16, SignedShort)
LOAD_ROW(load_b32, Word)

#define STORE_ROW(name, Type)                                                                      \
    HANDLER(name) {                                                                                \
        const uint32_t *row = source(wave, op->a);                                                 \
        EACH_LANE_IN (active_lanes(wave, op))                                                      \
            AT(Type, lane) = row[lane];                                                            \
        return op + 1;                                                                             \
    }

STORE_ROW(store_b8, uint8_t)
STORE_ROW(store_b16, Short)
STORE_ROW(store_b32, Word)

HANDLER(load_b64) {
    uint32_t *rows = place(wave, op->d);
    EACH_LANE_IN (active_lanes(wave, op)) {
        const uint64_t pair = AT(Pair, lane);
        rows[lane] = pair;
        rows[LANES + lane] = pair >> 32;
    }
    return op + 1;
}

HANDLER(store_b64) {
    const uint32_t *rows = source(wave, op->a);
    EACH_LANE_IN (active_lanes(wave, op)) {
        AT(Pair, lane) = rows[lane] | (uint64_t)rows[LANES + lane] << 32;
    }
    return op + 1;
}

HANDLER(load_b96) {
    uint32_t *rows = place(wave, op->d);
    EACH_LANE_IN (active_lanes(wave, op)) {
        for (int word = 0; word < 3; ++word)
            rows[word * LANES + lane] = (&AT(Word, lane))[word];
    }
    return op + 1;
}

HANDLER(store_b96) {
    const uint32_t *rows = source(wave, op->a);
    EACH_LANE_IN (active_lanes(wave, op)) {
        for (int word = 0; word < 3; ++word)
            (&AT(Word, lane))[word] = rows[word * LANES + lane];
    }
    return op + 1;
}

// Inactive lanes read too, from where the address op has pointed them.
HANDLER(load_b128) {
    const uint32_t active = active_lanes(wave, op);
    Row loaded[4];
    for (int lane = 0; lane < LANES; lane += 4) {
        const Words a = AT(Words, lane), b = AT(Words, lane + 1);
        const Words c = AT(Words, lane + 2), d = AT(Words, lane + 3);
        const Words ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
        const Words ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
        const Words cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
        const Words cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
        Row *to = active == UINT32_MAX ? (Row *)place(wave, op->d) : loaded;
        *(Words *)&to[0][lane] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
        *(Words *)&to[1][lane] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
        *(Words *)&to[2][lane] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
        *(Words *)&to[3][lane] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
    }
    for (int word = 0; word < 4 && active != UINT32_MAX; ++word)
        write_lanes(place(wave, op->d) + word * LANES, loaded[word], active);
    return op + 1;
}

// Each eight lanes load an 8 x 8 matrix of 16-bit values, a row each, and get a column each.
HANDLER(load_tr_b128) {
    uint32_t *rows = place(wave, op->d);
    EACH_LANE_IN (active_lanes(wave, op)) {
        const int first = lane & ~7, column = lane & 7;
        for (int word = 0; word < 4; ++word) {
            const uint32_t low = (&AT(Short, first + 2 * word))[column];
            const uint32_t high = (&AT(Short, first + 2 * word + 1))[column];
            rows[word * LANES + lane] = low | high << 16;
        }
    }
    return op + 1;
}

HANDLER(store_b128) {
    const Row *rows = (const Row *)source(wave, op->a);
    EACH_LANE_IN (active_lanes(wave, op)) {
        AT(Words, lane) = (Words){rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
    }
    return op + 1;
}
