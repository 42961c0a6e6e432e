"""A multilayer perceptron in numpy. Read `network.py`, then `reference.py`, then `training.py`."""

__version__ = "1.2.0"

# Part of every stored trial's key. Raise it when the same settings, seed and data give another result.
NUMERICS = 1
