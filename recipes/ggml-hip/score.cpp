// ggml asks each module for a score, and loads the highest above zero. The largest card so wins.
#include <algorithm>
#include <cstring>
#include <hip/hip_runtime_api.h>

extern "C" int ggml_backend_score() {
    int count = 0, score = 0;
    if (hipGetDeviceCount(&count) != hipSuccess)
        return 0;
    for (int device = 0; device < count; ++device) {
        hipDeviceProp_t properties;
        if (hipGetDeviceProperties(&properties, device) != hipSuccess)
            continue;
        *strchrnul(properties.gcnArchName, ':') = '\0';
        if (std::strcmp(properties.gcnArchName, TARGET) == 0)
            score = std::max(score, properties.multiProcessorCount);
    }
    return score;
}
