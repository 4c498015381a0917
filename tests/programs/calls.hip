// A HIP program that plays each scene that its arguments name. In the broken scenes it ignores a
// failure, and in the sound ones it handles one. It exits 0 unless HIP breaks a promise.
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition)                                                                          \
    if (!(condition))                                                                              \
    printf("line %d is not as promised\n", __LINE__), exit(1)
#define OK(call) EXPECT((call) == hipSuccess)

struct View {
    char *bytes;
    int index;
};

extern "C" __global__ void poke(View view) { view.bytes[view.index] = 1; }
extern "C" __global__ void expect_poison(const float *value) { assert(*value != *value); }
__constant__ char constants[64];

constexpr size_t SIZE = 1000;
static char host[1 << 16], *buffer;
static View view;
static void *arguments[] = {&view};

static char *allocated(size_t size = SIZE) {
    char *memory;
    OK(hipMalloc(&memory, size));
    return memory;
}

static char *freed() {
    char *memory = allocated();
    OK(hipFree(memory));
    return memory;
}

template <typename Function> static Function *looked_up(const char *name, Function *) {
    const std::string soname = "libamdhip64.so." + std::to_string(HIP_VERSION_MAJOR);
    return (Function *)dlsym(dlopen(soname.c_str(), RTLD_NOW), name);
}
#define LOOKED_UP(function) looked_up(#function, (decltype(&function))nullptr)

static hipError_t launch_looked_up(unsigned group) {
    using Launch = hipError_t(const void *, dim3, dim3, void **, size_t, hipStream_t);
    return looked_up("hipLaunchKernel", (Launch *)nullptr)((void *)poke, 1, group, arguments, 0, 0);
}

static void write_module(const char *path) {
    FILE *file = fopen(path, "w");
    fwrite(host, 1, sizeof host, file);
    fclose(file);
}

// Only the latest are so many that the kernel's limit on mappings is in the way.
static std::vector<char *> many_buffers(size_t count) {
    std::vector<char *> all(count);
    for (char *&memory : all)
        memory = allocated(256);
    return all;
}

static const std::map<std::string, void (*)()> BROKEN = {
    {"hipMemcpyHtoD", [] { hipMemcpyHtoD(buffer, host, SIZE + 1); }},
    {"hipMemcpyDtoH", [] { hipMemcpyDtoH(host, buffer, SIZE + 1); }},
    {"hipMemcpyDtoDAsync", [] { hipMemcpyDtoDAsync(buffer, allocated(2 * SIZE), SIZE + 1, 0); }},
    {"hipMemsetD32", [] { hipMemsetD32(buffer, 0, SIZE); }},
    {"hipMemsetD16", [] { LOOKED_UP(hipMemsetD16)(buffer, 0, SIZE); }},
    {"hipMemset2D", [] { hipMemset2D(buffer, 256, 0, 256, 4); }},
    {"hipMemcpy2D", [] { hipMemcpy2D(buffer, 256, host, 256, 256, 4, hipMemcpyDefault); }},
    {"hipMemcpy2DAsync",
     [] { hipMemcpy2DAsync(host, 256, buffer, 256, 256, 4, hipMemcpyDefault, 0); }},
    {"hipMemcpyToSymbol", [] { hipMemcpyToSymbol(HIP_SYMBOL(constants), host, 65); }},
    {"hipMemcpy",
     [] {
         char *managed;
         OK(hipMallocManaged(&managed, SIZE));
         hipMemcpy(managed, host, 8 * SIZE, hipMemcpyHostToDevice);
     }},
    {"hipMemcpyAsync",
     [] {
         char *pooled;
         OK(hipMallocAsync(&pooled, SIZE, 0));
         hipMemcpyAsync(pooled, host, 8 * SIZE, hipMemcpyHostToDevice, 0);
     }},
    {"hipMemcpyWithStream",
     [] { hipMemcpyWithStream(buffer + SIZE + 8, host, 8, hipMemcpyDefault, 0); }},
    {"hipMemcpyHtoDAsync",
     [] {
         char *pinned;
         OK(hipHostMalloc(&pinned, SIZE));
         hipMemcpyHtoDAsync(allocated(2 * SIZE), pinned, SIZE + 1, 0);
     }},
    {"hipHostFree", [] { hipHostFree(host); }},
    {"hipGraphAddKernelNode",
     [] {
         hipGraph_t graph;
         hipGraphNode_t node;
         const hipKernelNodeParams launch = {2048, nullptr, (void *)poke, 1, arguments, 0};
         OK(hipGraphCreate(&graph, 0));
         hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
     }},
#if HIP_VERSION_MAJOR >= 7
    {"hipLaunchKernelExC",
     [] {
         const hipLaunchConfig_t launch = {1, 2048};
         hipLaunchKernelExC(&launch, (void *)poke, arguments);
     }},
#endif
    {"hipLaunchKernel", [] { launch_looked_up(2048); }},
    {"hipModuleLoad",
     [] {
         hipModule_t module;
         hipModuleLoad(&module, "/tmp/absent.co");
     }},
    {"hipStreamWaitEvent", [] { hipStreamWaitEvent(0, nullptr, 0); }},
    {"no_code_object",
     [] {
         hipModule_t module;
         write_module("/tmp/zeros.co");
         hipModuleLoad(&module, "/tmp/zeros.co");
     }},
    {"copy_from_freed", [] { hipMemcpy(host, freed(), 8, hipMemcpyDefault); }},
    {"unchecked_launch",
     [] {
         poke<<<1, 2048>>>(view);
         poke<<<1, 64>>>(view);
     }},
    {"checked_launch",
     [] {
         poke<<<1, 2048>>>(view);
         hipGetLastError();
     }},
    {"null_pointer", [] { poke<<<1, 1>>>({nullptr, 0}); }},
    {"freed_in_struct", [] { poke<<<1, 1>>>({freed(), 0}); }},
    {"host_in_struct", [] { poke<<<1, 1>>>({host, 0}); }},
    {"child_crashes",
     [] {
         if (fork() == 0)
             raise(SIGSEGV);
         wait(nullptr);
     }},
    {"command_crashes", [] { system("kill -ABRT $$"); }},
    {"overrun_among_many", [] { poke<<<1, 1>>>({many_buffers(17000).back(), 5000}); }},
    {"freed_among_many",
     [] {
         char *stale = many_buffers(17000)[16900];
         OK(hipFree(stale));
         many_buffers(100);
         poke<<<1, 1>>>({stale, 0});
     }},
};

