// grid GROUPS: prints the seconds that a launch takes, and the most kilobytes that the process had.
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <sys/resource.h>

__global__ void sum(unsigned *total) {
    __shared__ unsigned shared[256];
    shared[threadIdx.x] = blockIdx.x;
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(total, shared[255]);
}

int main(int, char **arguments) {
    const unsigned long groups = atol(arguments[1]);
    unsigned *total, seen;
    if (hipMalloc(&total, sizeof seen) || hipMemset(total, 0, sizeof seen))
        return 2;
    const auto start = std::chrono::steady_clock::now();
    sum<<<groups, 256>>>(total);
    if (hipMemcpy(&seen, total, sizeof seen, hipMemcpyDeviceToHost))
        return 2;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("figures %f %ld\n", taken.count(), usage.ru_maxrss);
    return seen != unsigned(groups * (groups - 1) / 2);
}
