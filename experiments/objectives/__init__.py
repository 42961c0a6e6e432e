"""What can be swept: the MLP, a function, an estimator or a Hydra app."""
