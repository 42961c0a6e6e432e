"""Merging several sweeps into one `SweepRecord`, in which each trial counts once."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from experiments.analysis.merge_checks import (
    Sweeps,
    check_mergeable,
    data_facts,
    data_labels,
    objective_labels,
    ranking_sweep,
)
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import listed
from experiments.core.space import INACTIVE
from mlpcore.errors import InputError

ORIGIN = "(sweep)"  # a column that says where a row came from


def merge_sweeps(
    sweeps: Sweeps, defaults: Mapping[str, str], allowed: Collection[str] = (), metric: str | None = None
) -> tuple[SweepRecord, int]:
    """Merge sweeps into one, whose factors are all the keys that vary within them or between them.

    Args:
        sweeps: by name. If two have the same trial, the first one that finished it is kept.
        defaults: the objective's, for keys that an older sweep did not have.
        allowed: factors that the user has named. Only then may `data` or `objective` differ.
        metric: the column to rank on, if the sweeps differ in that.

    Returns:
        The merged sweep, and the number of duplicate trials that were dropped.
    """
    leading = ranking_sweep(sweeps, metric)
    check_mergeable(sweeps, allowed)
    keys = list(dict.fromkeys(key for sweep in sweeps.values() for key in sweep.config["settings"]))
    all_trials = _stack_trials(sweeps, keys, defaults)
    factors = _merged_factors(sweeps, all_trials, keys)
    if unvaried := [name for name in allowed if name not in factors]:
        raise InputError(f"{unvaried[0]} does not vary in these sweeps. They vary in {listed(factors or ['nothing'])}.")
    identity = [*factors, "seed", *(["stage"] if "stage" in all_trials else [])]
    finished_first = all_trials.sort_values("status", key=lambda status: status == "failed", kind="stable")
    trials = finished_first.drop_duplicates(identity).sort_index()
    config = _merged_config(sweeps, leading, trials, factors)
    logs = {name: log for sweep in sweeps.values() for name, log in sweep.files.items() if name.startswith("logs/")}
    curves = _merged_curves(sweeps, trials, identity, config["axis"])
    merged = SweepRecord(config, trials.drop(columns=ORIGIN).reset_index(drop=True), curves, logs)
    return merged, len(all_trials) - len(trials)


def _stack_trials(sweeps: Sweeps, keys: list[str], defaults: Mapping[str, str]) -> pd.DataFrame:
    """All the trials in one table, with a value for every key. A grid's trials count as a search's finalists."""
    data, objectives = data_labels(sweeps), objective_labels(sweeps)
    parts = []
    first_step = 0  # each search's steps are numbered on from the one before
    searched = any("stage" in sweep.recorded for sweep in sweeps.values())
    one_objective = len(set(objectives.values())) == 1
    for name, sweep in sweeps.items():
        part = sweep.recorded.assign(**{ORIGIN: name, "objective": objectives[name]})
        if "recipe" not in part:
            part["recipe"] = sweep.config["recipe"].get("name", "null")
        if data[name]:
            part["data"] = part["data"].map(data[name])
        for key in keys:
            if key not in part:
                part[key] = defaults.get(key, INACTIVE) if one_objective else INACTIVE
        if "stage" in part:
            part = part[part["stage"] != "rung"]
            part = part.assign(step=part["step"] + first_step)
            first_step += sweep.config["options"]["budget"]
        elif searched:
            part["stage"] = "confirm"
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _merged_factors(sweeps: Sweeps, all_trials: pd.DataFrame, keys: list[str]) -> list[str]:
    """Each sweep's own factors, and each key that differs between the sweeps for a reason other than the recipe."""
    # A search shortens training while it explores, which must not count as a key that varies.
    ranked = all_trials[all_trials["stage"] == "confirm"] if "stage" in all_trials else all_trials
    own = [factor for sweep in sweeps.values() for factor in sweep.config["factors"]]
    # Keys that only some of the sweeps zipped together become separate factors.
    zipped = {factor for factor in own if "/" in factor and (all_trials[factor] == INACTIVE).any()}
    # A different objective or recipe changes many keys at once.
    presets = [name for name in ("objective", "recipe") if all_trials[name].nunique() > 1]
    factors = [factor for factor in dict.fromkeys([*presets, *own]) if factor not in zipped]

    def varies(key: str, within: list[str]) -> bool:
        """Whether the key varies among trials that agree on `within`, or among all trials if that is empty."""
        return bool(ranked.groupby(within or (lambda _: 0), observed=True)[key].nunique().max() > 1)

    def explanations(key: str) -> list[str]:
        """The factors that may account for a key's changes. A recipe does not account for what was typed over it."""
        if varies(key, [ORIGIN]):
            return factors
        if key == "data":
            return []
        typed = any(key in sweep.config["overridden"] for sweep in sweeps.values())
        return [name for name in presets if name == "objective" or not typed]

    for key in keys:
        if key not in {*factors, *zipped} and varies(key, explanations(key)):
            factors.append(key)
    return factors


