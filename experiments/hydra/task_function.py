"""The sweep command as a Hydra app: its `hydra.main`, and the task function that Hydra calls."""

import os
import sys
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from experiments.core import shell
from experiments.core.stderr import exit_on_error
from experiments.hydra.command_line import CommandLine, read_command_line
from experiments.hydra.composition import CONF
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from experiments.hydra.launcher.configuration_jobs import ConfigurationJobs
from experiments.hydra.launcher.hydra_launcher import Sweeper
from experiments.hydra.launcher_detection import job_settings, multirun_settings
from experiments.hydra.other_sweepers import run_single_job
from experiments.hydra.planning import PlannedSweep, plan_sweep
from experiments.objectives.command.objective import CommandObjective
from experiments.sweeping.from_terminal import run_and_print
from mlpcore.errors import InputError

PLUGINS = Path(__file__).parent / "plugins"


def run_under_hydra(arguments: list[str], program: tuple[str, ...]) -> None:
    """Do what the sweep's command line asks for. `program` holds the words that came before the `arguments`."""
    if PLUGINS.is_dir():  # this is a checkout, which need not be installed
        sys.path.insert(0, str(PLUGINS))
    if {"-sc", "--shell-completion"} & set(takewhile("--".__ne__, arguments)):
        line = CommandLine([], arguments, "config", ())
        sys.argv[0] = "mlp-sweep"  # a shell cannot complete `python -m`
    else:
        line = read_command_line(arguments)
    sys.argv[1:] = line.argv_for_hydra
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, and Hydra prints no traceback
    version_base = ["1.3"] if hydra.__version__.startswith("1.3.") else []  # 1.3 warns without it, and 1.4 with it
    try:
        hydra.main(str(CONF), "config", *version_base)(TaskFunction(line, program, arguments))()
    except CONFIG_ERRORS as error:
        raise as_input_error(error) from None


@dataclass
class TaskFunction:
    """Hydra calls it for a single run, and for each job of another sweeper. Our own sweeper calls `sweep` instead."""

    line: CommandLine
    program: tuple[str, ...]
    arguments: list[str]

    def __call__(self, config: DictConfig) -> float | None:
        settings: Any = OmegaConf.to_container(HydraConfig.instance().cfg)
        with exit_on_error():  # before Hydra can add words of its own to the message
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                if self.line.command is not None:
                    raise InputError("A command after -- needs the project's own sweeper. Leave out hydra/sweeper=.")
                launcher_is_parallel = HydraConfig.get().runtime.choices["hydra/launcher"] != "basic"
                return run_single_job(OmegaConf.to_container(config), use_workers=not launcher_is_parallel)
            if ignored := multirun_settings(settings["hydra"]):
                raise InputError(f"{ignored[0]} is set, and Hydra reads it only in a multirun. Add -m.")
            run_and_print(*self._plan(GlobalHydra.instance().config_loader()))
        return None

    def sweep(self, sweeper: Sweeper) -> None:
        """Run a whole multirun. Its trials become Hydra's jobs only if the user set something about those."""
        HydraConfig.instance().set_config(sweeper.config)  # for ${hydra:...}
        objective, plan = self._plan(sweeper.hydra_context.config_loader)
        settings: Any = OmegaConf.to_container(sweeper.config.hydra)
        launcher = None
        if asked := job_settings(settings):
            launcher = ConfigurationJobs(sweeper, plan, objective.is_users_code)
            folder = sweeper.config.hydra.sweep.dir
            print(f"{asked[0]} is set, so each configuration is a job of Hydra's, in {folder}.", file=sys.stderr)
        run_and_print(objective, plan, launcher)

    def _plan(self, loader: ConfigLoader) -> PlannedSweep:
        line, typed = self.line, shell.join([*self.program, *self.arguments])
        command = None if line.command is None else CommandObjective(line.command)
        objective, plan = plan_sweep(loader, line.overrides, typed, self.program, line.main, command)
        return PlannedSweep(objective, replace(plan, hydra_arguments=line.hydra_arguments))
