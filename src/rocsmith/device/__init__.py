"""The virtual GPU, the probe that drives MIOpen, the CPU executor, and the trace of a run."""
