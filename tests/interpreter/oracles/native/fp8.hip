#include "fp8.h"

#include <cmath>
#include <hip/hip_fp8.h>

static const __hip_fp8_interpretation_t interpretations[] = {__HIP_E4M3, __HIP_E5M2,
                                                             __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ};

unsigned char to_fp8(float value, int format) {
    // For the smallest floats, HIP's code shifts by more than 63 bits. They all round to zero.
    if (std::fabs(value) < 0x1p-40f)
        value = std::copysign(0x1p-40f, value);
    return __hip_cvt_float_to_fp8(value, __HIP_NOSAT, interpretations[format]);
}

float from_fp8(unsigned char code, int format) {
    return __half(__hip_cvt_fp8_to_halfraw(code, interpretations[format]));
}
