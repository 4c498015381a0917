// One forward step of an LSTM layer, in fp32.
//
// `weights` is [4 * hidden][input_size + hidden] and `bias` is [4 * hidden], with the gates in the
// order input, forget, cell, output. Launch with a grid of (ceil(hidden / 64), batch) and 64
// work-items. expf and tanhf come from the device libraries.
#include <hip/hip_runtime.h>

constexpr int kGroupSize = 64;

__device__ static float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

extern "C" __global__ void __launch_bounds__(kGroupSize)
    lstm_step(const float *x, const float *h, const float *c, const float *weights,
              const float *bias, float *next_h, float *next_c, int input_size, int hidden) {
    const size_t sample = blockIdx.y;
    const int unit = blockIdx.x * kGroupSize + threadIdx.x;
    if (unit >= hidden)
        return;

    float gates[4];
    for (int gate = 0; gate < 4; ++gate) {
        const size_t row = gate * hidden + unit;
        const float *w = weights + row * (input_size + hidden);
        float sum = bias[row];
        for (int i = 0; i < input_size; ++i)
            sum += w[i] * x[sample * input_size + i];
        for (int i = 0; i < hidden; ++i)
            sum += w[input_size + i] * h[sample * hidden + i];
        gates[gate] = sum;
    }
    const size_t at = sample * hidden + unit;
    next_c[at] = sigmoid(gates[1]) * c[at] + sigmoid(gates[0]) * tanhf(gates[2]);
    next_h[at] = sigmoid(gates[3]) * tanhf(next_c[at]);
}
