"""What functions, estimators and Hydra apps share: their parameters, and the hashing of their code."""
