"""One job under a sweeper that is not ours, such as hydra/sweeper=basic: it trains and stores one configuration."""

import sys
from dataclasses import replace
from typing import Any

from experiments.core.run_keys import OPTION_DEFAULTS, listed_name
from experiments.executors.runner import Runner
from experiments.hydra.composition import flatten_prefixed
from experiments.hydra.overrides import Assignment
from experiments.hydra.planning import build_plan
from experiments.objectives.registry import objective_for
from experiments.strategies.grid import GridSearch
from mlpcore.errors import InputError
from mlpcore.keys import as_text

NEED_OUR_SWEEPER = (
    "search", "baselines", "run.max_time", "run.skip", "run.ablate", "run.require", "run.across", "run.compare",
)  # fmt: skip


def run_single_job(config: Any, use_workers: bool) -> float:
    """Train a job's `config` on every seed, and return the mean score. There is no report."""
    values = flatten_prefixed(config)
    objective = objective_for(values.get("objective"))
    values = {name if objective.parameters.key_for(name) else listed_name(name): one for name, one in values.items()}
    # The config has every run key, but a function refuses some. So those at their defaults count as not given.
    at_default = {key for key, default in OPTION_DEFAULTS.items() if values.get(key) in (default, [])}
    values = {key: value for key, value in values.items() if key not in at_default}
    plan = build_plan(objective, [Assignment(key, value) for key, value in values.items()])
    need_our_sweeper: list[str] = [key for key in NEED_OUR_SWEEPER if key in values]
    if plan.other_metrics:
        need_our_sweeper.append("metric")
    if plan.options.seeds == "auto":
        need_our_sweeper.append("seeds")
    if need_our_sweeper:
        key = need_our_sweeper[0]
        raise InputError(f"{key}={as_text(values[key])} needs the project's own sweeper. Leave out hydra/sweeper=.")
    if not use_workers:
        plan = replace(plan, options=replace(plan.options, n_jobs=1))

    objective.prepare(plan)
    grid = GridSearch(objective, plan)
    with Runner(objective, plan.options) as runner:
        runner.run(grid.ask(runner.results))
    if errors := [result.error for result in runner.results.values() if result.error]:
        sys.exit(f"Error: {len(errors)} trials failed: {errors[0]}")

    metric, parameters = objective.metric(runner.results.values()), objective.parameters
    mean = metric.sign * float(grid.mean_scores([grid.rows])[0, 0])
    changes = {key: value for key, value in plan.configurations[0].items() if value != parameters.defaults.get(key)}
    name = " ".join(f"{key}={parameters.format(value)}" for key, value in changes.items()) or "the defaults"
    print(f"{name}: {mean:{'.2%' if metric.percent else '.4g'}} mean {metric.title}")
    return mean
