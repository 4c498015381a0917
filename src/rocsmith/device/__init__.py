"""The virtual GPU, the probe that drives MIOpen, the interpreter, and the trace of a run."""
