format: 1
name: hipblaslt
version: "7.2.4"
license: MIT
source:
  debian: [libhipblaslt-dev, libhipblaslt1]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/checks/product.h,
          recipes/hipblaslt/check.cpp]
requires: [hip, hipblas-common]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -D__HIP_PLATFORM_AMD__ -Iusr/include recipes/hipblaslt/check.cpp -o "$DESTDIR/usr/bin/check" \
      -L"usr/$LIBDIR" -Wl,--allow-shlib-undefined -l:libamdhip64.so.7 -lhipblaslt

# hipBLASLt finds its Tensile files relative to itself.
files:
  common:
    - usr/lib/x86_64-linux-gnu/libhipblaslt.so.*
    - {match: usr/lib/x86_64-linux-gnu/hipblaslt/library, exclude: ["*gfx*"]}
  development:
    - usr/include/hipblaslt*
    - usr/lib/x86_64-linux-gnu/cmake/hipblaslt
    - usr/lib/x86_64-linux-gnu/libhipblaslt.so
  target:
    - usr/lib/x86_64-linux-gnu/hipblaslt/library/*{gfx}[.-]*
  test: [usr/bin/check]
tests:
  matmul: {run: $TESTS/bin/check, compares: true}
exclusions:
  - targets: [gfx803, gfx900, gfx906, gfx1010, gfx1030]
    why: hipBLASLt needs matrix instructions, which this processor lacks. Frameworks then use rocBLAS.
  - targets: [gfx942]
    why: Debian's hipBLASLt 7.2.4 has no Tensile files for it.
limits:
  # The kernels that load with global_load_tr_b128 keep their tail loop inside the last column of a
  # matrix, but not inside that column's rows. They read past A or B when k is no multiple of the
  # kernel's depth, and m or n none of its tile. A card faults if the next page is not mapped.
  - workload: numerics-gemm-bf16-nt
    finding: memory-access-fault
    targets: [gfx1201]
    executed: true
    why: On gfx1201, a tail loop of hipBLASLt loads a whole tile of a matrix's last column, and so reads past its end.
