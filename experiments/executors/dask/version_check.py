"""The function that Dask runs for each trial. It first checks that the worker has the same release as the client."""

from collections.abc import Callable
from typing import Any

from mlpcore import NUMERICS, __version__


def _checking(release: tuple[str, int]) -> Callable[..., Any]:
    """Dask sends a nested function as code, so it runs even on a worker with another release, or with none."""

    def run_if_same_release(request: bytes = b"", trainer: bytes = b"", dask_worker: Any = None) -> Any:
        """Return the finished trial, or a refusal as text. With no request, only check."""
        # These imports must happen on the worker.
        import pickle

        from distributed import get_worker

        worker = dask_worker or get_worker()
        installed = "no mlp-sweep"
        try:
            import mlpcore

            installed = f"version {mlpcore.__version__} (numerics {mlpcore.NUMERICS})"
            from experiments.executors.dask import worker_side

            is_same = release == (mlpcore.__version__, mlpcore.NUMERICS)
        except ImportError as error:
            is_same, installed = False, f"{installed} ({error})"
        if not is_same:
            return (
                f"The worker at {worker.address} has {installed}, and this client has version {release[0]} "
                f"(numerics {release[1]}).\nInstall the same release on every worker, and restart them."
            )
        return worker_side.run_trial(worker, trainer, *pickle.loads(request)) if request else None

    return run_if_same_release


run_if_same_release = _checking((__version__, NUMERICS))
