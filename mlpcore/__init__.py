"""A multilayer perceptron in numpy. Read `network.py`, then `reference.py`, then `training.py`."""

__version__ = "1.4.0"

# The version of the arithmetic. It is hashed into every stored trial's identity, so that stale results are not reused.
# Raise it whenever the same settings, seed and data would give a different result.
NUMERICS = 1
