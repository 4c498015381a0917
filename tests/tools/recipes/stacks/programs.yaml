# Other people's HIP programs, which the tests run. Lock with `./nox -s checkers`.
format: 1
name: programs

suites:
  sid: {accept_expired: true}
  experimental:
    accept_expired: true
    only_sources: [hipblaslt, miopen, rocblas, rocfft, rocm-hipamd, rocm-llvm, rocm-smi-lib, rocminfo,
                   rocr-runtime, rocrand, roctracer]

roots:
  llama:
    suites: [sid]
    packages: [coreutils, dash, libggml0-backend-hip, llama.cpp-tests, llama.cpp-tools]
  migraphx:
    suites: [sid]
    packages: [coreutils, dash, hipcc, migraphx]
  # MIOpenDriver and miopen_gtest 7.2.4, with the headers that MIOpen's kernels include.
  miopen-tests:
    suites: [sid, experimental]
    packages: [coreutils, dash, hipcc, libmiopen1-tests, rocminfo]
    without_depends: [librocrand-dev]
  # rocFFT 6.4 compiles its kernels at run time.
  hipfft:
    suites: [sid]
    packages: [coreutils, dash, hipcc, libhipfft-dev]
  hipblaslt:
    suites: [sid, experimental]
    packages: [coreutils, dash, libhipblaslt1, librocblas5]
  # rocblas-test 7.2.4, without the package of its cases.
  rocblas-tests:
    suites: [sid, experimental]
    packages: [coreutils, dash, diffutils, libblas3, libgfortran5, libquadmath0, librocblas5,
               librocm-smi64-7]
    without_depends: [librocblas5-tests]
  # Those cases expand to 0.9 GB, so a sample is read straight from the package.
  rocblas-cases:
    suites: [experimental]
    without_depends: [librocblas5-tests-data]
  # Has a test that clang 21.1.4 miscompiled for gfx1100.
  rocprim-tests:
    suites: [sid]
    packages: [coreutils, dash, librocprim-tests]
  smi:
    suites: [sid, experimental]
    # rocm-smi opens libdrm_amdgpu.so, which only the development package has, for a card's name.
    packages: [amd-smi, coreutils, dash, libdrm-dev, rocm-smi]
  rocblas-bench:
    suites: [sid, experimental]
    packages: [coreutils, dash, libblas3, librocblas5-bench]
  rocrand-tests:
    suites: [sid, experimental]
    packages: [coreutils, dash, librocrand1-tests]
  rocfft-tests:
    suites: [sid, experimental]
    packages: [coreutils, dash, librocfft0-tests]
