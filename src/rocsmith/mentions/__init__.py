"""The workloads that a text mentions, in any library's words."""
