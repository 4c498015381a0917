format: 1
name: rocblas
version: "7.2.4"
license: MIT AND BSD-3-Clause
source:
  debian: [librocblas-dev, librocblas5]
requires: [hip]

# rocBLAS finds its Tensile files relative to itself.
files:
  common:
    - usr/lib/x86_64-linux-gnu/librocblas.so.*
    - usr/lib/x86_64-linux-gnu/rocblas/5/library/*_fallback.dat
  development:
    - usr/include/rocblas
    - usr/lib/x86_64-linux-gnu/cmake/rocblas
    - usr/lib/x86_64-linux-gnu/librocblas.so
  target:
    - usr/lib/x86_64-linux-gnu/rocblas/5/library/*{gfx}[.-]*

repairs:
  - cures: wrong-result
    why: Tensile's assembly kernels for SGEMM on gfx803 overwrite their offsets into A, and multiply wrongly.
    targets: [gfx803]
    omit_tensile: [lib/x86_64-linux-gnu/rocblas/5/library/TensileLibrary_Type_SS_*_gfx803]
    loses: Speed in SGEMM, which rocBLAS's fallback kernels now compute.
  - cures: wait-missing
    why: When alpha is 0, Tensile's DGEMM kernels read their accumulators before the loads that clear them are complete.
    targets: [gfx90a, gfx942]
    add_tensile_waits: [lib/x86_64-linux-gnu/rocblas/*/library/TensileLibrary_Type_DD_*.co]
