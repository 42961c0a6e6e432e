"""Checks that sweeps can be merged: they must agree on folds, numerics, code, data and metric."""

from collections.abc import Collection, Mapping
from typing import Any

from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import listed
from mlpcore.errors import InputError

Sweeps = Mapping[str, SweepRecord]  # by name


def check_mergeable(sweeps: Sweeps, allowed: Collection[str]) -> None:
    """Raise an InputError if the sweeps differ in more than their keys. `allowed` may name `data` or `objective`."""
    configs = {name: sweep.config for name, sweep in sweeps.items()}
    if differing := _differing({name: config["options"]["folds"] or "none" for name, config in configs.items()}):
        raise InputError(
            f"These sweeps differ in folds, so a seed means different rows: {differing}. Run them with the same folds."
        )
    numerics = {name: config["versions"].get("numerics") for name, config in configs.items()}
    if differing := _differing({name: number for name, number in numerics.items() if number}):
        raise InputError(
            f"These sweeps ran on versions that compute different results: {differing}. Run the older one again."
        )
    activations = {name: config.get("activations", {}) for name, config in configs.items()}
    for function in dict.fromkeys(function for own in activations.values() for function in own):
        if len({own[function] for own in activations.values() if function in own}) > 1:
            raise InputError(f"These sweeps ran different code as {function}. Run the older one again.")
    codes = dict.fromkeys(objective_labels(sweeps).values())
    if "objective" not in allowed and len(codes) > 1:
        raise InputError(
            f"These sweeps ran different code: {listed(codes)}.\nTo compare them, add --factors objective."
        )
    labels = data_labels(sweeps)
    swept = any("data" in sweep.config["factors"] for sweep in sweeps.values())
    # A value gets a new label if its rows differ between sweeps, or if another value has the same rows.
    renamed = any(name != label for own in labels.values() for name, label in own.items())
    distinct = dict.fromkeys(label for own in labels.values() for label in own.values())
    if "data" not in allowed and len(distinct) > 1 and (renamed or not swept):
        raise InputError(
            f"These sweeps learnt from different data, labels or splits: {listed(distinct)}.\n"
            "To compare them, add --factors data."
        )


def ranking_sweep(sweeps: Sweeps, column: str | None) -> SweepRecord:
    """The sweep whose metric ranks the merged trials. If their metrics differ, `column` must name one of them."""
    if column is None:
        metrics = {name: sweep.metric for name, sweep in sweeps.items()}
        aims = {name: f"the {'lowest' if one.minimize else 'highest'} {one.name}" for name, one in metrics.items()}
        if differing := _differing(aims):
            names = dict.fromkeys(sweep.metric.name for sweep in sweeps.values())
            shared = [name for name in names if all(name in sweep.recorded for sweep in sweeps.values())]
            fix = f"Choose one with --metric {shared[0]}." if shared else "Run them with the same metric=."
            raise InputError(f"These sweeps rank on different metrics: {differing}.\n{fix}")
        return next(iter(sweeps.values()))
    ranking = [sweep for sweep in sweeps.values() if sweep.metric.name == column]
    if not ranking:
        known = listed(dict.fromkeys(sweep.metric.name for sweep in sweeps.values()), word="or")
        raise InputError(
            f"--metric {column} is not allowed. With several sweeps, give a metric that one of them ranks on: {known}."
        )
    if lacking := [name for name, sweep in sweeps.items() if column not in sweep.recorded]:
        raise InputError(f"{lacking[0]} did not measure {column}. Run it again with that metric.")
    return ranking[0]


def data_labels(sweeps: Sweeps) -> dict[str, dict[str, str]]:
    """For each sweep, a label for each value of `data`. Equal rows get one label, and different rows never do."""
    labels: dict[str, str] = {}  # by fingerprint
    found: dict[str, dict[str, str]] = {name: {} for name in sweeps}
    for name, sweep in sweeps.items():
        for data, facts in data_facts(sweep).items():
            label = f"{data} as in {name}" if data in labels.values() else data
            found[name][data] = labels.setdefault(facts["fingerprint"], label)
    return found


def data_facts(sweep: SweepRecord) -> dict[str, dict[str, Any]]:
    """What config.yaml records about each value of `data`. Empty if the objective loads its own data."""
    if "data" not in sweep.config:
        return {}
    others = sweep.config.get("other_data", {})
    return {data: others.get(data, sweep.config["data"]) for data in sweep.recorded["data"].unique()}


def objective_labels(sweeps: Sweeps) -> dict[str, str]:
    """A label for each sweep's code. Equal code gets one label. The built-in network has no digest, only its name."""
    labels: dict[str, str] = {}  # by digest
    found = {}
    for name, sweep in sweeps.items():
        objective = sweep.config["objective"]["name"]
        label = f"{objective} as in {name}" if objective in labels.values() else objective
        found[name] = labels.setdefault(sweep.config.get("code", objective), label)
    return found


def _differing(values: Mapping[str, object]) -> str:
    """List each value with a sweep that has it, as in "5 in a and none in b". Empty if they all agree."""
    owners = {value: name for name, value in values.items()}
    return listed(f"{value} in {name}" for value, name in owners.items()) if len(owners) > 1 else ""
