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
  unsupported_because: rocBLAS 7.2.4 has no code for it, and ggml multiplies matrices with that.
  workloads: [gemm]
  image: llama
