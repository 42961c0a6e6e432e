"""The sweepers. Each only hands over to the package, which is imported when a sweep starts."""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext


class TrialSweeper(Sweeper):
    """For the command mlp-sweep, whose task function can run a whole sweep."""

    def __init__(self, params: Any = None) -> None:
        """The plan reads `params` from the config itself."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: Any) -> None:
        self.hydra_context, self.task_function, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        self.task_function.sweep(self.hydra_context, self.config)
