"""All that knows Hydra: overrides in, a plan out."""
