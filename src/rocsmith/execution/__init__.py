"""Running work: a pool of threads, a graph of tasks, and runners for that graph."""
