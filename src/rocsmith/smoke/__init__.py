"""Running workloads on a subject, and precompiling their kernels."""
