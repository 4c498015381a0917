// Keeps MIOpen's RNN calls within its 32-bit counts of elements.
//
// MIOpen takes the length of each buffer as an int. Past 2^31 that turns negative, and past 2^32
// it wraps, so that MIOpen clears a part of the workspace and goes on. Inference that is too large
// runs here in parts of the batch, and any other such call is refused.
#pragma once
#define __HIP_PLATFORM_AMD__
// miopen.h uses this name as only C++ may.
typedef struct miopenTensorArgument_t miopenTensorArgument_t;
#include <limits.h>
#include <miopen/miopen.h>
#include <stdbool.h>
#include <stdlib.h>

#ifndef MOST_ELEMENTS // The tests build with a small limit, so that a CPU can check a split.
#define MOST_ELEMENTS INT_MAX
#endif

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const miopenStatus_t tried = (call);                                                       \
        if (tried != miopenStatusSuccess)                                                          \
            return tried;                                                                          \
    } while (0)
#define RELEASED_BY(function) __attribute__((cleanup(function)))

// How the input or the output lies in memory. A row is one step of one sequence.
typedef struct {
    miopenRNNBaseLayout_t layout;
    int width;
    bool has_marker;
    char marker[sizeof(double)]; // The value of the padding.
} Side;

// The sizes of one call.
typedef struct {
    const char *function;
    miopenHandle_t handle;
    miopenRNNDescriptor_t rnn;
    miopenRNNFWDMode_t mode;
    // The caller describes its input in one of these two ways, and a part is described the same.
    const miopenTensorDescriptor_t *by_step;
    miopenSeqTensorDescriptor_t as_whole;
    miopenDataType_t type;
    Side x, y;
    int steps, batch;
    int *lengths; // Of each sequence. Read only for a call that is near the limit.
    int hidden;
    int states;      // One for each layer and direction.
    int state_batch; // It may be larger than the batch.
    bool has_cells;
    double weights;
} Problem;

// Descriptors of one side of a problem, of the kind that its caller uses.
typedef struct {
    int steps;
    miopenTensorDescriptor_t *by_step;
    miopenSeqTensorDescriptor_t as_whole;
} Described;

// The buffers of an inference call. Each state may be null.
typedef struct {
    const char *x, *hx, *cx;
    char *y, *hy, *cy;
    miopenTensorDescriptor_t w_descriptor; // Only calls by step have it, and the others w_bytes.
    const void *w;
    size_t w_bytes;
    char *workspace;
    size_t workspace_bytes;
    void *reserve;
    size_t reserve_bytes;
} Buffers;

// problem.c

// Fills in a problem whose first members are set. It fails only where MIOpen would fail too.
miopenStatus_t read_problem(Problem *problem, miopenTensorDescriptor_t state);
miopenStatus_t read_lengths(Problem *problem);
// Each fails unless the caller's output matches its input.
miopenStatus_t read_output_by_step(const Problem *problem, const miopenTensorDescriptor_t *y);
miopenStatus_t read_output_as_whole(Problem *problem, miopenSeqTensorDescriptor_t y);
void release_problem(Problem *problem);
// Returns the problem of some sequences. It shares the lengths, and is not released.
Problem part_of(const Problem *problem, int first, int batch);
size_t element_bytes(const Problem *problem);
bool is_padded(const Side *side);
int rows_in_step(const Problem *problem, const Side *side, int step);
size_t rows_in_all(const Problem *problem, const Side *side);
miopenStatus_t describe(const Problem *problem, const Side *side, Described *described);
void release_described(Described *described);

// counts.c

typedef struct {
    size_t workspace_bytes,
        reserve_bytes;     // As MIOpen asks for them. Valid if nothing is too large.
    const char *too_large; // The name of a buffer, or null.
    double elements;       // Of that buffer.
} Needs;

miopenStatus_t needs_of(const Problem *problem, Needs *needs);
// Tells whether MIOpen can count a call's buffers. If so, it lowers each size that is too large
// only because the caller has given more than is needed. Inference passes no `reserve_bytes`.
miopenStatus_t check_counts(Problem *problem, size_t *workspace_bytes, size_t *reserve_bytes,
                            bool *fits);
// Finds how many sequences, from `first` on, MIOpen can count. With `room`, their copies and their
// workspace must also fit in so many bytes.
miopenStatus_t largest_batch(const Problem *problem, int first, const size_t *room, int *batch);
// Says on stderr why a call is too large, and returns its status.
miopenStatus_t refuse(const Problem *problem);

// split.c

size_t copies_bytes(const Problem *part);
miopenStatus_t infer_in_parts(const Problem *problem, Buffers buffers);
