"""Everything that imports Hydra: overrides, config files, launchers, and sweeps of a user's own app."""
