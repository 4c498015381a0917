"""From a pasted log to findings, a target, versions and workloads."""
