"""Sweeps over small neural networks, with findings. From Python, start at `run_sweep`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.api import run_sweep

__all__ = ["run_sweep"]


def __getattr__(name: str) -> Any:
    # Workers import this package too, and must not pay for Hydra and pandas.
    if name == "run_sweep":
        from experiments.api import run_sweep

        return run_sweep
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
