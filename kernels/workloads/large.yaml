# LSTMs whose workspace has under 2^31, over 2^31 and over 2^32 elements.
# They need 6, 12 and 23 GiB of the device, and none of this machine.
format: 1
workloads:
  - {name: lstm-long, op: lstm, inference: true, steps: 2000, batch: 768, input_size: 128, hidden: 128}
  - {name: lstm-long-batch, op: lstm, inference: true, steps: 2000, batch: 1536, input_size: 128, hidden: 128}
  - {name: lstm-long-batch-wide, op: lstm, inference: true, steps: 2000, batch: 1536, input_size: 128, hidden: 256}
