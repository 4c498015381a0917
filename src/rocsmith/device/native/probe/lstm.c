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
    CALL(miopenSetDropoutDescriptor, dropout, handle, rate, allocate("dropout states", state_size),
         state_size, 0, false, false, MIOPEN_RNG_PSEUDO_XORWOW);
    CALL(miopenSetRNNDescriptor_V2, rnn, hidden, layers, dropout, miopenRNNlinear, direction,
         miopenLSTM, miopenRNNwithBias, miopenRNNdefault, data_type());
    return rnn;
}

// A sequence has one descriptor for each step, and one buffer for all.
typedef struct {
    miopenTensorDescriptor_t *steps;
    Tensor all;
} Sequence;

static Sequence sequence(const char *name, int width) {
    const int steps = number_option("steps"), batch = number_option("batch");
    const size_t bytes = bytes_of((Shape){3, {steps, batch, width}}, data_type());
    Sequence made = {.all = {name, NULL, allocate(name, bytes), bytes}};
    made.steps = malloc(steps * sizeof *made.steps);
    made.all.descriptor = describe((Shape){2, {batch, width}}, data_type(), false);
    for (int i = 0; i < steps; ++i)
        made.steps[i] = made.all.descriptor;
    return made;
}

static int directions(void) { return 1 + number_option("bidirectional"); }

static Tensor state(const char *name) {
    const int layers = directions() * number_option("layers");
    const Shape shape = {3, {layers, number_option("batch"), number_option("hidden")}};
    return tensor(name, shape, data_type(), false);
}

// The file has, for each layer and direction, MIOpen's eight matrices and then its eight biases.
// Where each lies in the one buffer is MIOpen's to say.
static void move_weights(miopenRNNDescriptor_t rnn, miopenTensorDescriptor_t x, Tensor weights,
                         typeof(load_pieces) *move) {
    enum { EACH = 8 };
    if (!optional("data"))
        return;
    const size_t count = 2 * EACH * directions() * number_option("layers");
    Tensor *pieces = malloc(count * sizeof *pieces);
    for (size_t i = 0, offset; i < count; ++i) {
        pieces[i] = weights;
        CALL(miopenCreateTensorDescriptor, &pieces[i].descriptor);
        check((i / EACH % 2 ? miopenGetRNNLayerBiasOffset : miopenGetRNNLayerParamOffset)(
                  rnn, i / (2 * EACH), x, i % EACH, pieces[i].descriptor, &offset),
              "GetRNNLayerOffset");
        CALL(miopenGetTensorNumBytes, pieces[i].descriptor, &pieces[i].bytes);
        pieces[i].data = (char *)weights.data + offset * bytes_of((Shape){0}, data_type());
    }
    move(pieces, count);
    free(pieces);
}

void run_lstm(miopenHandle_t handle) {
    const int steps = number_option("steps"), inputs = number_option("input_size");
    const int outputs = directions() * number_option("hidden");
    const miopenRNNDescriptor_t rnn = describe_lstm(handle);
    const Sequence x = sequence("x", inputs), y = sequence("y", outputs);
    const Tensor hx = load(state("hx")), cx = load(state("cx")), hy = state("hy"), cy = state("cy");
    const miopenTensorDescriptor_t h = hx.descriptor;
    Tensor w = {"w"};
    size_t work_size, reserve_size;
    CALL(miopenCreateTensorDescriptor, &w.descriptor);
    CALL(miopenGetRNNParamsDescriptor, handle, rnn, x.steps[0], w.descriptor, data_type());
    CALL(miopenGetRNNParamsSize, handle, rnn, x.steps[0], &w.bytes, data_type());
    CALL(miopenGetRNNWorkspaceSize, handle, rnn, steps, x.steps, &work_size);
    w.data = allocate(w.name, w.bytes);
    void *work = allocate("workspace", work_size), *reserve = NULL;
    load(x.all);
    move_weights(rnn, x.steps[0], w, load_pieces);

    if (number_option("inference")) {
        begin_pass("forward");
        CALL(miopenRNNForwardInference, handle, rnn, steps, x.steps, x.all.data, h, hx.data, h,
             cx.data, w.descriptor, w.data, y.steps, y.all.data, h, hy.data, h, cy.data, work,
             work_size);
    } else {
        // Each pass needs what the one before it leaves in the buffers, so those run too.
        CALL(miopenGetRNNTrainingReserveSize, handle, rnn, steps, x.steps, &reserve_size);
        reserve = allocate("reserve", reserve_size);
        begin_pass("forward");
        CALL(miopenRNNForwardTraining, handle, rnn, steps, x.steps, x.all.data, h, hx.data, h,
             cx.data, w.descriptor, w.data, y.steps, y.all.data, h, hy.data, h, cy.data, work,
             work_size, reserve, reserve_size);
    }
    save(y.all);
    save(hy);
    save(cy);
    if (option_is("passes", "forward"))
        return;

    const Sequence dx = sequence("dx", inputs), dy = sequence("dy", outputs);
    const Tensor dhx = state("dhx"), dcx = state("dcx");
    const Tensor dhy = load(state("dhy")), dcy = load(state("dcy"));
    load(dy.all);
    begin_pass("backward-data");
    CALL(miopenRNNBackwardData, handle, rnn, steps, y.steps, y.all.data, dy.steps, dy.all.data, h,
         dhy.data, h, dcy.data, w.descriptor, w.data, h, hx.data, h, cx.data, dx.steps, dx.all.data,
         h, dhx.data, h, dcx.data, work, work_size, reserve, reserve_size);
    save(dx.all);
    save(dhx);
    save(dcx);
    if (!begin_pass("backward-weights"))
        return;

    const Tensor dw = {"dw", w.descriptor, allocate("dw", w.bytes), w.bytes};
    CALL(miopenRNNBackwardWeights, handle, rnn, steps, x.steps, x.all.data, h, hx.data, y.steps,
         y.all.data, dw.descriptor, dw.data, work, work_size, reserve, reserve_size);
    move_weights(rnn, x.steps[0], dw, save_pieces);
}
