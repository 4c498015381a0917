# One of each kind of workload that the default list leaves out.
format: 1
workloads:
  - {name: conv-bf16, op: conv, dtype: bf16, input: [8, 16, 28, 28], filter: [32, 16, 3, 3], pad: [1, 1]}
  - {name: conv-1x1, op: conv, input: [3, 64, 14, 14], filter: [48, 64, 1, 1]}
  - {name: conv-grouped, op: conv, input: [4, 32, 28, 28], filter: [32, 8, 3, 3], groups: 4}
  - {name: conv-strided, op: conv, input: [4, 3, 64, 64], filter: [64, 3, 7, 7], stride: [2, 2], pad: [3, 3]}
  - {name: conv-dilated, op: conv, input: [4, 16, 32, 32], filter: [16, 16, 3, 3], dilation: [2, 2]}
  - {name: conv-transposed, op: conv, input: [4, 16, 16, 16], filter: [16, 8, 4, 4], stride: [2, 2], transposed: true}
  - {name: conv-nhwc, op: conv, dtype: fp16, input: [8, 32, 28, 28], filter: [32, 32, 3, 3], channels_last: true}
  - {name: conv-3d, op: conv, input: [2, 8, 8, 16, 16], filter: [16, 8, 3, 3, 3]}
  - {name: lstm-inference, op: lstm, steps: 8, batch: 16, input_size: 128, hidden: 128, inference: true}
  - {name: lstm-bidirectional, op: lstm, dtype: fp16, steps: 8, batch: 16, input_size: 64, hidden: 128,
     layers: 3, bidirectional: true}
  - {name: batchnorm, op: batchnorm, input: [16, 32, 28, 28]}
  - {name: batchnorm-inference, op: batchnorm, dtype: fp16, input: [16, 32, 28, 28], inference: true}
  - {name: pooling-max, op: pooling, input: [16, 32, 28, 28], window: [3, 3], stride: [2, 2], pad: [1, 1]}
  - {name: pooling-average, op: pooling, mode: average, input: [16, 32, 28, 28], window: [2, 2], stride: [2, 2]}
  - {name: conv-1d, op: conv, input: [4, 16, 100], filter: [32, 16, 5], pad: [2]}
  - {name: batchnorm-nhwc, op: batchnorm, input: [8, 16, 14, 14], channels_last: true}
  - {name: gemm-fp32-batched, op: gemm, m: 128, n: 96, k: 64, batch: 4, transpose_a: true}
  - {name: gemm-fp16, op: gemm, dtype: fp16, m: 256, n: 256, k: 64}
  - {name: gemm-bf16, op: gemm, dtype: bf16, m: 128, n: 96, k: 64, transpose_b: true}

  # With an alpha of 0, Tensile's kernels jump over their main loop.
  - {name: gemm-fp64-zero-alpha, op: gemm, dtype: fp64, m: 37, n: 29, k: 75, zero_alpha: true, through: [rocblas]}
