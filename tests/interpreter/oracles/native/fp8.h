// HIP's own conversions of 8-bit floats, for the host. fp8.hip holds them.

enum { E4M3, E5M2, E4M3_FNUZ, E5M2_FNUZ };

extern "C" unsigned char to_fp8(float value, int format);
extern "C" float from_fp8(unsigned char code, int format);
