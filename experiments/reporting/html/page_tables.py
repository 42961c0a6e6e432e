"""Tables of every configuration, run and learning curve in a report, joined by the configuration's row number."""

import math
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.kept_epochs import kept_points
from experiments.analysis.other_diagnoses import other_diagnoses
from experiments.analysis.search_progress import compute_spent
from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.report import Report
from experiments.reporting.ranking_table import marks

MAX_STEPS = 60  # of one curve
MAX_VALUES = 500_000  # of all curves; past it, the worst configurations lose theirs
MAX_STOPPED = 200  # curves of runs that a search stopped
MEAN_SEED = -1  # the seed number of a curve that is the mean of several seeds


class ConfigurationTables(NamedTuple):
    """The tables behind the page's charts.

    A configuration's `row` is its position: best first, and a search's finalists before those that it explored.
    In a column's name, K is the index of a metric in `report.metrics`.

    Attributes:
        keys: for each row, its value of each factor, as a categorical.
        scores: for each row, n, n_diverged, n_failed, could_be_best, mean_K, low_K and high_K, and any stage, step,
            compute, front, require and diagnosis.
        runs: for each run, its row and score_K, and any seed, status, diagnosis and evidence.
        curves: a column for each measure, indexed by (row, seed, step).
        kept: the points of `curves` that gave a run its scores, if that need not be its last point.
    """

    keys: pd.DataFrame
    scores: pd.DataFrame
    runs: pd.DataFrame
    curves: pd.DataFrame
    kept: pd.Index


def configuration_tables(report: Report) -> ConfigurationTables:
    """Tabulate the ranked configurations and, after a search, those that it explored."""
    parts = [report]
    if report.sweep and report.searched:
        explored = summarise(report.surveyed, report.sweep.metrics).assign(could_be_best=False)
        parts.append(replace(report, runs=report.surveyed, summary=explored, diagnoses=report.explored_diagnoses))
    starts = (0, len(report.summary))
    tables = [part.runs.table for part in parts]
    # The argsort of a ranking gives each configuration's rank.
    rows = [start + np.argsort(part.runs.ranking)[part.runs.ids] for part, start in zip(parts, starts, strict=False)]
    trials = pd.concat(tables).set_axis(np.concatenate(rows))
    first_trials = trials[~trials.index.duplicated()].sort_index()
    keys = pd.DataFrame(index=first_trials.index)
    for factor in report.runs.factors:
        keys[factor] = as_factor(first_trials[factor].astype(str), tables[-1][factor].cat.categories)
    scores = pd.concat(map(_scores, parts), ignore_index=True)
    if report.sweep and report.searched:
        scores[["stage", "step"]] = first_trials[["stage", "step"]]
        scores.loc[starts[1] :, "compute"] = compute_spent(report.sweep, report.surveyed)[report.surveyed.ranking]
        if "front" in scores:  # only the finalists were scored on the same seeds
            scores.loc[starts[1] :, "front"] = ""
    return ConfigurationTables(keys, scores, _runs(report, trials), *_curves(report, trials))


def stopped_curves(sweep: SweepRecord) -> pd.DataFrame:
    """The axis and the measures of the first runs that a search stopped. An empty row follows each run's points."""
    points, axis = sweep.curves, sweep.config["axis"]
    stopped = points[points["stage"] == "stopped"] if "stage" in points else points[:0]
    parts = []
    for _, curve in islice(stopped.groupby([*sweep.config["factors"], "seed"], sort=False, observed=True), MAX_STOPPED):
        thinned = curve.loc[:, axis:].iloc[:: -math.ceil(len(curve) / MAX_STEPS)]
        parts.append(thinned.reindex([*thinned.index[::-1], -1]))
    return pd.concat(parts) if parts else stopped


