"""Importing seaborn in half the time."""

import importlib

from experiments.core.process_tuning import is_command, modules_hidden

UNUSED = ("scipy.stats", "scipy.cluster")  # seaborn imports these if it can, for kinds of plot that we never draw


def import_seaborn() -> None:
    """Import seaborn without `UNUSED`. Only our own commands hide those, as a user's process may want such plots."""
    with modules_hidden(*UNUSED if is_command() else ()):
        importlib.import_module("seaborn")
