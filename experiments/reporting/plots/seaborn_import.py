"""Importing seaborn in half the time."""

import importlib
import sys

from experiments.core.process_tuning import is_command

UNUSED = ("scipy.stats", "scipy.cluster")  # seaborn imports these if it can, for kinds of plot that we never draw


def import_seaborn() -> None:
    """Import seaborn without `UNUSED`. Only our own commands hide those, as a user's process may want such plots."""
    hidden = [name for name in UNUSED if is_command() and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        importlib.import_module("seaborn")
    finally:
        for name in hidden:
            del sys.modules[name]
