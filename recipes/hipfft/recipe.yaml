# hipFFT and rocFFT. rocFFT has no code for any target, and compiles each kernel at its first use.
format: 1
name: hipfft
version: "7.2.4"
license: MIT
source:
  debian: [libhipfft-dev, libhipfft0, libhipfftw0, librocfft-dev, librocfft0]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/hipfft/check.cpp]
requires: [hip, system-libraries]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -D__HIP_PLATFORM_AMD__ -Iusr/include recipes/hipfft/check.cpp -o "$DESTDIR/usr/bin/check" \
      -L"usr/$LIBDIR" -Wl,--allow-shlib-undefined -l:libamdhip64.so.7 -lhipfft
files:
  common: [usr/lib/x86_64-linux-gnu/*.so.*, usr/lib/x86_64-linux-gnu/rocfft]
  development: [usr/include/*, usr/lib/x86_64-linux-gnu/cmake, usr/lib/x86_64-linux-gnu/*.so]
  test: [usr/bin/check]
tests:
  transform: {run: $TESTS/bin/check, compares: true}
