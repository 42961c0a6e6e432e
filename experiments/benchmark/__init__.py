"""Measurements for `experiments.bench`. Each part gives `Row`s, and each work's first row is its yardstick."""
