# EXPERIMENTAL: THIS RECIPE HAS NEVER BEEN BUILT. It was written from upstream's CMake files (of
# MIOpen 3.3; this is 3.4) without access to the sources, and is tested only as far as `lock` and
# `plan`. Expect to add patches. Debian's tarball lacks the assembly kernels, so their solvers may
# have to be turned off. The package has the paths of Debian's libmiopen1, and cannot stand beside it.
format: 1
name: miopen-source
version: "6.4.3"
license: MIT
summary: AMD's library of deep learning primitives
source:
  debian_sources: [miopen]
# The models of this release have the Keras 2 layout and LSTM layers. frugally-deep 0.15 reads both.
requires: [frugally-deep]
build:
  memory_gib: 4
  cmake:
    options:
      CMAKE_C_COMPILER: clang-21
      CMAKE_CXX_COMPILER: clang++-21
      MIOPEN_BACKEND: HIP
      MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK: true
      MIOPEN_ENABLE_AI_KERNEL_TUNING: true
      # With these two, no compiler's path is built into the library.
      MIOPEN_USE_COMGR: true
      MIOPEN_USE_HIPRTC: true
      MIOPEN_SYSTEM_DB_PATH: "{prefix}/share/miopen/db"
      # The root has none of these.
      MIOPEN_USE_COMPOSABLEKERNEL: false
      MIOPEN_USE_HIPBLASLT: false
      MIOPEN_USE_MLIR: false
      MIOPEN_BUILD_DRIVER: false
      BUILD_TESTING: false
      Boost_USE_STATIC_LIBS: false
      ROCM_SYMLINK_LIBS: false
      # The library compiles its kernels at run time, so it needs device code for no real target.
      GPU_TARGETS: gfx1102
files:
  common:
    - usr/lib/x86_64-linux-gnu/libMIOpen.so.*
    - usr/share/miopen/db
  development:
    - usr/include/miopen
    - usr/lib/x86_64-linux-gnu/cmake/miopen
    - usr/lib/x86_64-linux-gnu/libMIOpen.so
tests: {}
