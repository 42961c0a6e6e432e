"""Measurements for `experiments.bench`. Each part gives `Measurement`s, and each work's first row is its yardstick."""
