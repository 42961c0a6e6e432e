"""What Hydra calls: a whole sweep, or one job of a stock sweeper."""

import shlex
import sys
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader

from experiments.config.overrides import Assignment
from experiments.config.planning import make_plan, plan_of
from experiments.objectives.kinds import objective_for
from experiments.running.runner import Runner
from experiments.strategies.grid import Grid
from experiments.workflow import console
from experiments.workflow.pipeline import Outcome, run_plan
from mlpcore.errors import InputError

typed_arguments: list[str] = []  # the command line before it was made safe for Hydra


def whole_sweep(loader: ConfigLoader, arguments: list[str]) -> None:
    program = console.program("sweep")
    finish(run_plan(make_plan(loader, arguments, shlex.join([*program, *typed_arguments]), program)))


def finish(outcome: Outcome) -> None:
    from experiments.analysis.wording import counted
    from experiments.views.terminal import show_report

    if outcome.report:
        show_report(outcome.report)
    stored = outcome.n_trials - outcome.n_trained
    page = outcome.folder / "report.html" if "report.html" in outcome.files else outcome.folder
    print(f"Trained {counted(outcome.n_trained, 'trial')}, and found {stored:,} in the store. Results: {page}")
    if errors := outcome.errors:
        sys.exit(f"Error: {counted(len(errors), 'trial')} failed: {errors[0]}\nThe same command tries again.")


def one_job(values: Any, parallel: bool) -> float:
    """Train and store one configuration, and give its mean score."""
    objective = objective_for(values.get("objective"))
    plan = plan_of(objective, [Assignment(name, value) for name, value in values.items()], {(): {}})
    if plan.options.search != "grid":
        raise InputError(f"search={plan.options.search} needs the project's own sweeper. Leave out hydra/sweeper=.")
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
