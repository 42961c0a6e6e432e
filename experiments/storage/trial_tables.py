"""Results as the tables trials.csv and curves.csv."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from experiments.core.metric import Metric
from experiments.core.objective import Objective
from experiments.core.run_keys import RUN_PREFIX
from experiments.core.space import Space
from experiments.core.trial import Result, TrialRow

# These lose their prefix in trials.csv, unless a user's parameter or score has that name.
YIELDING_COLUMNS = ("run.compute", "run.predicted", "run.dir")


def trials_table(
    objective: Objective, rows: list[TrialRow], results: Mapping[str, Result], metric: Metric
) -> pd.DataFrame:
    """A line for each row: its tags, its settings as text, its seed, its status, and the objective's columns.

    Args:
        objective: adds the scores and any other columns.
        rows: trials that have finished.
        results: by each trial's digest.
        metric: a trial without this score has diverged.
    """
    # The seeds of a configuration share one dict of settings, so each is formatted once.
    configurations = {id(row.settings): row.settings for row in rows}
    texts = {
        address: {key: objective.parameters.format(value) for key, value in settings.items()}
        for address, settings in configurations.items()
    }
    lines = []
    for row in rows:
        result = results[row.trial.digest]
        status = "diverged" if result.status == "ok" and math.isnan(metric.score_of(result)) else result.status
        outcome = {"seed": row.trial.seed, "status": status} | objective.columns(row, result)
        tags = {name: cell for name, cell in row.tags.items() if name not in row.settings}
        ours = {name: tags.pop(name) for name in list(tags) if name in YIELDING_COLUMNS}
        inactive = {name: None for name, cell in row.tags.items() if cell is None and name != "step"}
        tags = {name: cell for name, cell in tags.items() if name not in inactive}
        lines.append(tags | texts[id(row.settings)] | inactive | outcome | ours)
    trials = pd.DataFrame(lines)
    if metric.name not in trials:
        trials[metric.name] = np.nan
    return trials.astype({"step": "Int64"}) if "step" in trials else trials


def yielding_names(trials: pd.DataFrame) -> dict[str, str]:
    """For each of the `YIELDING_COLUMNS` that the table has, its name in trials.csv."""
    bare = {name: name.removeprefix(RUN_PREFIX) for name in YIELDING_COLUMNS if name in trials}
    return {name: name if short in trials else short for name, short in bare.items()}


def curves_table(
    space: Space, trials: pd.DataFrame, results: list[Result], axis: str, always: list[str]
) -> pd.DataFrame:
    """A line for each point of each trial's curve.

    Args:
        space: its keys, with the seed, say which trial a point belongs to.
        trials: from `trials_table`.
        results: one for each line of `trials`.
        axis: the column that says how far training had got, such as `epoch`.
        always: columns that the table has even if no curve does.
    """
    curves = [result.curve for result in results]
    lengths = [len(curve.get(axis, ())) for curve in curves]
    labels = dict.fromkeys([*space.factors, *space.values, "stage", "step", "seed"])
    points = trials.loc[trials.index.repeat(lengths), [name for name in labels if name in trials]]
    measured = {*always, *(name for curve in curves for name in curve)}
    in_order_of_trials = [name for name in trials if name in measured]
    for name in dict.fromkeys([axis, *in_order_of_trials, *sorted(measured)]):
        values = [value for curve, n in zip(curves, lengths, strict=True) for value in curve.get(name, [np.nan] * n)]
        points[name] = values if name == axis else [float(f"{value:.7g}") for value in values]
    return points
