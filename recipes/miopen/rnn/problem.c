// Reads the sizes of a call from its descriptors, and describes a part of it.
#include "rnn.h"

// Callers such as PyTorch add dimensions of length 1.
static miopenStatus_t read_tensor(miopenTensorDescriptor_t tensor, miopenDataType_t *type,
                                  int count, int *first_lengths) {
    int rank;
    TRY(miopenGetTensorDescriptorSize(tensor, &rank));
    if (rank < count)
        return miopenStatusBadParm;
    int lengths[rank], strides[rank];
    TRY(miopenGetTensorDescriptor(tensor, type, lengths, strides));
    for (int i = 0; i < count; ++i)
        if ((first_lengths[i] = lengths[i]) <= 0)
            return miopenStatusBadParm;
    return miopenStatusSuccess;
}

static miopenStatus_t read_first_step(Problem *problem) {
    miopenRNNPaddingMode_t padding;
    int lengths[2];
    if (!problem->by_step || problem->steps <= 0)
        return miopenStatusBadParm;
    TRY(read_tensor(problem->by_step[0], &problem->type, 2, lengths));
    TRY(miopenGetRNNPaddingMode(problem->rnn, &padding));
    problem->batch = lengths[0];
    problem->x.width = lengths[1];
    problem->x.layout = padding == miopenRNNIOWithPadding ? miopenRNNDataSeqMajorPadded
                                                          : miopenRNNDataSeqMajorNotPadded;
    return miopenStatusSuccess;
}

static miopenStatus_t read_whole(miopenSeqTensorDescriptor_t tensor, Problem *problem, Side *side) {
    return miopenGetRNNDataSeqTensorDescriptor(tensor, &problem->type, &side->layout,
                                               &problem->steps, &problem->batch, &side->width, 0,
                                               NULL, side->marker);
}

miopenStatus_t read_problem(Problem *problem, miopenTensorDescriptor_t state) {
    miopenRNNMode_t cell;
    miopenRNNAlgo_t algorithm;
    miopenRNNInputMode_t input;
    miopenRNNDirectionMode_t direction;
    miopenRNNBiasMode_t bias;
    miopenDataType_t state_type;
    int layers, state_lengths[3];
    TRY(problem->as_whole ? read_whole(problem->as_whole, problem, &problem->x)
                          : read_first_step(problem));
    TRY(miopenGetRNNDescriptor(problem->rnn, &cell, &algorithm, &input, &direction, &bias,
                               &problem->hidden, &layers));
    TRY(read_tensor(state, &state_type, 3, state_lengths));
    const int directions = direction == miopenRNNbidirection ? 2 : 1;
    problem->y = (Side){problem->x.layout, directions * problem->hidden};
    problem->states = directions * layers;
    problem->state_batch = state_lengths[1];
    problem->has_cells = cell == miopenLSTM;

    const double gates = cell == miopenLSTM ? 4 : cell == miopenGRU ? 3 : 1;
    const double inputs = input == miopenRNNskip ? 0 : problem->x.width;
    const double fed_forward = inputs + (layers - 1.0) * problem->y.width;
    const double fed_back = (double)layers * problem->hidden;
    const double biases = bias == miopenRNNwithBias ? 2.0 * layers : 0;
    problem->weights = gates * problem->y.width * (fed_forward + fed_back + biases);
    return miopenStatusSuccess;
}

miopenStatus_t read_lengths(Problem *problem) {
    miopenDataType_t type;
    if (!(problem->lengths = calloc(problem->batch, sizeof(int))))
        return miopenStatusAllocFailed;
    if (problem->as_whole) {
        miopenRNNBaseLayout_t layout;
        int steps, batch, width;
        return miopenGetRNNDataSeqTensorDescriptor(problem->as_whole, &type, &layout, &steps,
                                                   &batch, &width, problem->batch, problem->lengths,
                                                   NULL);
    }
    // A sequence ends with the last step whose batch has it.
    for (int step = problem->steps - 1, known = 0; step >= 0; --step) {
        int rows;
        TRY(read_tensor(problem->by_step[step], &type, 1, &rows));
        if (rows < known || rows > problem->batch)
            return miopenStatusBadParm;
        while (known < rows)
            problem->lengths[known++] = step + 1;
    }
    return miopenStatusSuccess;
}

