"""A scikit-learn estimator or pipeline as an objective, and the baseline models."""
