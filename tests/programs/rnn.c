// Calls MIOpen's RNN functions in the ways that the probe does not.
//
//   rnn infer LAYOUT...   prints the results of a small network, whose sequences differ in length
//   rnn train BATCH       makes each call of training with 2,000 steps, and prints its status
//   rnn arena             runs a small network in a workspace of 2^31 elements and more
typedef struct miopenTensorArgument_t miopenTensorArgument_t;
#include <miopen/miopen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                                                                \
    if (call)                                                                                      \
    exit(fprintf(stderr, "%s failed\n", #call) > 0)

enum { MOST_STEPS = 2000, MOST_BATCH = 4096 };

typedef struct {
    int steps, batch, spare_states, inputs, hidden, layers, directions;
    miopenRNNMode_t cell;
    int lengths[MOST_BATCH];
    miopenRNNDescriptor_t rnn;
    miopenTensorDescriptor_t state, weights, x[MOST_STEPS], y[MOST_STEPS];
    size_t weight_bytes;
} Network;

static miopenHandle_t handle;

static miopenTensorDescriptor_t tensor(int rank, int *lengths) {
    miopenTensorDescriptor_t made;
    CHECK(miopenCreateTensorDescriptor(&made));
    CHECK(miopenSetTensorDescriptor(made, miopenFloat, rank, lengths, NULL));
    return made;
}

static void describe(Network *net) {
    CHECK(miopenCreateRNNDescriptor(&net->rnn));
    CHECK(miopenSetRNNDescriptor(net->rnn, net->hidden, net->layers, miopenRNNlinear,
                                 net->directions - 1, net->cell, miopenRNNwithBias,
                                 miopenRNNdefault, miopenFloat));
    for (int step = 0; step < net->steps; ++step) {
        int rows = 0;
        for (int sequence = 0; sequence < net->batch; ++sequence)
            rows += net->lengths[sequence] > step;
        net->x[step] = tensor(2, (int[]){rows, net->inputs});
        net->y[step] = tensor(2, (int[]){rows, net->directions * net->hidden});
    }
    const int states = net->layers * net->directions;
    net->state = tensor(3, (int[]){states, net->batch + net->spare_states, net->hidden});
    CHECK(miopenCreateTensorDescriptor(&net->weights));
    CHECK(miopenGetRNNParamsDescriptor(handle, net->rnn, net->x[0], net->weights, miopenFloat));
    CHECK(miopenGetRNNParamsSize(handle, net->rnn, net->x[0], &net->weight_bytes, miopenFloat));
}

static miopenSeqTensorDescriptor_t sequences(const Network *net, miopenRNNBaseLayout_t layout,
                                             int width) {
    miopenSeqTensorDescriptor_t made;
    CHECK(miopenCreateSeqTensorDescriptor(&made));
    CHECK(miopenSetRNNDataSeqTensorDescriptor(made, miopenFloat, layout, net->steps, net->batch,
                                              width, net->lengths, NULL));
    return made;
}

static void *allocate(size_t bytes) {
    void *buffer;
    CHECK(hipMalloc(&buffer, bytes));
    return buffer;
}

static float *random_buffer(size_t count) {
    float values[count], *buffer = allocate(sizeof values);
    for (size_t i = 0; i < count; ++i)
        values[i] = (float)rand() / (float)RAND_MAX - 0.5f;
    CHECK(hipMemcpy(buffer, values, sizeof values, hipMemcpyHostToDevice));
    return buffer;
}

static void print(const char *layout, const char *name, const float *buffer, size_t count) {
    float values[count];
    CHECK(hipMemcpy(values, buffer, sizeof values, hipMemcpyDeviceToHost));
    printf("result %s.%s", layout, name);
    for (size_t i = 0; i < count; ++i)
        printf(" %.9g", values[i]);
    printf("\n");
    fflush(stdout); // So that no warning of MIOpen's splits a line.
}

// The outputs start as noise, which shows what is written and what is left.
static void infer(const char *layout, size_t arena_bytes) {
    static Network net;
    const bool is_by_step = strstr(layout, "by-step"), is_gru = strstr(layout, "gru");
    const bool is_sorted = is_by_step || strstr(layout, "packed");
    net = (Network){.steps = 4,
                    .batch = 12,
                    .spare_states = is_gru,
                    .inputs = 7,
                    .hidden = 11,
                    .layers = 2,
                    .directions = 2,
                    .cell = is_gru ? miopenGRU : miopenLSTM};
    const int sorted[] = {4, 4, 4, 4, 4, 4, 4, 4, 3, 3, 2, 1};
    const int unsorted[] = {4, 4, 4, 4, 4, 4, 3, 1, 4, 2, 4, 3};
    memcpy(net.lengths, is_sorted ? sorted : unsorted, sizeof sorted);
    describe(&net);
    const int outputs = net.directions * net.hidden, rows = net.steps * net.batch;
    const int states = net.layers * outputs * (net.batch + net.spare_states);
    float *x = random_buffer(rows * net.inputs), *y = random_buffer(rows * outputs);
    float *hx = random_buffer(states), *cx = random_buffer(states);
    float *hy = random_buffer(states), *cy = random_buffer(states);
    float *w = random_buffer(net.weight_bytes / sizeof(float));
    size_t bytes, reserve_bytes;
    if (is_by_step) {
        if (strstr(layout, "padded"))
            CHECK(miopenSetRNNPaddingMode(net.rnn, miopenRNNIOWithPadding));
        CHECK(miopenGetRNNWorkspaceSize(handle, net.rnn, net.steps, net.x, &bytes));
        bytes += arena_bytes;
        CHECK(miopenRNNForwardInference(handle, net.rnn, net.steps, net.x, x, net.state, hx,
                                        net.state, cx, net.weights, w, net.y, y, net.state, hy,
                                        net.state, cy, allocate(bytes), bytes));
    } else {
        const miopenRNNBaseLayout_t order = is_sorted ? miopenRNNDataSeqMajorNotPadded
                                            : strstr(layout, "batch-major")
                                                ? miopenRNNDataBatchMajorPadded
                                                : miopenRNNDataSeqMajorPadded;
        const miopenSeqTensorDescriptor_t in = sequences(&net, order, net.inputs);
        CHECK(miopenGetRNNTempSpaceSizes(handle, net.rnn, in, miopenRNNTraining, &bytes,
                                         &reserve_bytes));
        CHECK(miopenRNNForward(handle, net.rnn, miopenRNNInference, in, x, net.state, hx, hy,
                               net.state, cx, cy, sequences(&net, order, outputs), y, w,
                               net.weight_bytes, allocate(bytes), bytes, allocate(reserve_bytes),
                               reserve_bytes));
    }
    // What MIOpen leaves in the padding of these two layouts is undefined.
    for (int row = 0; !is_sorted && row < rows; ++row) {
        const bool is_batch_major = strstr(layout, "batch-major");
        const int step = is_batch_major ? row % net.steps : row / net.batch;
        if (step >= net.lengths[is_batch_major ? row / net.steps : row % net.batch])
            CHECK(hipMemset(y + row * outputs, 0, outputs * sizeof(float)));
    }
    print(layout, "y", y, rows * outputs);
    print(layout, "hy", hy, states);
    print(layout, "cy", cy, states);
}

#define REPORT(function, ...)                                                                      \
    printf("status %s %d\n", #function, function(handle, net.rnn, __VA_ARGS__))

// There are no buffers, so MIOpen itself stops any call that reaches it.
static void train(int batch) {
    static Network net = {.steps = MOST_STEPS,
                          .inputs = 128,
                          .hidden = 128,
                          .layers = 1,
                          .directions = 1,
                          .cell = miopenLSTM};
    net.batch = batch;
    for (int sequence = 0; sequence < batch; ++sequence)
        net.lengths[sequence] = net.steps;
    describe(&net);
    const miopenTensorDescriptor_t h = net.state, w = net.weights;
    const miopenSeqTensorDescriptor_t x = sequences(&net, miopenRNNDataSeqMajorPadded, net.inputs);
    const miopenSeqTensorDescriptor_t y = sequences(&net, miopenRNNDataSeqMajorPadded, net.hidden);
    size_t work, reserve;
    CHECK(miopenGetRNNWorkspaceSize(handle, net.rnn, net.steps, net.x, &work));
    CHECK(miopenGetRNNTrainingReserveSize(handle, net.rnn, net.steps, net.x, &reserve));
    REPORT(miopenRNNForwardTraining, net.steps, net.x, 0, h, 0, h, 0, w, 0, net.y, 0, h, 0, h, 0, 0,
           work, 0, reserve);
    REPORT(miopenRNNBackwardData, net.steps, net.y, 0, net.y, 0, h, 0, h, 0, w, 0, h, 0, h, 0,
           net.x, 0, h, 0, h, 0, 0, work, 0, reserve);
    REPORT(miopenRNNBackwardWeights, net.steps, net.x, 0, h, 0, net.y, 0, w, 0, 0, work, 0,
           reserve);
    CHECK(miopenGetRNNTempSpaceSizes(handle, net.rnn, x, miopenRNNTraining, &work, &reserve));
    REPORT(miopenRNNForward, miopenRNNTraining, x, 0, h, 0, 0, h, 0, 0, y, 0, 0, net.weight_bytes,
           0, work, 0, reserve);
    REPORT(miopenRNNBackwardSeqData, y, 0, 0, h, 0, 0, 0, h, 0, 0, 0, x, 0, 0, net.weight_bytes, 0,
           work, 0, reserve);
    REPORT(miopenRNNBackwardWeightsSeqTensor, x, 0, h, 0, y, 0, 0, net.weight_bytes, 0, work, 0,
           reserve);
}

int main(int count, char **words) {
    CHECK(miopenCreate(&handle));
    if (strcmp(words[1], "train") == 0)
        train(atoi(words[2]));
    else if (strcmp(words[1], "arena") == 0)
        infer("by-step", sizeof(float) << 31);
    else
        for (int i = 2; i < count; ++i)
            infer(words[i], 0);
}
