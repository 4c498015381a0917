# Debian's MIOpen 6.4.3. It runs the distribution's clang, and as packaged it compiles nothing.
format: 1
name: miopen-6.4
version: "6.4.3"
license: MIT
source:
  debian: [libmiopen1, librocrand-dev]
requires: [blas-6.4, miopen-models]
files:
  common: [usr/lib/x86_64-linux-gnu/libMIOpen.so.*]

defaults:
  libraries: [lib/x86_64-linux-gnu/libMIOpen.so.1]
  environment:
    # A cached kernel's key holds no version, so each build gets folders of its own.
    MIOPEN_CUSTOM_CACHE_DIR: "~/.cache/miopen/rocsmith-{build}"
    MIOPEN_USER_DB_PATH: "~/.config/miopen/rocsmith-{build}"

repairs:
  - cures: jit-compiler-missing
    why: It runs a clang in the folder that it was built in, and has no setting for that path.
    paths: {/build/reproducible-path/miopen-6.4.3+dfsg/build/clang-21: /usr/bin/clang-21}

  - cures: jit-cxx-headers-missing
    why: It passes "-isystem /usr/include", which hides <math.h> from the C++ headers.
    prepend: {CCC_OVERRIDE_OPTIONS: "# X-isystem"}

  - cures: jit-rocm-headers-missing
    why: The dropout kernels include rocRAND's headers, whose package would bring its library too.
    files: [usr/include/rocrand]
    prepend: {CCC_OVERRIDE_OPTIONS: "+-I{prefix}/include"}

  - cures: solver-unsupported-on-target
    why: The implicit GEMM solvers for matrix cores use an intrinsic that clang 21 lacks.
    targets: [gfx90a, gfx908]
    environment: {MIOPEN_DEBUG_CONV_IMPLICIT_GEMM: "0"}
