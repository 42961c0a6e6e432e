"""Results as the files from which every report is made."""

import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import yaml

from experiments.core.metric import Metric
from experiments.core.plan import Interval, Plan
from experiments.core.trial import Result, Trial, TrialRow
from experiments.findings.mixed_versions import UNKNOWN, USUAL
from experiments.storage.migrations import FOLDER_FORMAT
from experiments.storage.safe_csv import from_csv, to_csv
from experiments.storage.sweep_folder import LOG_NAME, Files
from mlpcore import __version__


def tables(plan: Plan, rows: list[TrialRow], results: Mapping[str, Result], complete: bool) -> Files:
    """trials.csv, curves.csv, config.yaml, and a log for each trial that printed anything."""
    outcomes = [results[row.trial.key] for row in rows]
    metric, record = plan.objective.metric(outcomes), plan.objective.record(plan)
    trials = _trials(plan, rows, outcomes, metric)
    logs = [
        f"logs/{row.trial.key[:LOG_NAME]}.log" if result.log else None
        for row, result in zip(rows, outcomes, strict=True)
    ]
    if any(logs):
        trials["log"] = logs
    agreed, differing = _versions(outcomes)
    if differing:
        trials["versions"] = differing
    curves = _curves(plan, trials, outcomes, [record["axis"], metric.name])
    config = _config(plan, metric, trials, record)
    if plan.objective.users_code:  # so that a report on several sweeps can tell whether they ran the same
        config["code"] = Trial(rows[0].trial.objective, {}, 0).key
    config["tables"] = {"trials.csv": _shape(trials, config), "curves.csv": _shape(curves, config)}
    config["versions"] |= agreed
    config["complete"] = complete  # last, so that a file cut short lacks it
    return {
        "trials.csv": to_csv(trials),
        "curves.csv": to_csv(curves),
        "config.yaml": _as_yaml(config),
    } | {name: result.log.encode(errors="replace") for name, result in zip(logs, outcomes, strict=True) if name}


def note_table(files: Files, name: str) -> None:
    """Enter the shape of a further table, which is among the `files` already, in their config.yaml."""
    config = yaml.safe_load(files["config.yaml"])
    config["tables"][name] = _shape(from_csv(files[name]), config)
    files["config.yaml"] = _as_yaml(config)


def _as_yaml(config: dict[str, Any]) -> bytes:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1000).encode()


def _trials(plan: Plan, rows: list[TrialRow], results: list[Result], metric: Metric) -> pd.DataFrame:
    objective, lines = plan.objective, []
    configurations = {id(row.settings): row.settings for row in rows}  # the seeds of one share theirs
    texts = {at: {name: objective.text(value) for name, value in one.items()} for at, one in configurations.items()}
    for row, result in zip(rows, results, strict=True):
        status = "failed" if result.error else "diverged" if metric.of(result) is None else "ok"
        settings = texts[id(row.settings)]
        lines.append(row.tags | settings | {"seed": row.trial.seed, "status": status} | objective.columns(row, result))
    trials = pd.DataFrame(lines)
    if metric.name not in trials:
        trials[metric.name] = np.nan
    return trials.astype({"step": "Int64"}) if "step" in trials else trials


def _curves(plan: Plan, trials: pd.DataFrame, results: list[Result], always: list[str]) -> pd.DataFrame:
    curves, axis = [result.curve for result in results], always[0]
    lengths = [len(curve.get(axis, ())) for curve in curves]
    labels = dict.fromkeys([*plan.axes, *plan.space, "stage", "step", "seed"])
    points = trials.loc[trials.index.repeat(lengths), [name for name in labels if name in trials]]
    measured = {*always, *plan.objective.curve_columns, *(name for curve in curves for name in curve)}
    for name in dict.fromkeys([axis, *(name for name in trials if name in measured), *sorted(measured)]):
        values = [value for curve, n in zip(curves, lengths, strict=True) for value in curve.get(name, [np.nan] * n)]
        points[name] = values if name == axis else [float(f"{value:.7g}") for value in values]
    return points


def _versions(results: list[Result]) -> tuple[dict[str, str], list[str | None]]:
    """The libraries on whose version all trials agree; and if there are others, each trial's versions of those."""
    scored = [result for result in results if not result.error]
    seen: dict[str, set[str]] = {}
    for library, number in dict.fromkeys(pair for result in scored for pair in result.versions.items()):
        seen.setdefault(library, set()).add(number)
    agreed = {library: min(numbers) for library, numbers in seen.items() if len(numbers) == 1}
    partly_known = bool(seen) and not all(result.versions for result in scored)
    if len(agreed) == len(seen) and not partly_known:
        return agreed, []

    def text(versions: dict[str, str]) -> str:
        differing = " ".join(f"{library}=={number}" for library, number in versions.items() if library not in agreed)
        return (differing or USUAL) if versions else UNKNOWN

    return agreed, [None if result.error else text(result.versions) for result in results]


def _shape(table: pd.DataFrame, config: dict[str, Any]) -> dict[str, Any]:
    """Enough to tell, when it is read, that a table has lost rows or columns."""
    settings = {*config["settings"], *config["factors"]}  # these are read as text
    numbers = [name for name in table.select_dtypes("number") if name not in settings]
    return {"rows": len(table), "text": [name for name in table if name not in numbers], "numbers": numbers}


def _config(plan: Plan, metric: Metric, trials: pd.DataFrame, record: dict[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, tuple) and not plan.objective.users_code:
            return value[0] if len(value) == 1 else list(value)
        return value if type(value) in (int, float, bool, type(None)) else plan.objective.text(value)

    settings: dict[str, Any] = {}
    for name in plan.configurations[0]:
        distinct = {plan.objective.text(chosen[name]): chosen[name] for chosen in plan.configurations}
        values = [plain(value) for value in distinct.values()]
        settings[name] = values[0] if len(values) == 1 else values
    for name, swept in plan.space.items():
        settings[name] = asdict(swept) if isinstance(swept, Interval) else list(map(plain, swept))
    for name in plan.axes.keys() - plan.space.keys():
        settings[name] = list(dict.fromkeys(plan.tags(choice)[name] for choice in plan.choices))
    twins = [f"{split}_{metric.name.partition('_')[2]}" for split in ("val", "test")]
    versions = {"mlp-sweep": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in ("numpy", "hydra-core", "pandas")}
    return {
        "format": FOLDER_FORMAT,
        "command": plan.command,
        "program": list(plan.program),
        "carried": list(plan.carried),
        "factors": list(plan.axes),
        "settings": settings,
        "seeds": "auto" if plan.options.seeds == "auto" else plan.seeds,
        "metric": asdict(metric),
        "columns": [name for name in twins if name in trials] if metric.name in twins else [metric.name],
        "options": {name: list(v) if isinstance(v, tuple) else v for name, v in vars(plan.options).items()},
        "overridden": plan.overridden,
        "recipe": plan.recipe and plan.recipe | {"sets": {name: plain(v) for name, v in plan.recipe["sets"].items()}},
        "in_memory": list(plan.given),
        **record,
        "versions": versions | record.get("versions", {}),
    }
