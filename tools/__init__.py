"""Writers of random checkpoints, for tests and benchmarks."""
