# The keys are those of catalogue.Suite. `only` and `leave_out` keep a sample to tests that take
# seconds on the CPU. No test is left out for its result.
- name: rocrand
  title: rocRAND
  kind: gtest
  root: rocrand-tests
  folder: /usr/libexec/rocm/librocrand1-tests
  programs: test_rocrand_(basic|config_dispatch|generate.*|hipgraphs|kernel_.*|.*_[pq]rng)
  targets: &rocm-7-2 [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1010, gfx1030, gfx1100,
                      gfx1101, gfx1102, gfx1151, gfx1200, gfx1201]
  shared: 60
  own: 50
  leave_out:
    # These launch no kernel.
    - (?i)host|_type$|_mrg3\w+_prng|octo_engine
    # These make millions of numbers, or start millions of engines.
    - _range|continuity|offsets_test|multiple_lambdas|mt19937|xorwow_prng|mrg_prng|lfsr113_prng
    - AdditionalTests|(generate\w*|basic|hipgraph_generate)_tests\.\w+/[35]$

- name: rocblas
  title: rocBLAS
  kind: rocblas
  root: rocblas-tests
  folder: /usr/libexec/rocm/librocblas5-tests
  programs: rocblas-test
  targets: *rocm-7-2
  shared: 500
  own: 700
  environment:
    # The root is only unpacked, so update-alternatives has not made the link libblas.so.3.
    LD_LIBRARY_PATH: /usr/lib/x86_64-linux-gnu/blas

- name: rocfft
  title: rocFFT
  kind: gtest
  root: rocfft-tests
  folder: /usr/libexec/rocm/librocfft0-tests
  programs: rocfft-test
  options: [--seed, "0", --test_prob, "0.05"]
  targets: *rocm-7-2
  shared: 8
  own: 10
  only:
    - accuracy_test\.vs_fftw/\w+_len_(\d{1,4}|\d\d?_\d\d?)_[a-z]\w+_batch_\d\d?_
  environment:
    # Compile in the test's own process, which then loads the compiler only once.
    ROCFFT_RTC_PROCESS: "0"

- name: rocprim
  title: rocPRIM
  kind: gtest
  root: rocprim-tests
  folder: /usr/libexec/rocm/librocprim-tests
  programs: test_.*
  targets: &rocm-6-4 [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, gfx1100, gfx1101,
                      gfx1102]
  shared: 30
  own: 70
  always: ["test_device_select: RocprimDeviceSelectTests/0.Flagged"]
  leave_out:
    # These launch no kernel.
    - ^test_(type_traits|invoke_result|temporary_storage|radix_key_codec|reverse_iterator)
    # These have millions of items.
    - Large|^test_(intrinsics_atomic|lookback_reproducibility)
    - ^test_device_(adjacent_find|find_first|merge|nth|partial|partition|search|select)
    - ^test_device_(histogram|reduce_by_key|(segmented_)?radix_sort)
    - Bitonic.*InputSizeNotMultiple

- name: ggml
  title: ggml
  kind: ggml
  root: llama
  folder: /usr/libexec/x86_64-linux-gnu/llama.cpp-tests
  programs: test-backend-ops
  options: [-b, ROCm0]
  targets: *rocm-6-4
  shared: 100
  own: 150

- name: miopen
  title: MIOpen
  kind: gtest
  root: miopen-tests
  folder: /usr/libexec/rocm/libmiopen1-tests
  programs: miopen_gtest
  targets: *rocm-7-2
  shared: 8
  own: 12
  only:
    - GPU_(BN(BWD|FWDTrain|Infer)Small|GLU_|Kthvalue|LayoutTranspose|Op4dTensor|Softmax_|VecAdd)
    - Smoke/GPU_(Lrn|MultiMarginLoss|PReLU|UnitTestActivation|\w+TensorOps)
    - Smoke/GPU_UnitTestConvSolver(DirectNaive|Gemm|OclDirect|OclBwdWrW)\w+_FP32
  environment:
    # Debian removes the assembly kernels, but leaves their solvers on.
    MIOPEN_DEBUG_GCN_ASM_KERNELS: "0"
    MIOPEN_DEBUG_AMD_FUSED_WINOGRAD: "0"
    MIOPEN_DEBUG_AMD_WINOGRAD_RXS_F2X3_G1: "0"
