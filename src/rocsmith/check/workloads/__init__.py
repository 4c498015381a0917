"""Running workloads on a subject, and comparing their results with NumPy's."""
