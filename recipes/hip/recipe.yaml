# The HIP runtime and the run-time compiler: hiprtc and comgr.
format: 1
name: hip
version: "7.2.4"
license: MIT AND NCSA AND Apache-2.0 WITH LLVM-exception AND LGPL-2.1-or-later AND GPL-3.0-or-later WITH GCC-exception-3.1 AND GPL-2.0-only WITH Linux-syscall-note
source:
  debian:
    - libamd-comgr-dev
    - libamd-comgr3
    - libamdhip64-7
    - libamdhip64-dev
    - libhiprtc-builtins7
    - libhiprtc7
    - libhsa-runtime-dev
    - libhsa-runtime64-1
    - libroctx64-4
    # Headers only.
    - libc6-dev
    - libclang-common-22-dev
    - gcc-16-base
    - libgcc-16-dev
    - librocrand-dev
    - libstdc++-16-dev
    - linux-libc-dev
requires: [llvm, system-libraries]

files:
  common:
    - usr/lib/x86_64-linux-gnu/libamd_comgr.so.*
    - usr/lib/x86_64-linux-gnu/libamdhip64.so.*
    - usr/lib/x86_64-linux-gnu/libhiprtc*.so.*
    - usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.*
    - usr/lib/x86_64-linux-gnu/libroctx64.so.*
  development:
    - usr/include/amd_comgr*
    - usr/include/hip
    - usr/include/hsa
    - usr/lib/x86_64-linux-gnu/cmake/amd_comgr
    - usr/lib/x86_64-linux-gnu/cmake/hip*
    - usr/lib/x86_64-linux-gnu/cmake/hsa-runtime64
    - usr/lib/x86_64-linux-gnu/libamd_comgr.so
    - usr/lib/x86_64-linux-gnu/libhiprtc.so
    - usr/lib/x86_64-linux-gnu/libhsa-runtime64.so

defaults:
  libraries: [lib/x86_64-linux-gnu/libhiprtc.so.7, lib/x86_64-linux-gnu/libhsa-runtime64.so.1]
  # Kernels compile against the headers that ship, and never against the host's.
  # hiprtc reads `environ` itself, and a user's own options must not replace this one.
  prepend:
    HIPRTC_COMPILE_OPTIONS_APPEND: "--sysroot={prefix}/share/sysroot"

repairs:
  - cures: runtime-start-failed
    why: ROCr's image library has no part for gfx8, and aborts at start. HIP then has no textures.
    targets: [gfx803]
    environment: {HSA_DISABLE_IMAGE: "1"}

  # As seen on a Steam Deck, in ROCm/ROCR-Runtime 262.
  - cures: runtime-start-failed
    why: ROCr's image library asserts on the revision of these two APUs. HIP then has no textures.
    targets: [gfx1033, gfx1035]
    environment: {HSA_DISABLE_IMAGE: "1"}

  - cures: kernel-db-stale
    why: Linux starts gfx90c with xnack on, and MIOpen would then not find gfx900's precompiled kernels.
    targets: [gfx90c]
    environment: {HSA_XNACK: "0"}

  - cures: dlopen-name-missing
    why: hiprtc opens the unversioned libamdhip64.so, which Debian has in the -dev package only.
    links:
      lib/x86_64-linux-gnu/libamdhip64.so: libamdhip64.so.7

  - cures: jit-cxx-headers-missing
    why: LSTM's backward kernels include <type_traits>, and no Depends brings the C++ headers.
    files:
      - {match: usr/include/*.h, under: share/sysroot}
      - {match: usr/include/asm-generic, under: share/sysroot}
      - {match: usr/include/c++, under: share/sysroot}
      - {match: usr/include/linux, under: share/sysroot}
      - {match: usr/include/x86_64-linux-gnu, under: share/sysroot}
      - {match: usr/lib/linux/uapi/x86, under: share/sysroot}
      # clang takes this file as the sign of a GCC installation, whose C++ headers it then uses.
      - {match: usr/lib/gcc/x86_64-linux-gnu/*/crtbegin.o, under: share/sysroot}

  - cures: jit-rocm-headers-missing
    why: The dropout kernels include the headers of rocRAND and HIP.
    files:
      - {match: usr/include/hip, under: share/sysroot}
      - {match: usr/include/rocrand, under: share/sysroot}
