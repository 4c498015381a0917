// Direct 2-D convolution, forward, in NCHW and fp32.
//
// A work-group computes outputs of one filter for one image, so it keeps each channel's taps in
// LDS. Launch with a grid of (ceil(out_h * out_w / 256), filters, batch) and 256 work-items.
#include <hip/hip_runtime.h>

constexpr int kGroupSize = 256; // Also the most taps that a filter may have for one channel.

struct Conv2dShape {
    int channels, height, width;
    int filter_h, filter_w;
    int out_h, out_w;
    int pad_h, pad_w;
    int stride_h, stride_w;
};

extern "C" __global__ void __launch_bounds__(kGroupSize)
    conv2d_forward(const float *input, const float *filter, float *output, Conv2dShape s) {
    __shared__ float taps[kGroupSize];
    const int tap_count = s.filter_h * s.filter_w;
    const size_t image = blockIdx.z, k = blockIdx.y;
    const int pixel = blockIdx.x * kGroupSize + threadIdx.x;
    const bool inside = pixel < s.out_h * s.out_w;
    const int top = pixel / s.out_w * s.stride_h - s.pad_h;
    const int left = pixel % s.out_w * s.stride_w - s.pad_w;

    float sum = 0.0f;
    for (int c = 0; c < s.channels; ++c) {
        if (threadIdx.x < tap_count)
            taps[threadIdx.x] = filter[(k * s.channels + c) * tap_count + threadIdx.x];
        __syncthreads();
        const float *plane = input + (image * s.channels + c) * s.height * s.width;
        for (int tap = 0; inside && tap < tap_count; ++tap) {
            const int y = top + tap / s.filter_w, x = left + tap % s.filter_w;
            if (y >= 0 && y < s.height && x >= 0 && x < s.width)
                sum += taps[tap] * plane[y * s.width + x];
        }
        __syncthreads();
    }
    if (inside)
        output[(image * gridDim.y + k) * s.out_h * s.out_w + pixel] = sum;
}
