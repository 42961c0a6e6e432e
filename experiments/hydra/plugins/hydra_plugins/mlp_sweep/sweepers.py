"""Our two Hydra sweeper plugins. They stay light: the package is imported only when a sweep starts."""

from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig

from . import PortableTask, import_ours

# The keys under hydra.sweeper. The last four are listed only so that we can refuse them with a helpful message.
RUN_KEYS = (
    "seeds", "max_trials", "seed", "metric", "minimize", "margin", "zip", "search", "budget", "search_seed", "parallel",
    "results", "name", "report", "question", "version", "across", "compare", "test_metric", "compute", "max_time",
    "prune", "first", "when", "skip", "ablate", "pick", "watch", "require", "plot_format", "findings",
    "n_jobs", "scheduler", "timeout", "gpus",
)  # fmt: skip


class _BaseSweeper(Sweeper):
    hydra_context: HydraContext
    config: DictConfig

    def __init__(self, **keys: Any) -> None:
        """Hydra passes the sweeper's keys here, but planning reads them from the config."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: Any) -> None:
        self.hydra_context, self.task_function, self.config = hydra_context, task_function, config

    def launch(self, task: Any, overrides: list[list[str]], first: int) -> None:
        """Run `task` as a job for each list of overrides, numbered from `first`."""
        launcher = Plugins.instance().instantiate_launcher(self.hydra_context, PortableTask(task), self.config)
        launcher.launch(overrides, initial_job_idx=first)


class TrialSweeper(_BaseSweeper):
    """The sweeper of the command mlp-sweep. It hands the whole sweep to that command's task function."""

    def sweep(self, arguments: list[str]) -> None:
        self.task_function.sweep(self)


class AppSweeper(_BaseSweeper):
    """The sweeper that hydra/sweeper=mlp_sweep chooses in a user's own app."""

    def sweep(self, arguments: list[str]) -> None:
        import_ours()
        from experiments.hydra.app.planning import sweep_app  # only now does this name mean our package

        sweep_app(self, arguments)


# A launcher's worker already has this entry when it imports the plugins, and Hydra 1.4 warns if it is stored twice.
if "mlp_sweep.yaml" not in ConfigStore.instance().repo.get("hydra", {}).get("sweeper", {}):
    node = {"_target_": f"{__name__}.AppSweeper", "params": None, "seed_key": "seed", **dict.fromkeys(RUN_KEYS)}
    ConfigStore.instance().store("mlp_sweep", node, group="hydra/sweeper", provider="mlp-sweep")
