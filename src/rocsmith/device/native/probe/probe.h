// The probe's workloads. They use only the C APIs of MIOpen, rocBLAS, hipBLASLt and HIP.
#pragma once

#include "../event.h"

#include <stdio.h>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
// miopen.h uses this name as only C++ allows.
typedef struct miopenTensorArgument_t miopenTensorArgument_t;
#include <miopen/miopen.h>
#pragma GCC visibility pop

enum { MAX_RANK = 5 };

// Ends the probe unless a MIOpen or HIP function succeeds.
#define CALL(function, ...) check(function(__VA_ARGS__), #function)
void check(int status, const char *function);

typedef struct {
    int rank;
    int at[MAX_RANK];
} Shape;

// Begins an event that follows every launch so far in the trace.
Event mark(const char *name);

// The value of the argument KEY=VALUE.
const char *option(const char *key);
const char *optional(const char *key);
bool option_is(const char *key, const char *value);
int number_option(const char *key);
Shape shape_option(const char *key);
miopenDataType_t data_type(void);

// Whether the workload has this pass. If so, what follows in the trace belongs to it.
bool begin_pass(const char *name);

typedef struct {
    const char *name;
    miopenTensorDescriptor_t descriptor;
    void *data;
    size_t bytes;
} Tensor;

void *allocate(const char *name, size_t bytes);
size_t bytes_of(Shape shape, miopenDataType_t type);
miopenTensorDescriptor_t describe(Shape shape, miopenDataType_t type, bool channels_last);
Tensor tensor(const char *name, Shape shape, miopenDataType_t type, bool channels_last);

// Fills a tensor from the file of its name.
Tensor load(Tensor whole);
// Writes a result, for Python to compare.
void save(Tensor whole);
// The same, for a file that lies in pieces on the device.
void load_pieces(const Tensor *pieces, size_t count);
void save_pieces(const Tensor *pieces, size_t count);
// Makes a result that is not written stand out.
void poison(Tensor whole);

// In operations.c for workloads.so, and in gemm/gemm.c for gemm.so, which must load with no MIOpen.
void run_operation(void);

void run_conv(miopenHandle_t handle);
void run_lstm(miopenHandle_t handle);
void run_batchnorm(miopenHandle_t handle);
void run_pooling(miopenHandle_t handle);
void run_module(void);
