// fusion TYPE FILTER STRIDE: a fusion plan of convolution, bias and activation.
// A plan that MIOpen has no solver for is no fault, as frameworks then run the three in turn.
#include <hip/hip_runtime_api.h>
typedef struct miopenTensorArgument_t miopenTensorArgument_t;
#include <miopen/miopen.h>
#include <stdio.h>
#include <string.h>

static miopenDataType_t type;

static miopenTensorDescriptor_t tensor(int n, int c, int h, int w) {
    miopenTensorDescriptor_t made;
    miopenCreateTensorDescriptor(&made);
    miopenSet4dTensorDescriptor(made, type, n, c, h, w);
    return made;
}

int main(int count, char **arguments) {
    type = strcmp(arguments[1], "fp16") ? miopenFloat : miopenHalf;
    const int filter = arguments[2][0] - '0', stride = arguments[3][0] - '0';
    miopenHandle_t handle;
    miopenConvolutionDescriptor_t conv;
    miopenFusionPlanDescriptor_t plan;
    miopenFusionOpDescriptor_t step;
    if (miopenCreate(&handle))
        return 1;
    miopenCreateConvolutionDescriptor(&conv);
    miopenInitConvolutionDescriptor(conv, miopenConvolution, filter / 2, filter / 2, stride, stride,
                                    1, 1);
    miopenCreateFusionPlan(&plan, miopenVerticalFusion, tensor(2, 32, 28, 28));
    miopenCreateOpConvForward(plan, &step, conv, tensor(32, 32, filter, filter));
    miopenCreateOpBiasForward(plan, &step, tensor(1, 32, 1, 1));
    miopenCreateOpActivationForward(plan, &step, miopenActivationRELU);
    const miopenStatus_t status = miopenCompileFusionPlan(handle, plan);
    printf("%s\n", miopenGetErrorString(status));
    return status != miopenStatusSuccess && status != miopenStatusUnsupportedOp;
}
