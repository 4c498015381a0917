// An array in the GPU's memory, for the recipes' test programs.
#pragma once

#include "compare.h"
#include <hip/hip_runtime_api.h>

template <class T> struct DeviceArray {
    T *data = nullptr;
    const size_t count;

    // Every bit is set, so a float that no kernel writes is a NaN.
    explicit DeviceArray(size_t length) : count(length) {
        TRY(hipMalloc(&data, count * sizeof(T)));
        TRY(hipMemset(data, 0xff, count * sizeof(T)));
    }
    explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size()) {
        TRY(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { TRY(hipFree(data)); }

    std::vector<T> read() const {
        std::vector<T> values(count);
        TRY(hipDeviceSynchronize());
        TRY(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};
