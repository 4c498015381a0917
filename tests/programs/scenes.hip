// A HIP program that does what its first argument names. It exits 0 if that went as HIP promises.
#include <fcntl.h>
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#include <hsa/hsa.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define OK(call)                                                                                   \
    if (int status = (call))                                                                       \
    printf("line %d: status %d\n", __LINE__, status), exit(1)

extern "C" __global__ void mark(int *flag, int value) { *flag = value; }

static char **given;

static int *device_ints(size_t count) {
    int *memory;
    OK(hipMalloc(&memory, count * sizeof(int)));
    return memory;
}

static int first_of(const int *memory) {
    int value;
    OK(hipMemcpy(&value, memory, sizeof value, hipMemcpyDefault));
    return value;
}

// It checks no launch, as most programs do not. Each launch has other arguments.
static void launch_some(int count) {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    int *flag = device_ints(1);
    for (int i = 0; i < count; ++i)
        mark<<<1, 64, 0, stream>>>(flag, i);
    OK(hipStreamSynchronize(stream));
    OK(hipFree(flag));
}

static void launch() { launch_some(given[2] ? atoi(given[2]) : 1); }

static void threads() {
    std::vector<std::thread> all;
    for (int i = 0; i < 8; ++i)
        all.emplace_back([] {
            for (int round = 0; round < 20; ++round)
                launch_some(10);
        });
    for (auto &thread : all)
        thread.join();
}

static void forks() {
    for (int i = 0; i < 3; ++i)
        if (fork() == 0) {
            environ[0] = nullptr;
            launch_some(5);
            exit(0);
        }
    launch_some(5);
    if (fork() == 0)
        _exit(0);
    for (int ending; wait(&ending) > 0;)
        OK(ending);
}

static void wait_for_result() {
    int *flag = device_ints(1);
    do
        mark<<<1, 1>>>(flag, 1);
    while (first_of(flag) != 1);
}

static void unknown_ioctl() {
    launch_some(1);
    char argument[64] = {};
    ioctl(open("/dev/kfd", O_RDWR), _IOWR('K', 0x7e, argument), argument);
}

static void unknown_packet() {
    hsa_agent_t gpu;
    hsa_queue_t *queue;
    const auto take_last = [](hsa_agent_t agent, void *last) {
        return *(hsa_agent_t *)last = agent, HSA_STATUS_SUCCESS;
    };
    OK(hsa_init() || hsa_iterate_agents(take_last, &gpu));
    OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
    *(uint16_t *)queue->base_address = HSA_PACKET_TYPE_AGENT_DISPATCH;
    hsa_queue_store_write_index_screlease(queue, 1);
    while (hsa_queue_load_read_index_scacquire(queue) == 0)
        continue;
}

static void too_much_memory() { device_ints(size_t(5) << 30); }

static void host_pointer() {
    std::vector<int> plain(1);
    mark<<<1, 1>>>(plain.data(), 1);
    OK(hipDeviceSynchronize());
}

