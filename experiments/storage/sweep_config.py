"""The content of a sweep's config.yaml: its command, its settings, its metric and the versions that it ran on."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd
import yaml

from experiments.core.metric import Metric
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.space import Interval
from experiments.storage.migrations import FOLDER_FORMAT
from mlpcore import __version__


def sweep_config(objective: Objective, plan: Plan, metric: Metric, trials: pd.DataFrame) -> dict[str, Any]:
    """The entries that describe the sweep. `sweep_files` adds those that describe the files."""
    recipe = plan.recipe
    if recipe:
        recipe = recipe | {"sets": {key: _plain(plan, value) for key, value in recipe["sets"].items()}}
    own_entries = objective.config_entries(plan)
    versions = {"mlp-sweep": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in ("numpy", "hydra-core", "pandas")}
    return {
        "format": FOLDER_FORMAT,
        "command": plan.command,
        "program": list(plan.program),
        "carried": list(plan.hydra_arguments),
        "factors": list(plan.space.factors),
        "settings": _settings(plan),
        "seeds": "auto" if plan.options.seeds == "auto" else plan.seeds,
        "metric": asdict(metric),
        "columns": _reported_columns(metric, trials),
        "requirements": [requirement._asdict() for requirement in Scoring.of(objective, plan, []).requirements],
        "options": {key: _plain_option(plan, value) for key, value in vars(plan.options).items()},
        "overridden": plan.overridden,
        "recipe": recipe,
        "in_memory": list(plan.objects),
        **own_entries,
        "versions": versions | own_entries.get("versions", {}),
    }


def parse_config(text: bytes) -> Any:
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # ten times as fast, where it is built


def _settings(plan: Plan) -> dict[str, Any]:
    """Each key's one value, its list of values, or its interval."""
    space = plan.space
    settings: dict[str, Any] = {}
    for key in dict.fromkeys(key for one in plan.configurations for key in one):
        distinct = {plan.parameters.format(one[key]): one[key] for one in plan.configurations if key in one}
        values = [_plain(plan, value) for value in distinct.values()]
        settings[key] = values[0] if len(values) == 1 else values
    for key, swept in space.values.items():
        settings[key] = asdict(swept) if isinstance(swept, Interval) else [_plain(plan, value) for value in swept]
    for zipped in space.factors.keys() - space.values.keys():
        settings[zipped] = list(dict.fromkeys(plan.tags_at(point)[zipped] for point in plan.points))
    return settings


def _plain(plan: Plan, value: Any) -> Any:
    """A value as YAML can hold it."""
    if isinstance(value, tuple) and not plan.parameters.takes_objects:  # the network's hidden layers
        return value[0] if len(value) == 1 else list(value)
    return value if type(value) in (int, float, bool, type(None)) else plan.parameters.format(value)


def _plain_option(plan: Plan, value: Any) -> Any:
    """A run key's value as YAML can hold it. `first`, `when` and `skip` may have any of the user's objects in them."""
    if isinstance(value, dict):
        return {name: _plain_option(plan, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_option(plan, item) for item in value]
    return value if type(value) is str else _plain(plan, value)


def _reported_columns(metric: Metric, trials: pd.DataFrame) -> list[str]:
    """The scores that the summary gives. A validation or test score is shown on both splits."""
    measure = metric.name.partition("_")[2]
    both_splits = [f"val_{measure}", f"test_{measure}"]
    return [name for name in both_splits if name in trials] if metric.name in both_splits else [metric.name]
