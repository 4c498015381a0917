// Code objects with the interfaces of kernels/conv2d.hip and kernels/lstm.hip.
#include "probe.h"

enum { CONV_GROUP = 256, LSTM_GROUP = 64, GATES = 4 };

static hipFunction_t kernel_named(const char *name) {
    hipModule_t module;
    hipFunction_t kernel;
    CALL(hipModuleLoad, &module, option("module"));
    CALL(hipModuleGetFunction, &kernel, module, name);
    return kernel;
}

static Tensor floats(const char *name, Shape shape) {
    const size_t bytes = bytes_of(shape, miopenFloat);
    return (Tensor){name, NULL, allocate(name, bytes), bytes};
}

static unsigned groups_for(int items, int group) { return (items + group - 1) / group; }

static void run_conv2d(void) {
    const hipFunction_t kernel = kernel_named("conv2d_forward");
    const Shape in = shape_option("input"), taps = shape_option("filter");
    const Shape out = shape_option("output"), pad = shape_option("pad");
    const Shape stride = shape_option("stride");
    Tensor x = load(floats("x", in)), w = load(floats("w", taps)), y = floats("y", out);
    int shape[] = {in.at[1],  in.at[2],  in.at[3],  taps.at[2],   taps.at[3],  out.at[2],
                   out.at[3], pad.at[0], pad.at[1], stride.at[0], stride.at[1]};
    void *arguments[] = {&x.data, &w.data, &y.data, shape};
    begin_pass("forward");
    CALL(hipModuleLaunchKernel, kernel, groups_for(out.at[2] * out.at[3], CONV_GROUP), out.at[1],
         out.at[0], CONV_GROUP, 1, 1, 0, NULL, arguments, NULL);
    save(y);
}

static void run_lstm_steps(void) {
    const hipFunction_t kernel = kernel_named("lstm_step");
    const int steps = number_option("steps"), batch = number_option("batch");
    int inputs = number_option("input_size"), hidden = number_option("hidden");
    const Shape state = {2, {batch, hidden}}, states = {3, {steps, batch, hidden}};
    const Tensor x = load(floats("x", (Shape){3, {steps, batch, inputs}}));
    const Tensor y = floats("y", states), cells = floats("cells", states);
    float *h = load(floats("hx", state)).data, *c = load(floats("cx", state)).data;
    float *weights = load(floats("w", (Shape){3, {GATES, hidden, inputs + hidden}})).data;
    float *bias = load(floats("bias", (Shape){2, {GATES, hidden}})).data;
    begin_pass("forward");
    for (size_t step = 0; step < steps; ++step) {
        float *input = (float *)x.data + step * batch * inputs;
        float *next_h = (float *)y.data + step * batch * hidden;
        float *next_c = (float *)cells.data + step * batch * hidden;
        void *arguments[] = {&input, &h, &c, &weights, &bias, &next_h, &next_c, &inputs, &hidden};
        CALL(hipModuleLaunchKernel, kernel, groups_for(hidden, LSTM_GROUP), batch, 1, LSTM_GROUP, 1,
             1, 0, NULL, arguments, NULL);
        h = next_h;
        c = next_c;
    }
    save(y);
}

void run_module(void) { (option_is("op", "conv") ? run_conv2d : run_lstm_steps)(); }
