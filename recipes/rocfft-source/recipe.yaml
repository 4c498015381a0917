format: 1
name: rocfft-source
version: "6.4.3"
license: MIT AND BSD-3-Clause
source:
  debian_sources: [rocfft]
  patches: [leave-out-the-search-tool.patch]
build:
  all_targets: true
  cmake:
    options:
      CMAKE_C_COMPILER: hipcc
      CMAKE_CXX_COMPILER: hipcc
      CMAKE_CXX_FLAGS: -Xarch_host -g1
      CMAKE_SKIP_RPATH: true
      ROCM_SYMLINK_LIBS: false
      SQLITE_USE_SYSTEM_PACKAGE: true
      # Filling this cache takes hours. Without it, each kernel is compiled at its first use.
      ROCFFT_KERNEL_CACHE_ENABLE: false
  needs:
    rpm: [cmake, hipcc, python3, rocm-cmake, rocm-hip-devel, sqlite-devel]
    arch: [cmake, hip-runtime-amd, python, rocm-cmake, sqlite]
files:
  common: [usr/lib/x86_64-linux-gnu/librocfft.so.*, usr/lib/x86_64-linux-gnu/rocfft]
  development: [usr/include/rocfft, usr/lib/x86_64-linux-gnu/cmake/rocfft, usr/lib/x86_64-linux-gnu/librocfft.so]

distribution:
  source: rocfft
  homepage: https://github.com/ROCm/rocFFT
  changelog: changelog
  common:
    name: librocfft0
    summary: fast Fourier transforms for AMD GPUs - library
    description: rocFFT computes discrete Fourier transforms of real and complex data, in one to three dimensions. It compiles the kernels of each transform when they are first used.
    # hiprtc opens libamdhip64.so, and sid has that name only in the -dev package.
    depends: {deb: [libamdhip64-dev, libhiprtc-builtins6]}
  development:
    name: librocfft-dev
    summary: fast Fourier transforms for AMD GPUs - headers
    description: rocFFT computes discrete Fourier transforms on AMD GPUs. This package has its headers and its CMake files.
    depends: {deb: [libamdhip64-dev], rpm: [rocm-hip-devel]}
tests: {}