def _merged_config(sweeps: Sweeps, leading: SweepRecord, trials: pd.DataFrame, factors: list[str]) -> dict[str, Any]:
    configs = [sweep.config for sweep in sweeps.values()]
    options = leading.config["options"] | {"question": f"{listed(sweeps)} together"}
    zipped = "/".join(options["zip"] or ())
    options["zip"] = zipped.split("/") if zipped in factors else None
    raced = any(config["options"]["seeds"] == "auto" for config in configs)
    options["seeds"] = "auto" if raced else max(config["options"]["seeds"] for config in configs)
    literals: dict[str, dict[str, str]] = {}
    for config in configs:
        for key, as_typed in config["objective"].get("literals", {}).items():
            literals[key] = literals.get(key, {}) | as_typed
    labels = data_labels(sweeps)
    facts = {labels[name][data]: one for name, sweep in sweeps.items() for data, one in data_facts(sweep).items()}
    settings = {name: _merged_setting(configs, name, trials[name]) for name in factors}
    return leading.config | {
        "complete": True,  # `merge_findings` names those that are not
        "factors": factors,
        "settings": leading.config["settings"] | settings,
        "options": options,
        "objective": leading.config["objective"] | {"literals": literals},
        **({"other_data": facts} if len(facts) > 1 else {}),
    }


def _merged_setting(configs: list[dict[str, Any]], factor: str, cells: pd.Series) -> Any:
    """A factor's entry under `settings`: a list of its values or, if any sweep searched it, a range that holds all."""
    entries = [config["settings"][factor] for config in configs if factor in config["settings"]]
    spans = [entry for entry in entries if isinstance(entry, dict)]
    numbers = pd.to_numeric(cells, errors="coerce")
    if spans:
        low = min(numbers.min(), *(span["low"] for span in spans))
        high = max(numbers.max(), *(span["high"] for span in spans))
        return spans[0] | {"low": low, "high": high, "log": spans[0]["log"] and low > 0}
    values = [value for entry in entries for value in (entry if isinstance(entry, list) else [entry])]
    if len(entries) == len(configs) and all(isinstance(value, int | float) for value in values):
        return list(dict.fromkeys(values))
    return list(cells.unique())


def _merged_curves(sweeps: Sweeps, trials: pd.DataFrame, identity: list[str], axis: str) -> pd.DataFrame:
    """The learning curves of the trials that were kept, labelled with the merged sweep's factors."""
    parts = []
    for name, sweep in sweeps.items():
        labels = [label for label in (*sweep.config["factors"], "stage", "seed") if label in sweep.curves]
        if sweep.config["axis"] == axis:
            own = trials.loc[trials[ORIGIN] == name, list(dict.fromkeys([*labels, *identity]))]
            points = sweep.curves[[*labels, *sweep.curves.loc[:, axis:]]]
            parts.append(own.merge(points, on=labels)[[*identity, *points.loc[:, axis:]]])
    return pd.concat(parts, ignore_index=True)
