"""Sweeping a user's own Hydra app, with hydra/sweeper=mlp_sweep."""
