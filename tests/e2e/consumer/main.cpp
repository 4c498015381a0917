// A user's program: one convolution. Its shape is one that makes MIOpen try assembly kernels.
#include <cstdio>
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>

struct Tensor {
    miopenTensorDescriptor_t descriptor;
    void *data;

    Tensor(int n, int c, int h, int w) {
        miopenCreateTensorDescriptor(&descriptor);
        miopenSet4dTensorDescriptor(descriptor, miopenFloat, n, c, h, w);
        (void)hipMalloc(&data, sizeof(float) * n * c * h * w);
    }
};

int main() {
    miopenHandle_t handle;
    miopenConvolutionDescriptor_t conv;
    miopenCreate(&handle);
    miopenCreateConvolutionDescriptor(&conv);
    miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, 0, 1, 1, 1, 1);
    const Tensor x(32, 4, 32, 32), w(32, 4, 3, 3), y(32, 32, 30, 30), workspace(1, 1, 1024, 1024);
    const size_t size = 4 << 20;
    const float one = 1, zero = 0;
    miopenConvAlgoPerf_t best;
    int count;
    if (miopenFindConvolutionForwardAlgorithm(handle, x.descriptor, x.data, w.descriptor, w.data,
                                              conv, y.descriptor, y.data, 1, &count, &best,
                                              workspace.data, size, false) ||
        miopenConvolutionForward(handle, &one, x.descriptor, x.data, w.descriptor, w.data, conv,
                                 best.fwd_algo, &zero, y.descriptor, y.data, workspace.data, size))
        return 1;
    std::puts("convolved");
}
