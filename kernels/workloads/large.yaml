# LSTMs whose workspace is too large for a 32-bit count, and one whose workspace is not.
format: 1
workloads:
  # Under 2^31, over 2^31 and over 2^32 elements. They need 6, 12 and 23 GiB of the device.
  - {name: lstm-long, op: lstm, inference: true, steps: 2000, batch: 768, input_size: 128, hidden: 128}
  - {name: lstm-long-batch, op: lstm, inference: true, steps: 2000, batch: 1536, input_size: 128, hidden: 128}
  - {name: lstm-long-batch-wide, op: lstm, inference: true, steps: 2000, batch: 1536, input_size: 128, hidden: 256}
  # The second in training, which needs 22 GiB.
  - {name: lstm-long-batch-training, op: lstm, passes: [forward], steps: 2000, batch: 1536, input_size: 128, hidden: 128}
  # Over 2^31 elements in 6 GiB and few launches.
  - {name: lstm-huge-batch, op: lstm, dtype: fp16, inference: true, steps: 8, batch: 360000, input_size: 8, hidden: 128}
