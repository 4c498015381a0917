// Batch normalisation and pooling. A backward pass needs the forward pass, so that always runs.
#include "probe.h"

static const double EPSILON = 1e-5, MOMENTUM = 0.1;

void run_batchnorm(miopenHandle_t handle) {
    float one = 1, zero = 0;
    const Shape shape = shape_option("input");
    const bool channels_last = number_option("channels_last");
    const Tensor x = tensor("x", shape, data_type(), channels_last);
    const Tensor y = tensor("y", shape, data_type(), channels_last);
    const bool per_activation = number_option("per_activation");
    const miopenBatchNormMode_t mode = per_activation ? miopenBNPerActivation : miopenBNSpatial;
    // Statistics are fp32 whatever the type of the data.
    const Shape kept = {
        4, {1, shape.at[1], per_activation ? shape.at[2] : 1, per_activation ? shape.at[3] : 1}};
    const Tensor scale = tensor("scale", kept, miopenFloat, false);
    const size_t size = bytes_of(kept, miopenFloat);
    void *bias = allocate("bias", size), *mean = allocate("mean", size),
         *variance = allocate("variance", size);

    begin_pass("forward");
    if (number_option("inference")) {
        CALL(miopenBatchNormalizationForwardInference, handle, mode, &one, &zero, x.descriptor,
             x.data, y.descriptor, y.data, scale.descriptor, scale.data, bias, mean, variance,
             EPSILON);
        return;
    }
    void *saved_mean = allocate("saved mean", size),
         *saved_inverse = allocate("saved variance", size);
    CALL(miopenBatchNormalizationForwardTraining, handle, mode, &one, &zero, x.descriptor, x.data,
         y.descriptor, y.data, scale.descriptor, scale.data, bias, MOMENTUM, mean, variance,
         EPSILON, saved_mean, saved_inverse);
    if (begin_pass("backward-data"))
        CALL(miopenBatchNormalizationBackward, handle, mode, &one, &zero, &one, &zero, x.descriptor,
             x.data, y.descriptor, y.data, x.descriptor,
             allocate("dx", bytes_of(shape, data_type())), scale.descriptor, scale.data,
             allocate("dscale", size), allocate("dbias", size), EPSILON, saved_mean, saved_inverse);
}

void run_pooling(miopenHandle_t handle) {
    const float one = 1, zero = 0;
    const Shape window = shape_option("window"), stride = shape_option("stride");
    const Shape pad = shape_option("pad"), input = shape_option("input");
    miopenPoolingDescriptor_t pool;
    CALL(miopenCreatePoolingDescriptor, &pool);
    CALL(miopenSet2dPoolingDescriptor, pool,
         option_is("mode", "max") ? miopenPoolingMax : miopenPoolingAverage, window.at[0],
         window.at[1], pad.at[0], pad.at[1], stride.at[0], stride.at[1]);
    // The default index is one byte, which a window of 256 elements outgrows.
    CALL(miopenSetPoolingIndexType, pool, miopenIndexUint32);

    const bool channels_last = number_option("channels_last");
    const Tensor x = tensor("x", input, data_type(), channels_last);
    const Tensor dx = tensor("dx", input, data_type(), channels_last);
    Shape output = {4};
    CALL(miopenGetPoolingNdForwardOutputDim, pool, x.descriptor, output.rank, output.at);
    const Tensor y = tensor("y", output, data_type(), channels_last);
    const Tensor dy = tensor("dy", output, data_type(), channels_last);
    size_t size;
    CALL(miopenPoolingGetWorkSpaceSizeV2, pool, y.descriptor, &size);
    void *indexes = allocate("indexes", size);

    begin_pass("forward");
    CALL(miopenPoolingForward, handle, pool, &one, x.descriptor, x.data, &zero, y.descriptor,
         y.data, !option_is("passes", "forward"), indexes, size);
    if (begin_pass("backward-data"))
        CALL(miopenPoolingBackward, handle, pool, &one, y.descriptor, y.data, dy.descriptor,
             dy.data, x.descriptor, x.data, &zero, dx.descriptor, dx.data, indexes);
}
