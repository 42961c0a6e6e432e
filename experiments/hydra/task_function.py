"""What Hydra calls: a whole sweep, or one job of another sweeper."""

import os
import shlex
import sys
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from experiments.cli import console
from experiments.core.options import OPTION_DEFAULTS
from experiments.core.plan import Plan
from experiments.executors.runner import Runner
from experiments.hydra import composition
from experiments.hydra.app.planning import plan_app
from experiments.hydra.command_line import CommandLine, read_command_line
from experiments.hydra.job_settings import job_settings, multirun_settings
from experiments.hydra.launcher.trial_jobs import Sweeper, TrialJobs
from experiments.hydra.overrides import Assignment
from experiments.hydra.planning import make_plan, plan_of
from experiments.objectives.registry import objective_for
from experiments.strategies.grid import Grid
from experiments.sweeping.run import run_plan
from mlpcore.errors import InputError
from mlpcore.keys import as_text

if TYPE_CHECKING:
    from experiments.findings.report import Report


def run_under_hydra(arguments: list[str]) -> None:
    """Do what the sweep's command line asks for."""
    if {"-sc", "--shell-completion"} & set(arguments):
        line = CommandLine([], arguments, "config", ())
        sys.argv[0] = console.SCRIPT  # a shell cannot complete `python -m`
    else:
        line = read_command_line(arguments)
    sys.argv[1:] = line.for_hydra
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, and Hydra prints no traceback
    version_base = ["1.3"] if hydra.__version__.startswith("1.3.") else []  # 1.4 warns of it, and 1.3 without it
    try:
        hydra.main(str(composition.CONF), "config", *version_base)(Task(line, console.program("sweep"), arguments))()
    except composition.CONFIG_ERRORS as error:
        raise composition.explained(error) from None


@dataclass
class Task:
    """Hydra's task function. Under -m, our sweeper calls `sweep` instead."""

    line: CommandLine
    program: tuple[str, ...]
    typed: list[str]

    def __call__(self, config: DictConfig) -> float | None:
        settings: Any = OmegaConf.to_container(HydraConfig.instance().cfg)
        with console.explained():  # before Hydra adds words of its own
            if HydraConfig.get().mode == RunMode.MULTIRUN:  # any launcher but the basic one has its own workers
                parallel = HydraConfig.get().runtime.choices["hydra/launcher"] == "basic"
                return one_job(OmegaConf.to_container(config), parallel)
            if unread := multirun_settings(settings["hydra"]):
                raise InputError(f"{unread[0]} is set, and Hydra reads it only in a multirun. Add -m.")
            run_and_show(self._plan(GlobalHydra.instance().config_loader()))
        return None

    def sweep(self, sweeper: Sweeper) -> None:
        """The whole sweep. Its trials are Hydra's jobs only if a setting of those asks for it."""
        HydraConfig.instance().set_config(sweeper.config)  # for ${hydra:...}
        plan = self._plan(sweeper.hydra_context.config_loader)
        settings: Any = OmegaConf.to_container(sweeper.config.hydra)
        if asked := job_settings(settings):
            plan.objective.launcher = TrialJobs(sweeper, plan)
            place = sweeper.config.hydra.sweep.dir
            print(f"{asked[0]} is set, so each configuration is a job of Hydra's, in {place}.", file=sys.stderr)
        run_and_show(plan)

    def _plan(self, loader: ConfigLoader) -> Plan:
        command = shlex.join([*self.program, *self.typed])
        plan = make_plan(loader, self.line.overrides, command, self.program, self.line.main)
        return replace(plan, carried=self.line.carried)


def sweep_app(sweeper: Sweeper, arguments: list[str]) -> None:
    """What hydra/sweeper=mlp_sweep does in a user's own app."""
    with console.explained():
        run_and_show(plan_app(sweeper, arguments))


def run_and_show(plan: Plan) -> None:
    """If a trial failed, exit with status 1."""
    outcome = run_plan(plan, _show)
    from experiments.findings.wording import counted

    stored = outcome.n_trials - outcome.n_trained
    page = outcome.folder / "report.html" if "report.html" in outcome.files else outcome.folder
    print(f"Trained {counted(outcome.n_trained, 'trial')}, and found {stored:,} in the store. Results: {page}")
    if errors := outcome.errors:
        logs = f" The tracebacks are in {outcome.folder / 'logs'}." if (outcome.folder / "logs").is_dir() else ""
        sys.exit(f"Error: {counted(len(errors), 'trial')} failed: {errors[0]}\nThe same command tries again.{logs}")


def _show(report: "Report") -> None:
    from experiments.reporting.terminal import show_report

    show_report(report)


def one_job(values: Any, parallel: bool) -> float:
    """Train and store one configuration, and give its mean score."""
    values |= {f"params.{name}": value for name, value in values.pop("params", {}).items()}
    objective = objective_for(values.get("objective"))
    unset = {name for name, default in OPTION_DEFAULTS.items() if values.get(name) in (default, [])}
    values = {name: value for name, value in values.items() if name not in unset}  # some mean nothing to a function
    plan = plan_of(objective, [Assignment(name, value) for name, value in values.items()], {(): {}})
    of_a_whole_sweep = [name for name in ("search", "baselines") if name in values]
    if asked := of_a_whole_sweep + ["seeds"] * (plan.options.seeds == "auto"):
        given = f"{asked[0]}={as_text(values[asked[0]])}"
        raise InputError(f"{given} needs the project's own sweeper. Leave out hydra/sweeper=.")
    plan = plan if parallel else replace(plan, options=replace(plan.options, n_jobs=1))
    objective.open(plan)
    grid = Grid(plan)
    with Runner(objective, plan.options) as runner:
        runner.run(grid.ask(runner.results))
    if errors := [result.error for result in runner.results.values() if result.error]:
        sys.exit(f"Error: {len(errors)} trials failed: {errors[0]}")
    metric = objective.metric(runner.results.values())
    mean = metric.sign * grid.means([grid.rows])[0]
    changes = {key: value for key, value in plan.configurations[0].items() if value != objective.defaults.get(key)}
    name = " ".join(f"{key}={objective.text(value)}" for key, value in changes.items()) or "the defaults"
    print(f"{name}: {mean:{'.2%' if metric.percent else '.4g'}} mean {metric.title}")
    return mean
