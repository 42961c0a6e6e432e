"""A sweeper that hands the whole grid to our runner, since a job through a launcher costs more than a trial.

Hydra accepts a sweeper only from this namespace, so `experiments.sweep` puts its folder on the path.
"""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext


class TrialSweeper(Sweeper):
    def __init__(self, params: Any = None) -> None:
        """The plan reads a study's `params` from the config itself."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: Any) -> None:
        self.loader = hydra_context.config_loader

    def sweep(self, arguments: list[str]) -> None:
        from experiments.workflow.jobs import whole_sweep

        whole_sweep(self.loader, arguments)
