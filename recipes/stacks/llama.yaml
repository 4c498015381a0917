# Debian's llama.cpp programs, with ggml's HIP backend built for each target against ROCm 7.2.
format: 1
name: llama
based_on: rocm-7.2

suites:
  experimental:
    only_sources: [hipblas, hipblas-common, rocsolver]

release:
  version: "0.7.0"
  summary: llama.cpp for AMD GPUs, with the ROCm 7.2 libraries that it needs
  prefix: /opt/rocsmith/llama
  recipes: [ggml-hip, hiprtc-check, llama-check]
  default_targets: [gfx1201]
  # ggml uses every card that it sees, and loads one target's module.
  one_target_at_a_time: true
  unsupported_because: rocBLAS 7.2.4 has no code for it, and ggml multiplies matrices with that.
  workloads: [gemm]
  image: llama
