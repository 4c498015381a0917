// Matrix products of a whole wave: MFMA and WMMA. matrices.py describes each form's layout.
//
// A lane holds some elements of a row of A, and as many of a column of B. The rest of that row and
// column lie in lanes further on. In a register of the result, each run of `columns` lanes holds
// one row of it.
#include "../interpreter.h"
#include "fp8.h"
#include "vectors.h"

typedef enum { F32, F64, I32, XF32, F16, BF16, I8, U8, I4, U4, FP8 = 16 } Element;
enum { FLUSHES_DENORMALS = 1, NEGATES = 2, CLAMPS = 4, NEGATES_ADDEND = 8 };

// The op's `imm`. Its `extra` is the first of four rows, which have an entry for each run of each
// register of the result: two rows with the first lane of its row of A, and two with that of B.
typedef struct {
    uint8_t columns, results;
    uint8_t elements, parts, part_stride; // A lane's share of a row, and where the others are.
    uint8_t a_type, b_type;               // An Element. FP8 has its format added.
    uint8_t options;
} Shape;

enum { MOST_ELEMENTS = 32 };

// An instruction's worth for each row that is read, and for every four of products.
INLINE uint32_t effort_of(Shape shape, int lanes) {
    const uint32_t rows_of_products = shape.results * shape.parts * shape.elements;
    return (2 * shape.elements + 2 * shape.results + rows_of_products / 4) * (lanes / LANES);
}

static void read_f32_elements(float *to, const Row *rows, int element, Element type) {
    if (type == F16)
        read_halves(rows[element / 2], element % 2 * 16, to);
    else if (type == BF16)
        EACH_LANE
            to[lane] = from_bfloat(rows[element / 2][lane] >> element % 2 * 16);
    else if (type >= FP8)
        EACH_LANE
            to[lane] = from_fp8(rows[element / 4][lane] >> element % 4 * 8, type - FP8);
    else // XF32 has ten bits of fraction.
        EACH_LANE
            to[lane] = float_from(rows[element][lane] & (type == XF32 ? ~0x1fffu : ~0u));
}

static void read_f32_operand(float *to, const Row *rows, int element, Element type, int options) {
    read_f32_elements(to, rows, element, type);
    if (options & FLUSHES_DENORMALS) {
        const float least = type == F16 ? 0x1p-14f : 0x1p-126f;
        EACH_LANE
            to[lane] = fabsf(to[lane]) < least ? 0 : to[lane];
    }
}

static void read_f64_operand(double *to, const Row *rows, int element, Element type, int options) {
    read_f64(rows[2 * element], to);
    if (options & NEGATES)
        EACH_LANE
            to[lane] = -to[lane];
}

static void read_i32_operand(i32 *to, const Row *rows, int element, Element type, int options) {
    const int bits = type == I32 ? 32 : type == I8 || type == U8 ? 8 : 4;
    const int above = 32 - bits - element * bits % 32;
    const uint32_t *row = rows[element * bits / 32];
    if (type == U8 || type == U4)
        EACH_LANE
            to[lane] = row[lane] << above >> (32 - bits);
    else
        EACH_LANE
            to[lane] = (i32)(row[lane] << above) >> (32 - bits);
}

// The sums of integers cannot overflow before the addend joins them.
#define FLOAT_START(addend) (addend)
#define FLOAT_END(sum, addend) (sum)
#define INTEGER_START(addend) 0
#define INTEGER_STEP(a, b, sum) ((a) * (b) + (sum))
#define INTEGER_END(sum, addend)                                                                   \
    (shape.options & CLAMPS ? WITHIN((i64)(sum) + (addend), INT32_MIN, INT32_MAX)                  \
                            : (sum) + (addend))

#define MATRIX_PRODUCT(Type, ELEMENT, START, STEP, END)                                            \
    typedef Type Lanes_##Type[2 * LANES];                                                          \
                                                                                                   \
    INLINE void multiply_##Type(Shape shape, int columns, int lanes, const uint32_t *starts,       \
                                Lanes_##Type *a, Lanes_##Type *b, Lanes_##Type *c) {               \
        for (int run = 0; run < shape.results * lanes / columns; ++run) {                          \
            const int row = starts[run], column = starts[2 * LANES + run];                         \
            Type *addends = &c[run * columns / lanes][run * columns % lanes], sums[LANES];         \
            for (int j = 0; j < columns; ++j)                                                      \
                sums[j] = START(addends[j]);                                                       \
            for (int part = 0; part < shape.parts; ++part)                                         \
                for (int k = 0; k < shape.elements; ++k) {                                         \
                    const Type factor = a[k][row + part * shape.part_stride];                      \
                    const Type *factors = &b[k][column + part * shape.part_stride];                \
                    _Pragma("GCC unroll 1") for (int j = 0; j < columns; ++j) sums[j] =            \
                        STEP(factor, factors[j], sums[j]);                                         \
                }                                                                                  \
            for (int j = 0; j < columns; ++j)                                                      \
                addends[j] = END(sums[j], addends[j]);                                             \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    HANDLER(matrix_##Type) {                                                                       \
        Shape shape;                                                                               \
        memcpy(&shape, &op->imm, sizeof shape);                                                    \
        Lanes_##Type a[MOST_ELEMENTS], b[MOST_ELEMENTS], c[MOST_ELEMENTS];                         \
        const int lanes = wave->lanes, width = sizeof(Type) / 4;                                   \
        for (int first = 0; first < lanes; first += LANES) {                                       \
            const Row *a_rows = (Row *)wave_lane(place(wave, op->a), first);                       \
            const Row *b_rows = (Row *)wave_lane(place(wave, op->b), first);                       \
            const Row *c_rows = (Row *)wave_lane(place(wave, op->c), first);                       \
            for (int k = 0; k < shape.elements; ++k) {                                             \
                read_##Type##_operand(a[k] + first, a_rows, k, shape.a_type, shape.options);       \
                read_##Type##_operand(b[k] + first, b_rows, k, shape.b_type,                       \
                                      shape.options & ~NEGATES);                                   \
            }                                                                                      \
            for (int i = 0; i < shape.results; ++i)                                                \
                read_##Type##_operand(c[i] + first, c_rows, i, ELEMENT,                            \
                                      shape.options & NEGATES_ADDEND ? NEGATES : 0);               \
        }                                                                                          \
        wave->group->worker->matrix_effort += effort_of(shape, lanes);                             \
        const uint32_t *starts = place(wave, op->extra);                                           \
        if (shape.columns == 4)                                                                    \
            multiply_##Type(shape, 4, lanes, starts, a, b, c);                                     \
        else if (shape.columns == 16)                                                              \
            multiply_##Type(shape, 16, lanes, starts, a, b, c);                                    \
        else                                                                                       \
            multiply_##Type(shape, 32, lanes, starts, a, b, c);                                    \
        for (int first = 0; first < lanes; first += LANES)                                         \
            for (int i = 0; i < shape.results; ++i)                                                \
                write_##Type(wave_lane(place(wave, op->d), first) + i * width * LANES,             \
                             c[i] + first, UINT32_MAX);                                            \
        return op + 1;                                                                             \
    }

MATRIX_PRODUCT(f32, F32, FLOAT_START, fmaf, FLOAT_END)
MATRIX_PRODUCT(f64, F64, FLOAT_START, fma, FLOAT_END)
MATRIX_PRODUCT(i32, I32, INTEGER_START, INTEGER_STEP, INTEGER_END)
