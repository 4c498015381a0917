"""The virtual HIP device, the probe that drives MIOpen, and the trace that they write."""
