format: 1
name: hipfft-source
version: "6.4.3"
license: MIT
source:
  debian_sources: [hipfft]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/hipfft/check.cpp]
requires: [rocfft-source]
build:
  all_targets: true
  cmake:
    options:
      CMAKE_C_COMPILER: hipcc
      CMAKE_CXX_COMPILER: hipcc
      CMAKE_CXX_FLAGS: -Xarch_host -g1
      CMAKE_SKIP_RPATH: true
      ROCM_SYMLINK_LIBS: false
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    hipcc -x c++ -D__HIP_PLATFORM_AMD__ -I"$DESTDIR/usr/include" recipes/hipfft/check.cpp \
      -L"$DESTDIR/usr/$LIBDIR" -Wl,--allow-shlib-undefined -lhipfft -lamdhip64 \
      -o "$DESTDIR/usr/bin/check"
  needs:
    deb: [cmake, hipcc, rocm-cmake]
    rpm: [cmake, hipcc, rocm-cmake, rocm-hip-devel]
    arch: [cmake, hip-runtime-amd, rocm-cmake]
files:
  common: [usr/lib/x86_64-linux-gnu/libhipfft.so.*]
  development: [usr/include/hipfft, usr/lib/x86_64-linux-gnu/cmake/hipfft, usr/lib/x86_64-linux-gnu/libhipfft.so]
  test: [usr/bin/check]
tests:
  transform: {run: $TESTS/bin/check, compares: true}

distribution:
  source: hipfft
  homepage: https://github.com/ROCm/hipFFT
  changelog: changelog
  common:
    name: libhipfft0
    summary: portable interface for Fourier transforms on GPUs - library
    description: hipFFT has the interface of cuFFT, so that one program serves the GPUs of two makers. This build passes its calls on to rocFFT.
  development:
    name: libhipfft-dev
    summary: portable interface for Fourier transforms on GPUs - headers
    description: hipFFT has the interface of cuFFT, and passes its calls on to rocFFT. This package has its headers and its CMake files.
    depends: {deb: [libamdhip64-dev], rpm: [rocm-hip-devel]}
