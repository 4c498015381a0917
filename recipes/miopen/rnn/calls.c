// The functions that take the place of MIOpen's: each one that runs an RNN.
#define _GNU_SOURCE
#include "rnn.h"

#include <dlfcn.h>

typedef miopenTensorDescriptor_t Tensor;
typedef miopenSeqTensorDescriptor_t Sequences;

static struct {
    typeof(miopenRNNForwardInference) *inference;
    typeof(miopenRNNForwardTraining) *training;
    typeof(miopenRNNBackwardData) *backward_data;
    typeof(miopenRNNBackwardWeights) *backward_weights;
    typeof(miopenRNNForward) *forward_as_whole;
    typeof(miopenRNNBackwardSeqData) *backward_data_as_whole;
    typeof(miopenRNNBackwardWeightsSeqTensor) *backward_weights_as_whole;
} original;

__attribute__((constructor)) static void find_originals(void) {
    original.inference = dlsym(RTLD_NEXT, "miopenRNNForwardInference");
    original.training = dlsym(RTLD_NEXT, "miopenRNNForwardTraining");
    original.backward_data = dlsym(RTLD_NEXT, "miopenRNNBackwardData");
    original.backward_weights = dlsym(RTLD_NEXT, "miopenRNNBackwardWeights");
    original.forward_as_whole = dlsym(RTLD_NEXT, "miopenRNNForward");
    original.backward_data_as_whole = dlsym(RTLD_NEXT, "miopenRNNBackwardSeqData");
    original.backward_weights_as_whole = dlsym(RTLD_NEXT, "miopenRNNBackwardWeightsSeqTensor");
}

// Training cannot be split: its three calls share a reserve space, which MIOpen lays out.
static miopenStatus_t admit_training(Problem call, Tensor state, size_t *workspace_bytes,
                                     size_t *reserve_bytes) {
    RELEASED_BY(release_problem) Problem problem = call;
    bool fits;
    problem.mode = miopenRNNTraining;
    TRY(read_problem(&problem, state));
    TRY(check_counts(&problem, workspace_bytes, reserve_bytes, &fits));
    return fits ? miopenStatusSuccess : refuse(&problem);
}

miopenStatus_t miopenRNNForwardInference(miopenHandle_t handle, miopenRNNDescriptor_t rnn,
                                         int steps, const Tensor *x_steps, const void *x,
                                         Tensor hx_tensor, const void *hx, Tensor cx_tensor,
                                         const void *cx, Tensor w_tensor, const void *w,
                                         const Tensor *y_steps, void *y, Tensor hy_tensor, void *hy,
                                         Tensor cy_tensor, void *cy, void *workspace,
                                         size_t workspace_bytes) {
    RELEASED_BY(release_problem)
    Problem problem = {__func__,           handle,        rnn, miopenRNNInference,
                       .by_step = x_steps, .steps = steps};
    bool fits;
    TRY(read_problem(&problem, hy_tensor));
    TRY(check_counts(&problem, &workspace_bytes, NULL, &fits));
    if (fits)
        return original.inference(handle, rnn, steps, x_steps, x, hx_tensor, hx, cx_tensor, cx,
                                  w_tensor, w, y_steps, y, hy_tensor, hy, cy_tensor, cy, workspace,
                                  workspace_bytes);
    TRY(read_output_by_step(&problem, y_steps));
    const Buffers buffers = {.x = x,
                             .hx = hx,
                             .cx = cx,
                             .y = y,
                             .hy = hy,
                             .cy = cy,
                             .w_descriptor = w_tensor,
                             .w = w,
                             .workspace = workspace,
                             .workspace_bytes = workspace_bytes};
    return infer_in_parts(&problem, buffers);
}

miopenStatus_t miopenRNNForwardTraining(miopenHandle_t handle, miopenRNNDescriptor_t rnn, int steps,
                                        const Tensor *x_steps, const void *x, Tensor hx_tensor,
                                        const void *hx, Tensor cx_tensor, const void *cx,
                                        Tensor w_tensor, const void *w, const Tensor *y_steps,
                                        void *y, Tensor hy_tensor, void *hy, Tensor cy_tensor,
                                        void *cy, void *workspace, size_t workspace_bytes,
                                        void *reserve, size_t reserve_bytes) {
    const Problem call = {__func__, handle, rnn, .by_step = x_steps, .steps = steps};
    TRY(admit_training(call, hy_tensor, &workspace_bytes, &reserve_bytes));
    return original.training(handle, rnn, steps, x_steps, x, hx_tensor, hx, cx_tensor, cx, w_tensor,
                             w, y_steps, y, hy_tensor, hy, cy_tensor, cy, workspace,
                             workspace_bytes, reserve, reserve_bytes);
}

