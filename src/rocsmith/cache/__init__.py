"""Results that can be made again: their keys, the local cache, remote caches and eviction."""
