"""The JSON data for the page's interactive charts. Tables are stored by column, as rows would repeat every name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import Locator, LogLocator, MaxNLocator

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.kept_epochs import kept_epoch_rule
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.core.space import INACTIVE
from experiments.findings.names import key_columns, zipped_keys
from experiments.findings.report import Report
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.html.page_tables import MEAN_SEED, configuration_tables, stopped_curves
from experiments.reporting.ranking_table import score_cells, score_names

MAX_EVENLY_SPACED = 15  # a key with more numbers than this gets a continuous axis
SPLITS = {"train": "training", "val": "validation", "test": "test"}
NO_NUMBER = ("null", INACTIVE)  # values that a numeric key may also have
NO_NUMBER_PLACE = -0.2  # where those values are drawn on a continuous axis, which runs from 0 to 1


def chart_data(report: Report) -> dict[str, Any]:
    """The object that scripts/data.js reads. Its field names are shared with the scripts."""
    runs = report.runs
    tables = configuration_tables(report)
    scores = tables.scores.copy()
    names = score_names(report)
    for k, shown in enumerate(report.metrics):
        cells = score_cells(runs, shown, scores[[f"mean_{k}", f"low_{k}", f"high_{k}", "n", "n_diverged"]])
        scores[f"text_{k}"], scores[f"interval_{k}"] = map(list, zip(*cells, strict=True))
    by_importance = [term for term in report.importance.shares["term"] if term in runs.factors]
    sampled = {key for subset in report.subsets for key in subset.runs.sampled}
    metric = runs.metric
    limit = axis_limit(report.surveyed)
    return {
        "metric": {"title": metric.title, "percent": metric.percent, "sign": metric.sign, "edge": limit},
        "scores": [
            _score(runs, k, shown, names[shown.name]) for k, shown in enumerate(report.metrics) if shown.name in names
        ],
        "replicate": runs.replicate,
        "inactive": INACTIVE,
        "ranked": len(report.summary),
        "keys": [
            _key_axis(name, tables.keys[name], name in sampled, _beliefs(report, name))
            | {"zipped": _zipped_axes(report, tables.keys[[name]])}
            for name in runs.factors
        ],
        "byImportance": by_importance,
        "configurations": _columns(scores),
        "runs": _columns(tables.runs),
        "comparisons": _columns(report.comparisons),
        "curves": _curves(report, tables.curves, tables.kept),
    }


def _score(runs: Runs, k: int, metric: Metric, heading: str) -> dict[str, Any]:
    ends = [end for score, *ends in runs.requirements if score == metric.name for end in ends]
    judged = {one.name for one in (runs.metric, *runs.other_metrics)}
    capped = {score for score, low, _ in runs.requirements if math.isinf(low)} - judged  # for these, less is better
    return {
        "k": k,
        "column": metric.name,
        "name": heading,
        "ranks": metric.name == runs.metric.name,
        "percent": metric.percent,
        "sign": metric.sign if metric.name not in capped else -1,
        "weighed": metric.name in [other.name for other in runs.weighed_metrics],
        "bounds": list(filter(math.isfinite, ends)),
    }


def _beliefs(report: Report, key: str) -> pd.DataFrame | None:
    """The key's lines of model.csv."""
    model = report.sweep.model if report.sweep and not report.paper else None
    return None if model is None or key not in set(model["key"]) else model[model["key"] == key]


def _zipped_axes(report: Report, levels: pd.DataFrame) -> list[dict[str, Any]] | None:
    """An axis for each key that `zip` joined into the one factor in `levels`. None for an ordinary key."""
    if not zipped_keys(report.surveyed, levels.columns[0]):
        return None
    columns = key_columns(report.surveyed, levels)
    return [_key_axis(key, as_factor(columns[key]), False, None) for key in columns]