miopenStatus_t miopenRNNBackwardData(miopenHandle_t handle, miopenRNNDescriptor_t rnn, int steps,
                                     const Tensor *y_steps, const void *y, const Tensor *dy_steps,
                                     const void *dy, Tensor dhy_tensor, const void *dhy,
                                     Tensor dcy_tensor, const void *dcy, Tensor w_tensor,
                                     const void *w, Tensor hx_tensor, const void *hx,
                                     Tensor cx_tensor, const void *cx, const Tensor *dx_steps,
                                     void *dx, Tensor dhx_tensor, void *dhx, Tensor dcx_tensor,
                                     void *dcx, void *workspace, size_t workspace_bytes,
                                     void *reserve, size_t reserve_bytes) {
    const Problem call = {__func__, handle, rnn, .by_step = dx_steps, .steps = steps};
    TRY(admit_training(call, dhx_tensor, &workspace_bytes, &reserve_bytes));
    return original.backward_data(handle, rnn, steps, y_steps, y, dy_steps, dy, dhy_tensor, dhy,
                                  dcy_tensor, dcy, w_tensor, w, hx_tensor, hx, cx_tensor, cx,
                                  dx_steps, dx, dhx_tensor, dhx, dcx_tensor, dcx, workspace,
                                  workspace_bytes, reserve, reserve_bytes);
}

miopenStatus_t miopenRNNBackwardWeights(miopenHandle_t handle, miopenRNNDescriptor_t rnn, int steps,
                                        const Tensor *x_steps, const void *x, Tensor hx_tensor,
                                        const void *hx, const Tensor *y_steps, const void *y,
                                        Tensor dw_tensor, void *dw, void *workspace,
                                        size_t workspace_bytes, const void *reserve,
                                        size_t reserve_bytes) {
    const Problem call = {__func__, handle, rnn, .by_step = x_steps, .steps = steps};
    TRY(admit_training(call, hx_tensor, &workspace_bytes, &reserve_bytes));
    return original.backward_weights(handle, rnn, steps, x_steps, x, hx_tensor, hx, y_steps, y,
                                     dw_tensor, dw, workspace, workspace_bytes, reserve,
                                     reserve_bytes);
}

miopenStatus_t miopenRNNForward(miopenHandle_t handle, miopenRNNDescriptor_t rnn,
                                miopenRNNFWDMode_t mode, Sequences x_tensor, const void *x,
                                Tensor h_tensor, const void *hx, void *hy, Tensor c_tensor,
                                const void *cx, void *cy, Sequences y_tensor, void *y,
                                const void *w, size_t w_bytes, void *workspace,
                                size_t workspace_bytes, void *reserve, size_t reserve_bytes) {
    RELEASED_BY(release_problem)
    Problem problem = {__func__, handle, rnn, mode, .as_whole = x_tensor};
    bool fits = true;
    if (mode == miopenRNNTraining) {
        TRY(admit_training(problem, h_tensor, &workspace_bytes, &reserve_bytes));
    } else {
        TRY(read_problem(&problem, h_tensor));
        TRY(check_counts(&problem, &workspace_bytes, NULL, &fits));
    }
    if (fits)
        return original.forward_as_whole(handle, rnn, mode, x_tensor, x, h_tensor, hx, hy, c_tensor,
                                         cx, cy, y_tensor, y, w, w_bytes, workspace,
                                         workspace_bytes, reserve, reserve_bytes);
    TRY(read_output_as_whole(&problem, y_tensor));
    const Buffers buffers = {.x = x,
                             .hx = hx,
                             .cx = cx,
                             .y = y,
                             .hy = hy,
                             .cy = cy,
                             .w = w,
                             .w_bytes = w_bytes,
                             .workspace = workspace,
                             .workspace_bytes = workspace_bytes,
                             .reserve = reserve,
                             .reserve_bytes = reserve_bytes};
    return infer_in_parts(&problem, buffers);
}

miopenStatus_t miopenRNNBackwardSeqData(miopenHandle_t handle, miopenRNNDescriptor_t rnn,
                                        Sequences y_tensor, const void *y, const void *dy,
                                        Tensor h_tensor, const void *hx, const void *dhy, void *dhx,
                                        Tensor c_tensor, const void *cx, const void *dcy, void *dcx,
                                        Sequences x_tensor, void *dx, const void *w, size_t w_bytes,
                                        void *workspace, size_t workspace_bytes, void *reserve,
                                        size_t reserve_bytes) {
    const Problem call = {__func__, handle, rnn, .as_whole = x_tensor};
    TRY(admit_training(call, h_tensor, &workspace_bytes, &reserve_bytes));
    return original.backward_data_as_whole(handle, rnn, y_tensor, y, dy, h_tensor, hx, dhy, dhx,
                                           c_tensor, cx, dcy, dcx, x_tensor, dx, w, w_bytes,
                                           workspace, workspace_bytes, reserve, reserve_bytes);
}

miopenStatus_t miopenRNNBackwardWeightsSeqTensor(miopenHandle_t handle, miopenRNNDescriptor_t rnn,
                                                 Sequences x_tensor, const void *x, Tensor h_tensor,
                                                 const void *hx, Sequences y_tensor, const void *y,
                                                 void *dw, size_t w_bytes, void *workspace,
                                                 size_t workspace_bytes, const void *reserve,
                                                 size_t reserve_bytes) {
    const Problem call = {__func__, handle, rnn, .as_whole = x_tensor};
    TRY(admit_training(call, h_tensor, &workspace_bytes, &reserve_bytes));
    return original.backward_weights_as_whole(handle, rnn, x_tensor, x, h_tensor, hx, y_tensor, y,
                                              dw, w_bytes, workspace, workspace_bytes, reserve,
                                              reserve_bytes);
}
