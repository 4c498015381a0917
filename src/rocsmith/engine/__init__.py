"""The cache of results, and the runners of task graphs."""
