"""Every configuration of a report with its runs and curves, numbered so that a page can link them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.summary import summarise
from experiments.findings.report import Report

MOST_STEPS = 60  # of one curve
MOST_VALUES = 500_000  # of all curves; past it, the worst configurations lose theirs


class Catalogue(NamedTuple):
    """A configuration's `row` is its place: best first, and a search's finalists before what it explored."""

    keys: pd.DataFrame  # (row, factor), as `levels`
    scores: pd.DataFrame  # by row: n, could_be_best, any stage, step and diagnosis, and mean_K, low_K, high_K
    runs: pd.DataFrame  # row, score_K, and any seed, status, diagnosis and evidence. K counts `report.metrics`
    curves: pd.DataFrame  # each measure, indexed by (row, seed, step). The mean of several seeds has the seed MEAN


MEAN = -1


def catalogue(report: Report) -> Catalogue:
    """List what is ranked and, of a search, what was explored."""
    parts = [report]
    if report.searched:
        explored = summarise(report.surveyed, report.metrics).assign(could_be_best=False)
        parts.append(replace(report, runs=report.surveyed, summary=explored, diagnoses=report.explored_diagnoses))
    starts = (0, len(report.summary))
    tables = [part.runs.table for part in parts]
    rows = [start + np.argsort(part.runs.ranking)[part.runs.ids] for part, start in zip(parts, starts, strict=False)]
    trials = pd.concat(tables).set_axis(np.concatenate(rows))
    firsts = trials[~trials.index.duplicated()].sort_index()
    keys = pd.DataFrame(index=firsts.index)
    for factor in report.runs.factors:
        keys[factor] = as_factor(firsts[factor].astype(str), tables[-1][factor].cat.categories)
    scores = pd.concat(map(_scores, parts), ignore_index=True)
    if report.searched:
        scores[["stage", "step"]] = firsts[["stage", "step"]]
    return Catalogue(keys, scores, _runs(report, trials), _curves(report, trials))


def _scores(report: Report) -> pd.DataFrame:
    summary = report.summary
    scores = summary[["n", "could_be_best"]].copy()
    for k, metric in enumerate(report.metrics):
        for part in ("mean", "low", "high"):
            scores[f"{part}_{k}"] = summary[f"{metric.name}_{part}"]
    if report.diagnoses:
        scores[["diagnosis", "diagnosed"]] = [report.diagnoses[at] for at in summary.index]
        scores["diagnosed"] = scores["diagnosed"].astype(int)
    return scores


def _runs(report: Report, trials: pd.DataFrame) -> pd.DataFrame:
    runs = pd.DataFrame({f"score_{k}": trials[metric.name] for k, metric in enumerate(report.metrics)})
    if report.runs.replicate:
        runs["seed"] = trials[report.runs.replicate]
    for name in ("status", "diagnosis", "evidence") if report.sweep else ():
        if name in trials:
            runs[name] = trials[name]
    return runs.rename_axis("row").reset_index()


def _curves(report: Report, trials: pd.DataFrame) -> pd.DataFrame:
    if not report.sweep or report.sweep.curves.empty:
        return pd.DataFrame()
    recorded, axis = report.sweep.curves, report.sweep.config["axis"]
    labels = [*report.runs.factors, "seed", *(["stage"] if report.searched else [])]
    rows = pd.Series(trials.index, pd.MultiIndex.from_frame(trials[labels].astype(str)))
    rows = rows[~rows.index.duplicated()].reindex(pd.MultiIndex.from_frame(recorded[labels].astype(str)))
    measures = recorded.loc[:, axis:].iloc[:, 1:].dropna(axis=1, how="all")
    places = [rows.to_numpy(), recorded["seed"], recorded[axis]]
    points = measures.set_axis(pd.MultiIndex.from_arrays(places, names=["row", "seed", "step"]))
    points = _thinned(points[rows.notna().to_numpy() & ~points.index.duplicated()])
    several = points.index.to_frame(index=False).groupby("row")["seed"].transform("nunique") > 1
    means = points[several.to_numpy()].groupby(["row", "step"]).mean()
    means = pd.concat({MEAN: means}, names=["seed"]).reorder_levels(["row", "seed", "step"])
    points = pd.concat([points, means]).sort_index()
    sizes = points.groupby("row").size().cumsum() * (points.shape[1] + 1)
    fitting = sizes.index[: max(1, (sizes <= MOST_VALUES).sum())]
    return points[points.index.get_level_values("row").isin(fitting)]


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    """Keep evenly spaced steps, counted back from the last, and the same ones for every seed."""
    places = points.index.to_frame(index=False)
    from_end = places.groupby("row")["step"].rank(method="dense", ascending=False)
    stride = np.ceil(from_end.groupby(places["row"]).transform("max") / MOST_STEPS)
    return points[((from_end - 1) % stride == 0).to_numpy()]
