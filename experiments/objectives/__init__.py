"""What can be swept: the built-in network, a function or a scikit-learn estimator."""
