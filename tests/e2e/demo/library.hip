// A library with one kernel. With -DPLANTED, it gets one element wrong.
#include <hip/hip_runtime.h>

__global__ void square(int *values) {
    int value = values[threadIdx.x];
#ifdef PLANTED
    value += threadIdx.x == 37;
#endif
    values[threadIdx.x] = value * value;
}

extern "C" int square_all(int *values, int count) {
    int *device;
    size_t bytes = count * sizeof *values;
    if (hipMalloc(&device, bytes) || hipMemcpy(device, values, bytes, hipMemcpyHostToDevice))
        return 1;
    square<<<1, count>>>(device);
    return hipMemcpy(values, device, bytes, hipMemcpyDeviceToHost) || hipFree(device);
}
