# What a release precompiles and tests, and what `smoke` runs unless told otherwise.
format: 1
workloads:
  - {name: conv-3x3, op: conv, input: [32, 4, 32, 32], filter: [32, 4, 3, 3]}
  - {name: conv-3x3-fp16, op: conv, dtype: fp16, input: [32, 4, 32, 32], filter: [32, 4, 3, 3]}
  - name: conv-1x3-fp16
    op: conv
    dtype: fp16
    passes: [forward]
    input: [1, 128, 1, 3000]
    filter: [1280, 128, 1, 3]
    pad: [0, 1]
  - name: conv-1x1-weights
    op: conv
    passes: [backward-weights]
    input: [1, 512, 256, 256]
    filter: [6, 512, 1, 1]
  - {name: lstm, op: lstm, steps: 8, batch: 16, input_size: 128, hidden: 128}
  - name: lstm-dropout
    op: lstm
    steps: 8
    batch: 16
    input_size: 128
    hidden: 128
    layers: 2
    dropout: 0.25
  - {name: conv-3d-small, op: conv, input: [2, 4, 8, 16, 16], filter: [8, 4, 3, 3, 3], find: [default]}
  - {name: gemm, op: gemm, m: 256, n: 256, k: 64}