static void kinds_of_memory() {
    const size_t size = 2 << 20;
    std::vector<int> own(size / sizeof(int), 7);
    int *managed, *pinned, *pooled, *registered, *mapped;
    OK(hipMallocManaged(&managed, size));
    OK(hipHostMalloc(&pinned, size));
    OK(hipMallocAsync(&pooled, size, nullptr));
    OK(hipHostRegister(own.data(), size, 0));
    OK(hipHostGetDevicePointer((void **)&registered, own.data(), 0));
    hipMemAllocationProp where = {};
    where.type = hipMemAllocationTypePinned;
    where.location.type = hipMemLocationTypeDevice;
    const hipMemAccessDesc access = {where.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t handle;
    OK(hipMemAddressReserve((void **)&mapped, size, 0, nullptr, 0));
    OK(hipMemCreate(&handle, size, &where, 0));
    OK(hipMemMap(mapped, size, 0, handle, 0));
    OK(hipMemSetAccess(mapped, size, &access, 1));
    const int *from = own.data();
    for (int *to : {managed, pooled, mapped, pinned}) {
        OK(hipMemcpy(to, from, size, hipMemcpyDefault));
        mark<<<1, 1>>>(to + 1, 0);
        from = to;
    }
    mark<<<1, 1>>>(registered, 0);
    OK(hipDeviceSynchronize());
    OK(*pinned != 7);
}

static void streams_and_graphs() {
    hipStream_t first, second;
    hipEvent_t filled;
    hipGraph_t graph;
    hipGraphExec_t instance;
    uint64_t *gate;
    static bool called;
    int *source = device_ints(1 << 20), *copy = device_ints(1 << 20);
    OK(hipStreamCreate(&first) || hipStreamCreate(&second) || hipEventCreate(&filled));
    OK(hipExtMallocWithFlags((void **)&gate, sizeof *gate, hipMallocSignalMemory));
    *gate = 0;
    OK(hipStreamWaitValue64(first, gate, 5, hipStreamWaitValueEq));
    OK(hipMemsetAsync(source, 1, 4 << 20, first) || hipEventRecord(filled, first));
    OK(hipStreamQuery(first) != hipErrorNotReady);
    OK(hipStreamWriteValue64(second, gate, 5, 0) || hipStreamWaitEvent(second, filled));
    OK(hipLaunchHostFunc(second, [](void *) { called = true; }, nullptr));
    OK(hipStreamBeginCapture(second, hipStreamCaptureModeGlobal));
    OK(hipMemcpyAsync(copy, source, 4 << 20, hipMemcpyDeviceToDevice, second));
    mark<<<1, 1, 0, second>>>(source, 0);
    OK(hipStreamEndCapture(second, &graph) || hipGraphInstantiate(&instance, graph, 0, 0, 0));
    OK(hipGraphLaunch(instance, second) || hipGraphLaunch(instance, second));
    OK(hipStreamSynchronize(second));
    OK(!called || first_of(copy + 1) != 0x01010101);
}

// Compiles a kernel whose statement is the second argument, and wants 42 from it.
static void compute() {
    const std::string source = std::string("__constant__ int factor = 0; __device__ int calls = 0;"
                                           "extern \"C\" __global__ void own(int *out, float *in) {"
                                           "++calls;") +
                               given[2] + ";}";
    hiprtcProgram program;
    size_t size;
    OK(hiprtcCreateProgram(&program, source.c_str(), "own.hip", 0, nullptr, nullptr));
    OK(hiprtcCompileProgram(program, 0, nullptr) || hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    hipModule_t module;
    hipFunction_t kernel;
    int *factor, *calls, *out = device_ints(1), *unwritten = device_ints(1), six = 6;
    OK(hiprtcGetCode(program, code.data()) || hipModuleLoadData(&module, code.data()));
    OK(hipModuleGetFunction(&kernel, module, "own"));
    OK(hipModuleGetGlobal((void **)&factor, &size, module, "factor"));
    OK(hipModuleGetGlobal((void **)&calls, &size, module, "calls"));
    OK(hipMemcpy(factor, &six, sizeof six, hipMemcpyDefault));
    void *arguments[] = {&out, &unwritten};
    for (int i = 0; i < 2; ++i)
        OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(first_of(out) != 42 || first_of(calls) != 2);
}

#define SCENE(name) {#name, name}

extern "C" int play(char **arguments) {
    const std::map<std::string, void (*)()> scenes = {
        SCENE(launch),          SCENE(threads),           SCENE(forks),
        SCENE(wait_for_result), SCENE(unknown_ioctl),     SCENE(unknown_packet),
        SCENE(too_much_memory), SCENE(host_pointer),      SCENE(kinds_of_memory),
        SCENE(compute),         SCENE(streams_and_graphs)};
    given = arguments;
    scenes.at(given[1])();
    return 0;
}