def _scores(report: Report) -> pd.DataFrame:
    summary = report.summary
    scores = summary[["n", "could_be_best"]].assign(
        n_diverged=report.runs.n_diverged[summary.index], n_failed=report.runs.n_failed[summary.index]
    )
    for k, metric in enumerate(report.metrics):
        for part in ("mean", "low", "high"):
            scores[f"{part}_{k}"] = summary[f"{metric.name}_{part}"]
    for name, cells in marks(report.runs).items():
        scores[name] = [cells[index] for index in summary.index]
    if report.diagnoses:
        scores[["diagnosis", "diagnosed"]] = [report.diagnoses[index] for index in summary.index]
        scores["diagnosed"] = scores["diagnosed"].astype(int)
        scores["other_diagnoses"] = pd.Series(other_diagnoses(report.runs, report.diagnoses))
    return scores


def _runs(report: Report, trials: pd.DataFrame) -> pd.DataFrame:
    scores = trials.reindex(columns=[metric.name for metric in report.metrics])  # if all diverged, some are missing
    runs = scores.set_axis([f"score_{k}" for k in range(len(report.metrics))], axis=1)
    if report.runs.replicate:
        runs["seed"] = trials[report.runs.replicate]
    for name in ("status", "diagnosis", "evidence"):
        if report.sweep and name in trials:
            runs[name] = trials[name]
    return runs.rename_axis("row").reset_index()


def _curves(report: Report, trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    if not report.sweep or report.sweep.curves.empty:
        return pd.DataFrame(), pd.Index([])
    recorded, axis = report.sweep.curves, report.sweep.config["axis"]
    labels = [*report.runs.factors, "seed", *(["stage"] if report.searched else [])]
    # Find the row of the configuration that each recorded point belongs to.
    rows = pd.Series(trials.index, pd.MultiIndex.from_frame(trials[labels].astype(str)))
    rows = rows[~rows.index.duplicated()].reindex(pd.MultiIndex.from_frame(recorded[labels].astype(str)))
    measures = recorded.loc[:, axis:].iloc[:, 1:].dropna(axis=1, how="all")  # the columns after the axis
    places = [rows.to_numpy(), recorded["seed"], recorded[axis]]
    points = measures.set_axis(pd.MultiIndex.from_arrays(places, names=["row", "seed", "step"]))
    is_shown = rows.notna().to_numpy() & ~points.index.duplicated()
    kept = points[is_shown & recorded.index.isin(kept_points(report.sweep).index)]
    # A kept point joins its own seed's curve only, since the other seeds may have been thinned at that step.
    drawn = pd.concat([_with_means(_thinned(points[is_shown])), kept])
    return _within_size_limit(drawn[~drawn.index.duplicated()].sort_index()), kept.index


def _with_means(points: pd.DataFrame) -> pd.DataFrame:
    """Add a mean curve for each configuration that has several seeds."""
    several = points.index.to_frame(index=False).groupby("row", observed=True)["seed"].transform("nunique") > 1
    means = points[several.to_numpy()].groupby(["row", "step"], observed=True).mean()
    means = pd.concat({MEAN_SEED: means}, names=["seed"]).reorder_levels(["row", "seed", "step"])
    return pd.concat([points, means])


def _within_size_limit(points: pd.DataFrame) -> pd.DataFrame:
    """Keep the curves of as many of the best configurations as fit in `MAX_VALUES`, and at least one."""
    sizes = points.groupby("row", observed=True).size().cumsum() * (points.shape[1] + 1)
    fitting = sizes.index[: max(1, (sizes <= MAX_VALUES).sum())]
    return points[points.index.get_level_values("row").isin(fitting)]


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    """Keep evenly spaced steps, counted back from the last, and the same ones for every seed."""
    places = points.index.to_frame(index=False)
    from_end = places.groupby("row", observed=True)["step"].rank(method="dense", ascending=False)
    stride = np.ceil(from_end.groupby(places["row"], observed=True).transform("max") / MAX_STEPS)
    return points[((from_end - 1) % stride == 0).to_numpy()]
