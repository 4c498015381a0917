// Properties, errors, streams and events.
#include "virtual.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every kernel takes this long, so the solver that wins here says nothing about real hardware.
static const float INVENTED_MILLISECONDS = 1.0f;

static _Thread_local hipError_t last_error;

const char *text_setting(const char *name) {
    char variable[64];
    snprintf(variable, sizeof variable, "ROCSMITH_DEVICE_%s", name);
    const char *value = getenv(variable);
    if (!value) {
        fprintf(stderr, "rocsmith: the virtual device needs %s\n", variable);
        abort();
    }
    return value;
}

uint64_t setting(const char *name) { return parse_number(text_setting(name), NULL); }

Level level(void) {
    static int known = -1;
    return known >= 0 ? known : (known = setting("LEVEL"));
}

hipError_t fail(hipError_t error) { return last_error = error; }

void unimplemented(const char *name) {
    Event event = event_begin("unimplemented");
    event_text(&event, "name", name);
    event_end(&event);
    fprintf(stderr, "rocsmith: the virtual device does not implement %s\n", name);
    _exit(70);
}

hipError_t hipGetLastError(void) {
    const hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}

hipError_t hipExtGetLastError(void) { return hipGetLastError(); }
hipError_t hipPeekAtLastError(void) { return last_error; }

const char *hipGetErrorName(hipError_t error) {
#define NAMED(name)                                                                                \
    case name:                                                                                     \
        return #name
    switch (error) {
        NAMED(hipSuccess);
        NAMED(hipErrorFileNotFound);
        NAMED(hipErrorInvalidDevice);
        NAMED(hipErrorInvalidDeviceFunction);
        NAMED(hipErrorInvalidImage);
        NAMED(hipErrorInvalidValue);
        NAMED(hipErrorNoBinaryForGpu);
        NAMED(hipErrorNotFound);
        NAMED(hipErrorOutOfMemory);
    default:
        return "hipErrorUnknown";
    }
}

const char *hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }

#define ANSWER(place, value) (*(place) = (value), hipSuccess)

static hipError_t only_device(int device) {
    return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice);
}

hipError_t hipInit(unsigned flags) { return hipSuccess; }
hipError_t hipSetDevice(int device) { return only_device(device); }
hipError_t hipGetDevice(int *device) { return ANSWER(device, 0); }
hipError_t hipGetDeviceCount(int *count) { return ANSWER(count, 1); }
hipError_t hipRuntimeGetVersion(int *version) { return ANSWER(version, setting("HIP_VERSION")); }
hipError_t hipDriverGetVersion(int *version) { return hipRuntimeGetVersion(version); }
hipError_t hipDeviceSynchronize(void) { return hipSuccess; }

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
    return ANSWER(bytes, setting("MEMORY"));
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    *properties = (hipDeviceProp_t){
        .name = "rocsmith virtual device",
        .totalGlobalMem = setting("MEMORY"),
        .sharedMemPerBlock = setting("LDS"),
        .sharedMemPerMultiprocessor = setting("LDS"),
        .maxSharedMemoryPerMultiProcessor = setting("LDS"),
        .regsPerBlock = 65536,
        .warpSize = setting("WAVE"),
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, 1024},
        .maxGridSize = {INT32_MAX, 65536, 65536},
        .maxThreadsPerMultiProcessor = 2048,
        .multiProcessorCount = setting("MULTIPROCESSORS"),
        .major = setting("MAJOR"),
        .minor = setting("MINOR"),
        .clockRate = 1700000,
        .memoryClockRate = 1600000,
        .memoryBusWidth = 256,
        .l2CacheSize = 4 << 20,
        .concurrentKernels = 1,
        .cooperativeLaunch = 1,
    };
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", text_setting("NAME"));
    return only_device(device);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
    hipDeviceProp_t p;
    if (hipGetDeviceProperties(&p, device) != hipSuccess)
        return hipErrorInvalidDevice;
    const struct {
        hipDeviceAttribute_t attribute;
        int value;
    } known[] = {
        {hipDeviceAttributeClockRate, p.clockRate},
        {hipDeviceAttributeComputeCapabilityMajor, p.major},
        {hipDeviceAttributeComputeCapabilityMinor, p.minor},
        {hipDeviceAttributeCooperativeLaunch, p.cooperativeLaunch},
        {hipDeviceAttributeL2CacheSize, p.l2CacheSize},
        {hipDeviceAttributeMaxGridDimX, p.maxGridSize[0]},
        {hipDeviceAttributeMaxGridDimY, p.maxGridSize[1]},
        {hipDeviceAttributeMaxGridDimZ, p.maxGridSize[2]},
        {hipDeviceAttributeMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
        {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
        {hipDeviceAttributeMaxThreadsPerBlock, p.maxThreadsPerBlock},
        {hipDeviceAttributeMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
        {hipDeviceAttributeMemoryPoolsSupported, 1},
        {hipDeviceAttributeMultiprocessorCount, p.multiProcessorCount},
        {hipDeviceAttributePhysicalMultiProcessorCount, p.multiProcessorCount},
        {hipDeviceAttributeWarpSize, p.warpSize},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; ++i)
        if (known[i].attribute == attribute)
            return ANSWER(value, known[i].value);
    char name[64];
    snprintf(name, sizeof name, "hipDeviceGetAttribute(%d)", attribute);
    unimplemented(name);
}

// Work is never queued, so streams and events only need to be distinct.
static hipError_t release(void *handle) {
    free(handle);
    return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream) { return ANSWER(stream, malloc(1)); }
hipError_t hipStreamDestroy(hipStream_t stream) { return release(stream); }
hipError_t hipStreamQuery(hipStream_t stream) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t stream) { return hipSuccess; }
hipError_t hipEventCreate(hipEvent_t *event) { return ANSWER(event, malloc(1)); }
hipError_t hipEventDestroy(hipEvent_t event) { return release(event); }
hipError_t hipEventQuery(hipEvent_t event) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t event) { return hipSuccess; }

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    return hipStreamCreate(stream);
}

int hipGetStreamDeviceId(hipStream_t stream) { return 0; }
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags) { return ANSWER(flags, 0); }

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data) {
    function(data);
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
    return ANSWER(status, hipStreamCaptureStatusNone);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    return hipEventCreate(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
    return ANSWER(milliseconds, INVENTED_MILLISECONDS);
}
