"""Several sweeps as one, with each trial counted once."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from experiments.analysis.merge_checks import (
    Sweeps,
    check_mixable,
    data_labels,
    facts_of,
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
    """One sweep whose factors are all that varies, and the number of duplicate trials that were dropped.

    Args:
        sweeps: by name. Where two have a trial, the first that finished it counts.
        defaults: the objective's, for keys that an older sweep did not have.
        allowed: factors that the user has named. Only then may `data` or `objective` differ.
        metric: the column to rank on, if the sweeps differ in that.
    """
    leading = ranking_sweep(sweeps, metric)
    check_mixable(sweeps, allowed)
    keys = list(dict.fromkeys(key for sweep in sweeps.values() for key in sweep.config["settings"]))
    every = _stacked(sweeps, keys, defaults)
    factors = _factors(sweeps, every, keys)
    if unvaried := [name for name in allowed if name not in factors]:
        raise InputError(f"{unvaried[0]} does not vary in these sweeps. What does is {listed(factors or ['nothing'])}.")
    identity = [*factors, "seed", *(["stage"] if "stage" in every else [])]
    finished_first = every.sort_values("status", key=lambda status: status == "failed", kind="stable")
    trials = finished_first.drop_duplicates(identity).sort_index()
    config = _config(sweeps, leading, trials, factors)
    logs = {name: log for sweep in sweeps.values() for name, log in sweep.files.items() if name.startswith("logs/")}
    curves = _curves(sweeps, trials, identity, config["axis"])
    whole = SweepRecord(config, trials.drop(columns=ORIGIN).reset_index(drop=True), curves, logs)
    return whole, len(every) - len(trials)


def _stacked(sweeps: Sweeps, keys: list[str], defaults: Mapping[str, str]) -> pd.DataFrame:
    """All rows, with a value for every key. Beside a search, a grid's configurations count as finalists."""
    data, objectives, parts, steps = data_labels(sweeps), objective_labels(sweeps), [], 0
    searched = any("stage" in sweep.recorded for sweep in sweeps.values())
    one_objective = len(set(objectives.values())) == 1
    for name, sweep in sweeps.items():
        part = sweep.recorded.assign(**{ORIGIN: name, "objective": objectives[name]})
        if "recipe" not in part:
            part["recipe"] = sweep.config["recipe"].get("name", "null")
        if data[name]:
            part["data"] = part["data"].map(data[name])
        for key in (key for key in keys if key not in part):
            part[key] = defaults.get(key, INACTIVE) if one_objective else INACTIVE
        if "stage" in part:
            part = part[part["stage"] != "rung"].assign(step=lambda rows, steps=steps: rows["step"] + steps)
            steps += sweep.config["options"]["budget"]
        elif searched:
            part["stage"] = "confirm"
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _factors(sweeps: Sweeps, every: pd.DataFrame, keys: list[str]) -> list[str]:
    """The sweeps' own, and each key that differs between them for a reason other than the recipe."""
    ranked = every[every["stage"] == "confirm"] if "stage" in every else every  # exploring shortens training
    own = [factor for sweep in sweeps.values() for factor in sweep.config["factors"]]
    zipped = {factor for factor in own if "/" in factor and (every[factor] == INACTIVE).any()}  # not by all
    wholes = [name for name in ("objective", "recipe") if every[name].nunique() > 1]
    factors = [factor for factor in dict.fromkeys([*wholes, *own]) if factor not in zipped]

    def varies(key: str, within: list[str]) -> bool:
        return bool(ranked.groupby(within or (lambda _: 0))[key].nunique().max() > 1)

    def causes(key: str) -> list[str]:
        """The factors that may account for a key's changes. A recipe does not account for what was typed over it."""
        if varies(key, [ORIGIN]):
            return factors
        typed = any(key in sweep.config["overridden"] for sweep in sweeps.values())
        return [] if key == "data" else [name for name in wholes if name == "objective" or not typed]

    for key in keys:
        if key not in {*factors, *zipped} and varies(key, causes(key)):
            factors.append(key)
    return factors


def _config(sweeps: Sweeps, leading: SweepRecord, trials: pd.DataFrame, factors: list[str]) -> dict[str, Any]:
    configs = [sweep.config for sweep in sweeps.values()]
    options = leading.config["options"] | {"question": f"{listed(sweeps)} together"}
    options["zip"] = next((factor.split("/") for factor in factors if factor == "/".join(options["zip"] or ())), None)
    raced = any(config["options"]["seeds"] == "auto" for config in configs)
    options["seeds"] = "auto" if raced else max(config["options"]["seeds"] for config in configs)
    literals: dict[str, dict[str, str]] = {}
    for key, spelt in (entry for config in configs for entry in config["objective"].get("literals", {}).items()):
        literals[key] = literals.get(key, {}) | spelt
    labels = data_labels(sweeps)
    facts = {labels[name][data]: one for name, sweep in sweeps.items() for data, one in facts_of(sweep).items()}
    return leading.config | {
        "complete": True,  # `merge_findings` names those that are not
        "factors": factors,
        "settings": leading.config["settings"] | {name: _tried(configs, name, trials[name]) for name in factors},
        "options": options,
        "objective": leading.config["objective"] | {"literals": literals},
        **({"other_data": facts} if len(facts) > 1 else {}),
    }


def _tried(configs: list[dict[str, Any]], factor: str, cells: pd.Series) -> Any:
    """A factor's entry under `settings`: its values, or the span of any that was searched."""
    entries = [config["settings"][factor] for config in configs if factor in config["settings"]]
    spans = [entry for entry in entries if isinstance(entry, dict)]
    numbers = pd.to_numeric(cells, errors="coerce")
    if spans:
        low, high = min(numbers.min(), *(s["low"] for s in spans)), max(numbers.max(), *(s["high"] for s in spans))
        return spans[0] | {"low": low, "high": high, "log": spans[0]["log"] and low > 0}
    values = [value for entry in entries for value in (entry if isinstance(entry, list) else [entry])]
    if len(entries) == len(configs) and all(isinstance(value, int | float) for value in values):
        return list(dict.fromkeys(values))
    return list(cells.unique())


def _curves(sweeps: Sweeps, trials: pd.DataFrame, identity: list[str], axis: str) -> pd.DataFrame:
    """Each kept trial's points, under the factors of the whole."""
    parts = []
    for name, sweep in sweeps.items():
        labels = [label for label in (*sweep.config["factors"], "stage", "seed") if label in sweep.curves]
        if sweep.config["axis"] == axis:
            own = trials.loc[trials[ORIGIN] == name, list(dict.fromkeys([*labels, *identity]))]
            points = sweep.curves[[*labels, *sweep.curves.loc[:, axis:]]]
            parts.append(own.merge(points, on=labels)[[*identity, *points.loc[:, axis:]]])
    return pd.concat(parts, ignore_index=True)
