// Whether MIOpen can count the elements of a call's buffers, and for how large a batch.
#include "rnn.h"

#include <stdio.h>
#include <string.h>

// Counts are doubles, whose products cannot wrap. They are exact far beyond the limit.
static void note(Needs *needs, const char *buffer, double elements) {
    if (elements > MOST_ELEMENTS && elements > needs->elements) {
        needs->too_large = buffer;
        needs->elements = elements;
    }
}

static void note_tensors(Needs *needs, const Problem *problem, double x_rows, double y_rows) {
    note(needs, "input", x_rows * problem->x.width);
    note(needs, "output", y_rows * problem->y.width);
    note(needs, "hidden state", (double)problem->states * problem->state_batch * problem->hidden);
    note(needs, "weight tensor", problem->weights);
}

static miopenStatus_t ask_for_sizes(const Problem *problem, Needs *needs) {
    RELEASED_BY(release_described) Described x = {0};
    TRY(describe(problem, &problem->x, &x));
    if (x.as_whole)
        return miopenGetRNNTempSpaceSizes(problem->handle, problem->rnn, x.as_whole, problem->mode,
                                          &needs->workspace_bytes, &needs->reserve_bytes);
    if (problem->mode == miopenRNNTraining)
        TRY(miopenGetRNNTrainingReserveSize(problem->handle, problem->rnn, x.steps, x.by_step,
                                            &needs->reserve_bytes));
    return miopenGetRNNWorkspaceSize(problem->handle, problem->rnn, x.steps, x.by_step,
                                     &needs->workspace_bytes);
}

// MIOpen removes padding in the first part of the workspace, and counts only the rest.
static miopenStatus_t subtract_conversion(const Problem *problem, size_t *workspace_bytes) {
    Problem packed = *problem;
    packed.x.layout = miopenRNNDataSeqMajorNotPadded;
    if (problem->by_step) {
        const size_t width = (size_t)problem->x.width + problem->y.width;
        *workspace_bytes -= rows_in_all(&packed, &packed.x) * width * element_bytes(problem);
        return miopenStatusSuccess;
    }
    // These sizes hold for any lengths, but with no padding the lengths must be sorted.
    if (!(packed.lengths = malloc(packed.batch * sizeof(int))))
        return miopenStatusAllocFailed;
    for (int sequence = 0; sequence < packed.batch; ++sequence)
        packed.lengths[sequence] = packed.steps;
    Needs needs = {0};
    const miopenStatus_t status = ask_for_sizes(&packed, &needs);
    release_problem(&packed);
    *workspace_bytes = needs.workspace_bytes;
    return status;
}

miopenStatus_t needs_of(const Problem *problem, Needs *needs) {
    *needs = (Needs){0};
    note_tensors(needs, problem, rows_in_all(problem, &problem->x),
                 rows_in_all(problem, &problem->y));
    if (needs->too_large)
        return miopenStatusSuccess;
    TRY(ask_for_sizes(problem, needs));
    size_t counted_bytes = needs->workspace_bytes;
    if (is_padded(&problem->x))
        TRY(subtract_conversion(problem, &counted_bytes));
    note(needs, "workspace", counted_bytes / element_bytes(problem));
    if (problem->mode == miopenRNNTraining)
        note(needs, "reserve space", needs->reserve_bytes / element_bytes(problem));
    return miopenStatusSuccess;
}

static bool is_countable(const Problem *problem, const size_t *bytes) {
    return !bytes || *bytes / element_bytes(problem) <= MOST_ELEMENTS;
}

miopenStatus_t check_counts(Problem *problem, size_t *workspace_bytes, size_t *reserve_bytes,
                            bool *fits) {
    // Nearly every call ends here. MIOpen itself refuses a space that is smaller than it needs.
    const double most_rows = (double)problem->steps * problem->batch;
    Needs needs = {0};
    note_tensors(&needs, problem, most_rows, most_rows);
    *fits = !needs.too_large && is_countable(problem, workspace_bytes) &&
            is_countable(problem, reserve_bytes);
    if (*fits)
        return miopenStatusSuccess;

    TRY(read_lengths(problem));
    TRY(needs_of(problem, &needs));
    *fits = !needs.too_large;
    if (*fits && !is_countable(problem, workspace_bytes) &&
        *workspace_bytes > needs.workspace_bytes)
        *workspace_bytes = needs.workspace_bytes;
    if (*fits && !is_countable(problem, reserve_bytes) && *reserve_bytes > needs.reserve_bytes)
        *reserve_bytes = needs.reserve_bytes;
    return miopenStatusSuccess;
}

miopenStatus_t largest_batch(const Problem *problem, int first, const size_t *room, int *batch) {
    int low = 0, high = problem->batch - first;
    while (low < high) {
        const Problem part = part_of(problem, first, high - (high - low) / 2);
        Needs needs;
        TRY(needs_of(&part, &needs));
        if (needs.too_large || (room && copies_bytes(&part) + needs.workspace_bytes > *room))
            high = part.batch - 1;
        else
            low = part.batch;
    }
    *batch = low;
    return miopenStatusSuccess;
}

typedef struct {
    char text[64];
} Number;

static Number with_commas(double value) {
    char digits[48];
    Number number = {{0}};
    snprintf(digits, sizeof digits, "%.0f", value);
    char *end = number.text;
    for (int count = strlen(digits), i = 0; i < count; ++i) {
        if (i && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return number;
}

miopenStatus_t refuse(const Problem *problem) {
    Needs needs;
    int batch;
    char advice[128] = "Not even a batch of 1 fits: use fewer steps or a smaller network.";
    TRY(needs_of(problem, &needs));
    TRY(largest_batch(problem, 0, NULL, &batch));
    if (batch)
        snprintf(advice, sizeof advice, "The largest batch that fits is %s.",
                 with_commas(batch).text);
    fprintf(stderr,
            "MIOpen Error: %s is refused: its %s has %s elements, which exceeds the 32-bit limit "
            "of %s. %s\n",
            problem->function, needs.too_large, with_commas(needs.elements).text,
            with_commas(MOST_ELEMENTS).text, advice);
    return miopenStatusBadParm;
}
