#include <hip/hip_runtime.h>

#include "tally.h"

__global__ void count(const int *numbers, int length, int *total) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long votes = __ballot(index < length && numbers[index] > 0);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, __popcll(votes));
}

int tally(const int *numbers, int length) {
    int *copy, *total, result = -1;
    size_t bytes = length * sizeof(int);
    if (hipMalloc(&copy, bytes) || hipMalloc(&total, sizeof(int)))
        return -1;
    if (hipMemcpy(copy, numbers, bytes, hipMemcpyHostToDevice))
        return -1;
    if (hipMemset(total, 0, sizeof(int)))
        return -1;
    count<<<(length + 127) / 128, 128>>>(copy, length, total);
    if (hipMemcpy(&result, total, sizeof(int), hipMemcpyDeviceToHost))
        return -1;
    return hipFree(copy) || hipFree(total) ? -1 : result;
}
