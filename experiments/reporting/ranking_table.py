"""The table of the best configurations, as cells of text that the terminal, the page and the notebook share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.baselines import TITLES, baselines_of
from experiments.analysis.comparisons import MIRRORED
from experiments.analysis.other_diagnoses import other_diagnoses
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.findings.gap_formatting import too_wide
from experiments.findings.intervals import score_writer
from experiments.findings.lost_trials import losses_text
from experiments.findings.names import key_columns
from experiments.findings.report import Report
from experiments.stats.winners_curse import Estimate

ROWS = 12  # in the terminal and in findings.md
ALWAYS_SHOWN = 3  # of the best rows, however long the Pareto front is
BASELINE, VERDICT = "baseline", "against row 1"  # headings


class Cell(NamedTuple):
    """A table's cell. `detail`, such as an interval, is shown more faintly after `text`."""

    text: str
    detail: str = ""


class Table(NamedTuple):
    """A small table that an objective adds to the page."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def score_names(report: Report) -> dict[str, str]:
    """The heading of each score column, by its name. A column without any value is left out, unless it ranks."""
    columns = [metric.name for metric in report.metrics]
    splits = ["validation", "test"] if report.sweep and len(report.sweep.metrics) == 2 else []
    names = zip(columns, [*splits, *columns[len(splits) :]], strict=True)
    shown = {column for column in columns if report.summary[f"{column}_mean"].notna().any()} | {report.runs.metric.name}
    return {column: name for column, name in names if column in shown}


def score_cells(runs: Runs, metric: Metric, scores: pd.DataFrame) -> list[Cell]:
    """A cell for each row of `scores`, whose columns are the mean, its interval's ends, n and n_diverged."""
    write = score_writer(metric, scores.iloc[:, :3])
    cells = []
    for mean, low, high, n, n_diverged in scores.itertuples(index=False):
        if n_diverged == n or math.isnan(mean):
            cells.append(Cell(metric.format(math.nan)))
        elif n_diverged and metric not in runs.weighed_metrics:
            cells.append(Cell(write(mean) + "%" * metric.percent, "(includes diverged)"))
        else:
            cells.append(_score_cell(runs, metric, write, Estimate(mean, low, high)))
    return cells


def _score_cell(runs: Runs, metric: Metric, write: Callable[[float], str], score: Estimate) -> Cell:
    """A mean, with its interval in brackets or the reason why that is not given."""
    mean, low, high = map(write, score)
    interval = f"({low} to {high})" if low != high else ""
    if metric not in runs.weighed_metrics and too_wide(runs, score.low, score.high):
        interval = "(too few seeds)" if runs.counts.max() < 5 else "(too noisy)"
    return Cell(mean + "%" * metric.percent, interval)


def marks(runs: Runs) -> dict[str, list[str]]:
    """By its heading, each configuration's cell in the columns on the Pareto front and on `require`."""
    columns = {"front": ["yes" if on else "" for on in runs.on_front]} if runs.other_metrics else {}
    return (
        columns | {"require": ["misses" if gap else "meets" for gap in runs.shortfalls]}
        if runs.requirements
        else columns
    )


def _shown_rows(report: Report, most: int) -> pd.Series:
    """The rank of each configuration to show. After the best few, those on the Pareto front have priority."""
    runs = report.runs
    ranks = pd.Series(range(1, len(report.summary) + 1), report.summary.index)
    if not runs.other_metrics:
        return ranks.head(most)
    front = ranks[runs.on_front[ranks.index] & (ranks > ALWAYS_SHOWN)]
    places = np.linspace(0, len(front) - 1, min(len(front), most - ALWAYS_SHOWN)).round().astype(int)
    wanted = pd.concat([ranks.head(ALWAYS_SHOWN), front.iloc[places], ranks])
    return wanted.drop_duplicates().head(most).sort_values()


def ranking(report: Report, most: int) -> tuple[list[str], list[list[Cell]]]:
    """The header, and a row for each of the best `most` configurations. Crashed ones and baselines follow."""
    ranks = _shown_rows(report, most)
    runs, summary = report.runs, report.summary.loc[ranks.index]
    stars = ["*" if could_be_best else "" for could_be_best in summary["could_be_best"]]
    columns = {"#": [Cell(str(rank), star) for rank, star in zip(ranks, stars, strict=True)]}
    keys = key_columns(runs, summary[runs.factors])
    for key, values in keys.items():
        # The trailing space keeps a key that is named "runs" or "test" apart from our own column of that name.
        columns[f"{key} "] = [Cell(value) for value in values]
    metrics = {metric.name: metric for metric in report.metrics}
    for column, name in score_names(report).items():
        scores = summary[[*(f"{column}_{part}" for part in ("mean", "low", "high")), "n"]]
        columns[name] = score_cells(runs, metrics[column], scores.assign(n_diverged=runs.n_diverged[summary.index]))
    for heading, texts in marks(runs).items():  # the spaces keep these apart from a factor or a score of that name
        columns[f"{heading}  "] = [Cell(texts[index]) for index in summary.index]
    losses = {index: losses_text(runs, index) for index in summary.index}
    columns["runs"] = [Cell(str(runs.n_tried[index]), lost and f"({lost})") for index, lost in losses.items()]
    if report.sweep and "diagnosis" in runs.table:
        causes = [report.diagnoses[index] for index in summary.index]
        others = other_diagnoses(runs, report.diagnoses)
        columns["diagnosis"] = [
            Cell("mixed", f"({count} {cause}, {others[index]})")
            if cause == "healthy" and 2 * count <= n
            else Cell(cause, f"({count}/{n}, {others[index]})" if count < n else "")
            for (cause, count), (index, n) in zip(causes, summary["n"].items(), strict=True)
        ]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    crashed = runs.all_failed.head(most - len(rows))
    for index, values in key_columns(runs, crashed[runs.factors]).iterrows():
        cells = {f"{key} ": Cell(value) for key, value in values.items()}
        cells["runs"] = Cell(str(crashed["n_failed"][index]), "(all crashed)")
        rows.append([cells.get(name, Cell("–")) for name in columns])
    if baselines := _baseline_cells(report):
        header = [*columns, VERDICT]
        label = f"{keys.columns[0]} " if runs.factors else "#"
        rows = [[*row, Cell("")] for row in rows]
        rows += [[(cells | {label: cells[BASELINE]}).get(name, Cell("")) for name in header] for cells in baselines]
        return [name.strip() for name in header], rows
    return [name.strip() for name in columns], rows


def baseline_table(report: Report) -> tuple[list[str], list[list[Cell]]] | None:
    """The header and the rows of the baselines alone, for the page. None if there are none."""
    rows = _baseline_cells(report)
    return (list(rows[0]), [list(cells.values()) for cells in rows]) if rows else None


def _baseline_cells(report: Report) -> list[dict[str, Cell]]:
    """For each baseline, its cells by their headings."""
    rows = []
    for baseline in baselines_of(report.sweep, report.runs):
        cells, scores = {BASELINE: Cell(TITLES[baseline.name])}, baseline.scores
        for column, name in score_names(report).items():
            if f"{column}_mean" in scores:
                parts, metric = [f"{column}_{part}" for part in Estimate._fields], report.runs.metric
                write = score_writer(metric, report.summary[parts])
                cells[name] = _score_cell(report.runs, metric, write, Estimate(*(scores[part] for part in parts)))
        verdict = MIRRORED.get(baseline.verdict, baseline.verdict)
        rows.append(cells | {"runs": Cell(str(scores["n"])), VERDICT: Cell(verdict)})
    return rows
