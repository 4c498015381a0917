// LSTM, through the API that PyTorch and TensorFlow use.
#include "probe.h"

#include <stdlib.h>

static miopenRNNDescriptor_t describe_lstm(miopenHandle_t handle) {
    miopenRNNDescriptor_t rnn;
    CALL(miopenCreateRNNDescriptor, &rnn);
    const int hidden = number_option("hidden"), layers = number_option("layers");
    const miopenRNNDirectionMode_t direction =
        number_option("bidirectional") ? miopenRNNbidirection : miopenRNNunidirection;
    const float rate = strtof(option("dropout"), NULL);
    if (rate == 0) {
        CALL(miopenSetRNNDescriptor, rnn, hidden, layers, miopenRNNlinear, direction, miopenLSTM,
             miopenRNNwithBias, miopenRNNdefault, data_type());
        return rnn;
    }
    miopenDropoutDescriptor_t dropout;
    size_t state_size;
    CALL(miopenCreateDropoutDescriptor, &dropout);
    CALL(miopenDropoutGetStatesSize, handle, &state_size);
    CALL(miopenSetDropoutDescriptor, dropout, handle, rate, allocate(state_size), state_size, 0,
         false, false, MIOPEN_RNG_PSEUDO_XORWOW);
    CALL(miopenSetRNNDescriptor_V2, rnn, hidden, layers, dropout, miopenRNNlinear, direction,
         miopenLSTM, miopenRNNwithBias, miopenRNNdefault, data_type());
    return rnn;
}

// A sequence has one descriptor for each step, and one buffer for all.
typedef struct {
    miopenTensorDescriptor_t *steps;
    void *data;
} Sequence;

static Sequence sequence(int steps, int batch, int width) {
    Sequence made = {.data = allocate(bytes_of((Shape){3, {steps, batch, width}}, data_type()))};
    made.steps = malloc(steps * sizeof *made.steps);
    const miopenTensorDescriptor_t step = describe((Shape){2, {batch, width}}, data_type(), false);
    for (int i = 0; i < steps; ++i)
        made.steps[i] = step;
    return made;
}

void run_lstm(miopenHandle_t handle) {
    const int steps = number_option("steps"), batch = number_option("batch");
    const int inputs = number_option("input_size"), hidden = number_option("hidden");
    const int directions = 1 + number_option("bidirectional");
    const Shape state = {3, {directions * number_option("layers"), batch, hidden}};
    const miopenDataType_t type = data_type();
    const miopenRNNDescriptor_t rnn = describe_lstm(handle);

    const Sequence x = sequence(steps, batch, inputs);
    const Sequence y = sequence(steps, batch, directions * hidden);
    const Tensor hx = tensor(state, type, false), cx = tensor(state, type, false);
    const Tensor hy = tensor(state, type, false), cy = tensor(state, type, false);
    const miopenTensorDescriptor_t h = hx.descriptor;

    size_t weights_size, work_size, reserve_size;
    miopenTensorDescriptor_t w;
    CALL(miopenCreateTensorDescriptor, &w);
    CALL(miopenGetRNNParamsDescriptor, handle, rnn, x.steps[0], w, type);
    CALL(miopenGetRNNParamsSize, handle, rnn, x.steps[0], &weights_size, type);
    CALL(miopenGetRNNWorkspaceSize, handle, rnn, steps, x.steps, &work_size);
    void *weights = allocate(weights_size), *work = allocate(work_size);

    if (number_option("inference")) {
        begin_pass("forward");
        CALL(miopenRNNForwardInference, handle, rnn, steps, x.steps, x.data, h, hx.data, h, cx.data,
             w, weights, y.steps, y.data, h, hy.data, h, cy.data, work, work_size);
        return;
    }

    // Each pass needs what the one before it leaves in the buffers, so those run too.
    CALL(miopenGetRNNTrainingReserveSize, handle, rnn, steps, x.steps, &reserve_size);
    void *reserve = allocate(reserve_size);
    begin_pass("forward");
    CALL(miopenRNNForwardTraining, handle, rnn, steps, x.steps, x.data, h, hx.data, h, cx.data, w,
         weights, y.steps, y.data, h, hy.data, h, cy.data, work, work_size, reserve, reserve_size);
    if (option_is("passes", "forward"))
        return;

    const Sequence dx = sequence(steps, batch, inputs);
    const Sequence dy = sequence(steps, batch, directions * hidden);
    const Tensor dhx = tensor(state, type, false), dcx = tensor(state, type, false);
    const Tensor dhy = tensor(state, type, false), dcy = tensor(state, type, false);
    begin_pass("backward-data");
    CALL(miopenRNNBackwardData, handle, rnn, steps, y.steps, y.data, dy.steps, dy.data, h, dhy.data,
         h, dcy.data, w, weights, h, hx.data, h, cx.data, dx.steps, dx.data, h, dhx.data, h,
         dcx.data, work, work_size, reserve, reserve_size);
    if (begin_pass("backward-weights"))
        CALL(miopenRNNBackwardWeights, handle, rnn, steps, x.steps, x.data, h, hx.data, dy.steps,
             dy.data, w, allocate(weights_size), work, work_size, reserve, reserve_size);
}