def _key_axis(name: str, cells: pd.Series, sampled: bool, beliefs: pd.DataFrame | None) -> dict[str, Any]:
    """One key's values and axis. `places` runs from 0 to 1, so that every chart puts a value at the same spot."""
    values = cells.cat.categories
    numbers: Any = np.asarray(pd.to_numeric(values, errors="coerce"), float)
    if (np.isfinite(numbers) | values.isin(NO_NUMBER)).all():
        order = np.argsort(np.nan_to_num(numbers, nan=-np.inf), kind="stable")
        values, numbers = values[order], numbers[order]
    else:
        numbers = None
    continuous = numbers is not None and np.isfinite(numbers).sum() > 1 and (sampled or len(values) > MAX_EVENLY_SPACED)
    if numbers is not None and continuous:
        place, ticks = _continuous_scale(numbers)
        places = np.nan_to_num(place(numbers), nan=NO_NUMBER_PLACE)
        ticks = [(NO_NUMBER_PLACE, value) for value in values[values.isin(NO_NUMBER)][:1]] + ticks
    else:
        places = np.linspace(0, 1, len(values)) if len(values) > 1 else np.array([0.5])
        ticks = list(zip(places, values, strict=True))[:: math.ceil(len(values) / MAX_EVENLY_SPACED)]
    if beliefs is not None:
        if continuous:
            at = place(pd.to_numeric(beliefs["value"], errors="coerce"))
        else:
            at = beliefs["value"].map(dict(zip(values, places, strict=True)))
        beliefs = beliefs[["mean", "low", "high"]].assign(place=at).dropna().sort_values("place")
    return {
        "name": name,
        "model": None if beliefs is None else _columns(beliefs),
        "values": list(values),
        "numbers": None if numbers is None else _json_values(numbers.tolist()),
        "sampled": sampled,
        "continuous": bool(continuous),
        "places": places.round(4).tolist(),
        "ticks": [[round(float(place), 4), label] for place, label in ticks],
        "levels": cells.cat.reorder_categories(values).cat.codes.tolist(),
    }


def _continuous_scale(numbers: Any) -> tuple[Callable[[Any], Any], list[tuple[Any, str]]]:
    """What places a number from 0 to 1, and the ticks as (place, label). A wide positive range is logarithmic."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    log = low > 0 and high >= 20 * low
    locator: Locator
    if log:
        locator = LogLocator(subs=(1, 3) if high < 500 * low else (1,), numticks=6)
    else:
        locator = MaxNLocator(6, steps=[1, 2, 5, 10])
    marks = [mark for mark in locator.tick_values(low, high) if low <= mark <= high]

    def place(value: Any) -> Any:
        return np.log(value / low) / np.log(high / low) if log else (value - low) / (high - low or 1)

    ticks = [(place(mark), f"{mark:g}") for mark in marks]
    return place, ticks


def _curves(report: Report, points: pd.DataFrame, kept: pd.Index) -> dict[str, Any] | None:
    """The learning curves. The points of all the lines are concatenated, and `lines` gives each line's length."""
    if points.empty or not report.sweep:
        return None
    metric, axis = report.runs.metric, report.sweep.config["axis"]
    lines = points.groupby(["row", "seed"], observed=True).size().rename("length").reset_index().astype(int)
    percentages = {metric.name} if metric.percent else set()
    percentages |= {name for name in points if name.endswith("_acc") and points[name].max() <= 1}
    stopped = stopped_curves(report.sweep)
    return {
        "stoppedSteps": _json_values(stopped[axis].tolist()),
        "axis": "examples seen" if axis == "examples" else axis,
        "lines": _columns(lines.assign(seed=lines["seed"].astype(object).mask(lines["seed"] == MEAN_SEED, None))),
        "steps": _json_values(points.index.get_level_values("step").tolist()),
        "kept": np.flatnonzero(points.index.isin(kept)).tolist() if len(kept) else [],
        "keptRule": kept_epoch_rule(report.sweep),
        "measures": [
            {
                "name": name,
                "title": _measure_title(name, metric),
                "ranks": name == metric.name,
                "percent": name in percentages,
                "values": _json_values(points[name].tolist(), digits=5),
                "stopped": _json_values(stopped[name].tolist(), digits=5),
            }
            for name in points
        ],
    }


def _measure_title(column: str, metric: Metric) -> str:
    """A curve's title: in words if the metric has a title, and otherwise the name that the user's code gave it."""
    split, _, measure = column.partition("_")
    if column == metric.name:
        return metric.title
    if metric.title == metric.name or split not in SPLITS:
        return column
    is_ranking_measure = measure == metric.name.partition("_")[2]
    words = metric.title.partition(" ")[2] if is_ranking_measure else measure.replace("acc", "accuracy")
    return f"{SPLITS[split]} {words}"


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: _json_values(table[name].tolist()) for name in table}


def _json_values(cells: list[Any], digits: int = 9) -> list[Any]:
    """Round floats to `digits` significant digits. NaN and infinity become None, since JSON has neither."""

    def json_value(cell: Any) -> Any:
        if isinstance(cell, float):
            return float(f"{cell:.{digits}g}") if math.isfinite(cell) else None
        return None if cell is pd.NA else cell

    return list(map(json_value, cells))
