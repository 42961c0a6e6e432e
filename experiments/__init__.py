"""Sweeps over small neural networks, with findings. From Python, start at `run_sweep`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.api import run_sweep
    from experiments.core.trial_folder import trial_dir

__all__ = ["run_sweep", "trial_dir"]

# pandas 2 announces how pandas 3 joins empty tables. This package works either way, and a user can do nothing.
warnings.filterwarnings("ignore", "The behavior of .* concatenation", FutureWarning, r"experiments\.")

# This package would hide a user's folder named `experiments` that has no __init__.py. So its modules are added to ours.
_same_name = (Path(entry, __name__).absolute() for entry in sys.path)
__path__ += [str(folder) for folder in _same_name if folder.is_dir() and not (folder / "__init__.py").exists()]


def __getattr__(name: str) -> Any:
    # Workers import this package too, and must not pay for Hydra and pandas.
    if name == "run_sweep":
        from experiments.api import run_sweep

        return run_sweep
    if name == "trial_dir":
        from experiments.core.trial_folder import trial_dir

        return trial_dir
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
