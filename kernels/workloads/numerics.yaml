# Small enough to be computed on a CPU. No length is a multiple of a tile or of a work-group.
format: 1
workloads:
  - {name: numerics-conv, op: conv, input: [2, 3, 19, 17], filter: [5, 3, 3, 3], pad: [1, 1]}
  - {name: numerics-conv-fp16, op: conv, dtype: fp16, input: [2, 3, 19, 17], filter: [5, 3, 3, 3], pad: [1, 1]}
  - {name: numerics-lstm, op: lstm, steps: 3, batch: 5, input_size: 7, hidden: 11}
  - {name: numerics-lstm-fp16, op: lstm, dtype: fp16, steps: 3, batch: 5, input_size: 7, hidden: 11}
