# hipBLAS, and the rocSOLVER that it links.
format: 1
name: hipblas
version: "7.2.4"
license: MIT AND BSD-2-Clause AND BSD-3-Clause
source:
  debian: [libfmt11, libhipblas-dev, libhipblas3, librocsolver-dev, librocsolver0]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/checks/product.h,
          recipes/hipblas/check.cpp]
requires: [hipblas-common, rocblas]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -D__HIP_PLATFORM_AMD__ -Iusr/include recipes/hipblas/check.cpp -o "$DESTDIR/usr/bin/check" \
      -L"usr/$LIBDIR" -Wl,--allow-shlib-undefined -l:libamdhip64.so.7 -lhipblas
files:
  common:
    - usr/lib/x86_64-linux-gnu/libfmt.so.*
    - usr/lib/x86_64-linux-gnu/libhipblas.so.*
    - usr/lib/x86_64-linux-gnu/librocsolver.so.*
  development:
    - usr/include/*
    - usr/lib/x86_64-linux-gnu/cmake
    - usr/lib/x86_64-linux-gnu/*.so
  test: [usr/bin/check]
tests:
  gemm-and-lu: {run: $TESTS/bin/check, compares: true}

repairs:
  - cures: library-unresolved
    why: rocSOLVER was built against glibc 2.43, whose sqrtf only drops the error handling of SVID.
    lower_glibc: [sqrtf]
