// Forward inference in parts of the batch, whose sequences do not depend on each other.
//
// A part's rows lie scattered in the caller's tensors, so they are copied in and out on MIOpen's
// stream. The copies are kept in the caller's workspace, which is sized for the whole batch.
#include "rnn.h"

enum { ALIGNMENT = 256 };

typedef struct {
    const Problem *whole;
    Problem part;
    int first; // The part's first sequence.
    hipStream_t stream;
} Split;

// Where a part's tensors are, in bytes from the start of the workspace.
typedef struct {
    size_t x, y, hx, cx, hy, cy, end;
} Copies;

typedef enum { INTO_PART, OUT_OF_PART } Direction;

static size_t row_bytes(const Problem *problem, int width) {
    return width * element_bytes(problem);
}

static size_t take(size_t *end, size_t bytes) {
    const size_t start = *end;
    *end += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return start;
}

static Copies place_copies(const Problem *part) {
    const size_t state_bytes = row_bytes(part, part->hidden) * part->states * part->batch;
    Copies at = {0};
    at.x = take(&at.end, rows_in_all(part, &part->x) * row_bytes(part, part->x.width));
    at.y = take(&at.end, rows_in_all(part, &part->y) * row_bytes(part, part->y.width));
    at.hx = take(&at.end, state_bytes);
    at.hy = take(&at.end, state_bytes);
    at.cx = take(&at.end, part->has_cells ? state_bytes : 0);
    at.cy = take(&at.end, part->has_cells ? state_bytes : 0);
    return at;
}

size_t copies_bytes(const Problem *part) { return place_copies(part).end; }

static miopenStatus_t status_of(hipError_t error) {
    return error == hipSuccess ? miopenStatusSuccess : miopenStatusUnknownError;
}

static miopenStatus_t copy(const Split *split, Direction direction, const char *in_whole,
                           char *in_part, size_t bytes) {
    void *to = direction == INTO_PART ? in_part : (char *)in_whole;
    const void *from = direction == INTO_PART ? in_whole : in_part;
    return bytes ? status_of(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, split->stream))
                 : miopenStatusSuccess;
}

static miopenStatus_t copy_sequences(const Split *split, Direction direction, const Side *side,
                                     const char *in_whole, char *in_part) {
    const Problem *part = &split->part;
    const size_t row = row_bytes(part, side->width);
    if (side->layout == miopenRNNDataBatchMajorPadded) {
        const size_t sequence = row * part->steps;
        return copy(split, direction, in_whole + split->first * sequence, in_part,
                    part->batch * sequence);
    }
    for (int step = 0; step < part->steps; ++step) {
        const size_t bytes = rows_in_step(part, side, step) * row;
        TRY(copy(split, direction, in_whole + split->first * row, in_part, bytes));
        in_whole += rows_in_step(split->whole, side, step) * row;
        in_part += bytes;
    }
    return miopenStatusSuccess;
}

static miopenStatus_t copy_states(const Split *split, Direction direction, const char *in_whole,
                                  char *in_part) {
    const Problem *part = &split->part;
    const size_t row = row_bytes(part, part->hidden), bytes = part->batch * row;
    for (size_t state = 0; in_whole && state < (size_t)part->states; ++state)
        TRY(copy(split, direction,
                 in_whole + (state * split->whole->state_batch + split->first) * row,
                 in_part + state * bytes, bytes));
    return miopenStatusSuccess;
}

// MIOpen clears the final states that belong to no sequence.
static miopenStatus_t clear_spare_states(const Problem *problem, char *states, hipStream_t stream) {
    const size_t row = row_bytes(problem, problem->hidden);
    const size_t spare_bytes = (problem->state_batch - problem->batch) * row;
    for (size_t state = 0; states && spare_bytes && state < (size_t)problem->states; ++state) {
        char *spare = states + (state * problem->state_batch + problem->batch) * row;
        TRY(status_of(hipMemsetAsync(spare, 0, spare_bytes, stream)));
    }
    return miopenStatusSuccess;
}