static const std::map<std::string, void (*)()> SOUND = {
    {"questions",
     [] {
         hipPointerAttribute_t attributes;
         hipEvent_t unrecorded;
         void *address;
         size_t size;
         float time;
         int value;
         hipPointerGetAttributes(&attributes, host);
         OK(hipEventCreate(&unrecorded));
         EXPECT(hipMemGetAddressRange(&address, &size, host));
         EXPECT(hipHostGetDevicePointer(&address, host, 0));
         EXPECT(hipEventElapsedTime(&time, unrecorded, unrecorded));
         EXPECT(hipDeviceGetAttribute(&value, hipDeviceAttributeWarpSize, 7));
         EXPECT(hipDeviceEnablePeerAccess(1, 0));
         EXPECT(*hipGetErrorString(hipErrorInvalidValue));
         EXPECT(hipCreateChannelDesc(8, 0, 0, 0, hipChannelFormatKindSigned).x == 8);
     }},
    {"nothing_to_do",
     [] {
         hipMemcpy(buffer + SIZE, freed(), 0, hipMemcpyDefault);
         hipMemset(nullptr, 0, 0);
         hipFreeAsync(nullptr, 0);
         hipHostFree(nullptr);
     }},
    {"smaller_allocation",
     [] {
         char *memory;
         for (size_t size = size_t(1) << 40; hipMalloc(&memory, size); size /= 16)
             continue;
     }},
    {"last_error",
     [] {
         int value;
         EXPECT(hipDeviceGetAttribute(&value, hipDeviceAttributeWarpSize, 7));
         EXPECT(hipExtGetLastError() == hipErrorInvalidDevice);
         EXPECT(hipGetLastError() == hipErrorInvalidDevice);
         OK(hipGetLastError());
     }},
    {"child_is_stopped",
     [] {
         const pid_t child = fork();
         if (child == 0)
             pause();
         int status;
         kill(child, SIGKILL);
         EXPECT(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
     }},
    {"tuning",
     [] {
         unsigned group = 4096;
         do
             poke<<<1, group /= 2>>>(view);
         while (hipGetLastError());
     }},
    {"tuning_looked_up",
     [] {
         for (unsigned group = 2048; launch_looked_up(group); group /= 2)
             continue;
     }},
    {"many_allocations",
     [] {
         const auto all = many_buffers(100000);
         poke<<<1, 1>>>({all.back(), 255});
         expect_poison<<<1, 1>>>((float *)all.back());
         OK(hipDeviceSynchronize());
         for (char *memory : all)
             OK(hipFree(memory));
     }},
    {"pitched",
     [] {
         char *rows;
         size_t pitch;
         OK(hipMallocPitch((void **)&rows, &pitch, 100, 10));
         OK(hipMemset2D(rows, pitch, 0, 100, 10));
         OK(hipMemcpy2D(rows, pitch, host, 100, 100, 10, hipMemcpyHostToDevice));
     }},
    {"image",
     [] {
         hipArray_t array;
         const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
         OK(hipMallocArray(&array, &format, 32, 32));
         OK(hipMemcpy2DToArray(array, 0, 0, host, 128, 128, 32, hipMemcpyHostToDevice));
     }},
};

int main(int count, char **names) {
    view.bytes = buffer = allocated();
    poke<<<1, 1>>>(view);
    for (int i = 1; i < count; ++i)
        (BROKEN.count(names[i]) ? BROKEN : SOUND).at(names[i])();
    OK(hipDeviceSynchronize());
}
