# The rocBLAS and hipBLASLt that Debian sid builds on HIP 6.4.
format: 1
name: blas-6.4
version: "6.4.4"
license: MIT AND BSD-3-Clause
source:
  debian: [libhipblaslt1, librocblas4]
requires: [hsa-6.4]
files:
  common:
    - usr/lib/x86_64-linux-gnu/*.so.*
    - {match: usr/lib/x86_64-linux-gnu/hipblaslt, exclude: ["*gfx*"]}
    - {match: usr/lib/x86_64-linux-gnu/rocblas, exclude: ["*gfx*"]}
  target:
    - usr/lib/x86_64-linux-gnu/rocblas/*/library/*{gfx}[.-]*
    - {match: "usr/lib/x86_64-linux-gnu/hipblaslt/library/*{gfx}[.-]*", optional: true}

defaults:
  libraries: [lib/x86_64-linux-gnu/libhipblaslt.so.1]

repairs:
  - cures: gemm-launch-failed
    why: Once an earlier process has filled the cache of sid's comgr, hipBLASLt no longer finds its kernels.
    prepend: {AMD_COMGR_CACHE: "0"}
  - cures: wait-missing
    why: When alpha is 0, Tensile's DGEMM kernels read their accumulators before the loads that clear them are complete.
    targets: [gfx90a]
    add_tensile_waits: [lib/x86_64-linux-gnu/rocblas/*/library/TensileLibrary_Type_DD_*.co]