static void release_tensor(miopenTensorDescriptor_t *tensor) {
    if (*tensor)
        miopenDestroyTensorDescriptor(*tensor);
}

static miopenStatus_t infer(const Problem *part, Buffers own) {
    RELEASED_BY(release_described) Described x = {0};
    RELEASED_BY(release_described) Described y = {0};
    RELEASED_BY(release_tensor) miopenTensorDescriptor_t state = NULL;
    int lengths[] = {part->states, part->batch, part->hidden};
    TRY(describe(part, &part->x, &x));
    TRY(describe(part, &part->y, &y));
    TRY(miopenCreateTensorDescriptor(&state));
    TRY(miopenSetTensorDescriptor(state, part->type, 3, lengths, NULL));
    if (x.as_whole)
        return miopenRNNForward(part->handle, part->rnn, miopenRNNInference, x.as_whole, own.x,
                                state, own.hx, own.hy, state, own.cx, own.cy, y.as_whole, own.y,
                                own.w, own.w_bytes, own.workspace, own.workspace_bytes, own.reserve,
                                own.reserve_bytes);
    return miopenRNNForwardInference(part->handle, part->rnn, x.steps, x.by_step, own.x, state,
                                     own.hx, state, own.cx, own.w_descriptor, own.w, y.by_step,
                                     own.y, state, own.hy, state, own.cy, own.workspace,
                                     own.workspace_bytes);
}

static miopenStatus_t infer_part(const Split *split, Buffers given) {
    const Problem *part = &split->part;
    const Copies at = place_copies(part);
    char *copies = given.workspace;
    Needs needs;
    TRY(needs_of(part, &needs));
    if (at.end + needs.workspace_bytes > given.workspace_bytes)
        return miopenStatusInternalError;

    TRY(copy_sequences(split, INTO_PART, &part->x, given.x, copies + at.x));
    if (is_padded(&part->y)) // MIOpen may leave the padding as it is.
        TRY(copy_sequences(split, INTO_PART, &part->y, given.y, copies + at.y));
    TRY(copy_states(split, INTO_PART, given.hx, copies + at.hx));
    TRY(copy_states(split, INTO_PART, given.cx, copies + at.cx));

    Buffers own = given;
    own.x = copies + at.x;
    own.y = copies + at.y;
    own.hx = given.hx ? copies + at.hx : NULL;
    own.cx = given.cx ? copies + at.cx : NULL;
    own.hy = given.hy ? copies + at.hy : NULL;
    own.cy = given.cy ? copies + at.cy : NULL;
    own.workspace = copies + at.end;
    own.workspace_bytes = needs.workspace_bytes;
    TRY(infer(part, own));

    TRY(copy_sequences(split, OUT_OF_PART, &part->y, given.y, own.y));
    TRY(copy_states(split, OUT_OF_PART, given.hy, own.hy));
    return copy_states(split, OUT_OF_PART, given.cy, own.cy);
}

static int divided_up(int dividend, int divisor) { return (dividend - 1) / divisor + 1; }

miopenStatus_t infer_in_parts(const Problem *problem, Buffers buffers) {
    if (!buffers.x || !buffers.y || !buffers.w || !buffers.workspace ||
        problem->state_batch < problem->batch)
        return miopenStatusBadParm;
    if (!problem->has_cells)
        buffers.cx = buffers.cy = NULL;
    Split split = {.whole = problem};
    TRY(miopenGetStream(problem->handle, &split.stream));
    for (; split.first < problem->batch; split.first += split.part.batch) {
        int most;
        TRY(largest_batch(problem, split.first, &buffers.workspace_bytes, &most));
        if (!most)
            return refuse(problem);
        // Parts of one size share their kernels.
        const int rest = problem->batch - split.first;
        split.part = part_of(problem, split.first, divided_up(rest, divided_up(rest, most)));
        TRY(infer_part(&split, buffers));
    }
    TRY(clear_spare_states(problem, buffers.hy, split.stream));
    return clear_spare_states(problem, buffers.cy, split.stream);
}
