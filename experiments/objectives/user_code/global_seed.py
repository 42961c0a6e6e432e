"""Seeding the global random generators, for a user's code that takes no seed."""

import importlib.util
import random
import sys
from collections.abc import Collection

import numpy as np

GENERATORS = "the global generators of random, numpy and, if it was loaded, torch"


def seed_globally(seed: int, imports: Collection[str]) -> None:
    """`imports` are the names in the code's import statements."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    # A function that imports torch inside itself would otherwise go unseeded in each worker's first trial.
    will_import_torch = any(name.partition(".")[0] == "torch" for name in imports)
    if "torch" in sys.modules or (will_import_torch and importlib.util.find_spec("torch")):
        importlib.import_module("torch").manual_seed(seed)
