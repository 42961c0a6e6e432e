"""The benchmarks of `experiments.bench`. Each returns `Measurement`s, which are compared with their work's first."""