// The lengths must descend, as they do in every call by step and in every layout with no padding.
static int sequences_in_step(const Problem *problem, int step) {
    int low = 0, high = problem->batch;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (problem->lengths[middle] > step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

miopenStatus_t read_output_by_step(const Problem *problem, const miopenTensorDescriptor_t *y) {
    if (!y)
        return miopenStatusBadParm;
    for (int step = 0; step < problem->steps; ++step) {
        miopenDataType_t type;
        int lengths[2];
        TRY(read_tensor(y[step], &type, 2, lengths));
        if (lengths[0] != sequences_in_step(problem, step) || lengths[1] != problem->y.width)
            return miopenStatusBadParm;
    }
    return miopenStatusSuccess;
}

miopenStatus_t read_output_as_whole(Problem *problem, miopenSeqTensorDescriptor_t y) {
    // MIOpen writes a marker only if there is one, so two buffers that differed then agree.
    Problem told;
    Side side = {.marker = {0}}, again = {.marker = {1}};
    TRY(read_whole(y, &told, &side));
    TRY(read_whole(y, &told, &again));
    side.has_marker = side.marker[0] == again.marker[0];
    if (told.type != problem->type || told.steps != problem->steps ||
        told.batch != problem->batch || side.width != problem->y.width)
        return miopenStatusBadParm;
    // MIOpen converts no layout if the input has no padding.
    if (is_padded(&problem->x))
        problem->y = side;
    return miopenStatusSuccess;
}

void release_problem(Problem *problem) { free(problem->lengths); }

Problem part_of(const Problem *problem, int first, int batch) {
    Problem part = *problem;
    part.lengths += first;
    part.batch = part.state_batch = batch;
    if (part.by_step) // No step may be empty.
        part.steps = part.lengths[0];
    return part;
}

size_t element_bytes(const Problem *problem) { return problem->type == miopenFloat ? 4 : 2; }

bool is_padded(const Side *side) { return side->layout != miopenRNNDataSeqMajorNotPadded; }

int rows_in_step(const Problem *problem, const Side *side, int step) {
    return is_padded(side) ? problem->batch : sequences_in_step(problem, step);
}

size_t rows_in_all(const Problem *problem, const Side *side) {
    size_t rows = 0;
    for (int step = 0; step < problem->steps; ++step)
        rows += rows_in_step(problem, side, step);
    return rows;
}

miopenStatus_t describe(const Problem *problem, const Side *side, Described *described) {
    if (problem->as_whole) {
        TRY(miopenCreateSeqTensorDescriptor(&described->as_whole));
        return miopenSetRNNDataSeqTensorDescriptor(
            described->as_whole, problem->type, side->layout, problem->steps, problem->batch,
            side->width, problem->lengths, side->has_marker ? (void *)side->marker : NULL);
    }
    if (!(described->by_step = calloc(problem->steps, sizeof *described->by_step)))
        return miopenStatusAllocFailed;
    described->steps = problem->steps;
    for (int step = 0, before = 0; step < problem->steps; ++step) {
        miopenTensorDescriptor_t *tensor = &described->by_step[step];
        int lengths[] = {sequences_in_step(problem, step), side->width};
        if (lengths[0] == before) {
            *tensor = tensor[-1];
            continue;
        }
        TRY(miopenCreateTensorDescriptor(tensor));
        TRY(miopenSetTensorDescriptor(*tensor, problem->type, 2, lengths, NULL));
        before = lengths[0];
    }
    return miopenStatusSuccess;
}

void release_described(Described *described) {
    for (int step = 0; step < described->steps; ++step) {
        const miopenTensorDescriptor_t *tensor = &described->by_step[step];
        if (*tensor && (step == described->steps - 1 || *tensor != tensor[1]))
            miopenDestroyTensorDescriptor(*tensor);
    }
    free(described->by_step);
    if (described->as_whole)
        miopenDestroySeqTensorDescriptor(described->as_whole);
}
