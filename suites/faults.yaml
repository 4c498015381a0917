# The keys are those of catalogue.Fault. docs/suites.md has a section for each title.
- title: SGEMM is wrong on gfx803
  suites: [rocblas, ggml]
  targets: [gfx803]
  # Other functions of level 3 call SGEMM, and so does ggml. With the stacks' repair they all pass.
  # On this target, ggml converts bf16 to f32 for it.
  shows_as: '\.blas3_tensile/\w+_f32_r\w+: .*(hGPU|max_error)|^(MUL_MAT(_ID)?\(type_a=(f32|bf16)|CONV_1D_DW\(.*type_kernel=bf16),.*\[MUL_MAT(_ID)?\] ERR = '

- title: A zero counts as a denormal on gfx803
  suites: [rocblas]
  targets: [gfx803]
  shows_as: 'check_numerics_\w+_f32_\w+: .* Which is: 13'

- title: DGEMM lacks a wait when alpha is 0
  suites: [rocblas]
  targets: [gfx90a, gfx942]
  # The number after the three sizes in a test's name is alpha.
  shows_as: '^(?=.*wait-missing: Cijk_\w+_DB_).*_f64_r\w*_[NTC]{2}_\d+_\d+_\d+_0_'

- title: A small 2-D real FFT writes past its LDS
  suites: [rocfft]
  shows_as: "memory-access-fault: fft_rtc_\\w+_dim_2_\\w+_R2C\\w* writes .* of its work-group's LDS"

- title: select uses the wrong flags on gfx11
  suites: [rocprim]
  targets: [gfx1100, gfx1101, gfx1102]
  shows_as: 'RocprimDeviceSelectTests/0\.Flagged: .*result\[i\]'

- title: A thread's last bf16 item is misread on gfx11
  suites: [rocprim]
  targets: [gfx1100, gfx1101, gfx1102]
  shows_as: '(DiscontinuityFloatingHalf/28\.FlagHeads|AdjacentDifferenceFloatingHalf/24\.SubtractLeft): .*expected'

- title: LLVM drops a clamp on gfx803
  suites: [rocprim]
  targets: [gfx803]
  shows_as: 'RocprimBlockSortMergeTests(\w+/\d+\.\w+: .*result\[i\]|Floating/12\.SortKeyValue\b)'

- title: HIP has no textures on gfx803
  suites: [rocprim]
  targets: [gfx803]
  shows_as: 'RocprimTextureCacheIteratorTests/\S+(: .*HIP error 801|\.$)'

- title: MIOpen's tests do not know gfx803 and gfx1010
  suites: [miopen]
  targets: [gfx803, gfx1010]
  shows_as: '"unknown_gpu" thrown in SetUp'

- title: A test of MIOpen has too small a tolerance
  suites: [miopen]
  targets: [gfx900, gfx906, gfx1030]
  shows_as: 'ConvOclBwdWrW2N8/0: .* actual: (1\.|2\.[0-2])\d+e-07 vs 1\.19'

- title: MIOpen has no naive solver on gfx906 and gfx908
  suites: [miopen]
  targets: [gfx906, gfx908]
  shows_as: 'UnitTestConvSolverDirectNaive\w+_FP32\S+: \S+unit_conv_solver.cpp:\d+\s+Failed\s*$'
