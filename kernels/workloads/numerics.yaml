# Small enough to be computed on a CPU. No length is a multiple of a tile or of a work-group.
format: 1
workloads:
  - {name: numerics-conv, op: conv, input: [2, 3, 19, 17], filter: [5, 3, 3, 3], pad: [1, 1]}
  - {name: numerics-conv-fp16, op: conv, dtype: fp16, input: [2, 3, 19, 17], filter: [5, 3, 3, 3], pad: [1, 1]}
  - {name: numerics-lstm, op: lstm, steps: 3, batch: 5, input_size: 7, hidden: 11}
  - {name: numerics-lstm-fp16, op: lstm, dtype: fp16, steps: 3, batch: 5, input_size: 7, hidden: 11}

  # Tensile has other kernels for each type and each pair of transposes.
  - {name: numerics-gemm-fp16-nn, op: gemm, dtype: fp16, m: 37, n: 29, k: 75}
  - {name: numerics-gemm-fp16-nt, op: gemm, dtype: fp16, m: 37, n: 29, k: 75, transpose_b: true}
  - {name: numerics-gemm-fp16-tn, op: gemm, dtype: fp16, m: 37, n: 29, k: 75, transpose_a: true}
  - {name: numerics-gemm-fp16-tt, op: gemm, dtype: fp16, m: 37, n: 29, k: 75, transpose_a: true, transpose_b: true}
  - {name: numerics-gemm-bf16-nn, op: gemm, dtype: bf16, m: 37, n: 29, k: 75}
  - {name: numerics-gemm-bf16-nt, op: gemm, dtype: bf16, m: 37, n: 29, k: 75, transpose_b: true}
  - {name: numerics-gemm-bf16-tn, op: gemm, dtype: bf16, m: 37, n: 29, k: 75, transpose_a: true}
  - {name: numerics-gemm-bf16-tt, op: gemm, dtype: bf16, m: 37, n: 29, k: 75, transpose_a: true, transpose_b: true}
  - {name: numerics-gemm-fp32-nn, op: gemm, dtype: fp32, m: 37, n: 29, k: 75}
  - {name: numerics-gemm-fp32-nt, op: gemm, dtype: fp32, m: 37, n: 29, k: 75, transpose_b: true}
  - {name: numerics-gemm-fp32-tn, op: gemm, dtype: fp32, m: 37, n: 29, k: 75, transpose_a: true}
  - {name: numerics-gemm-fp32-tt, op: gemm, dtype: fp32, m: 37, n: 29, k: 75, transpose_a: true, transpose_b: true}
  - {name: numerics-gemm-fp64-nn, op: gemm, dtype: fp64, m: 37, n: 29, k: 75}
  - {name: numerics-gemm-fp64-nt, op: gemm, dtype: fp64, m: 37, n: 29, k: 75, transpose_b: true}
  - {name: numerics-gemm-fp64-tn, op: gemm, dtype: fp64, m: 37, n: 29, k: 75, transpose_a: true}
  - {name: numerics-gemm-fp64-tt, op: gemm, dtype: fp64, m: 37, n: 29, k: 75, transpose_a: true, transpose_b: true}
