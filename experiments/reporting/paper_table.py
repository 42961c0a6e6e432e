"""The table of methods, problems or ablations, as cells of text that the terminal, the page and LaTeX share."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.ablations import Ablations
from experiments.analysis.methods import Methods
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.shared_setting import SharedSetting
from experiments.core.formatting import format_number
from experiments.core.metric import Metric

MAX_METHOD_COLUMNS = 6  # with more methods than this, and than problems, each method gets a row


class Entry(NamedTuple):
    """A cell. A number may have an interval, and is `marked` if the caption's sentence on marks applies to it."""

    text: str
    interval: tuple[str, str] | None = None
    marked: bool = False
    is_number: bool = False


class PaperTable(NamedTuple):
    """A table.

    Attributes:
        header: the columns' headings.
        groups: its rows, in groups that a rule separates.
        caption: what the numbers are.
        mark: what a marked entry means, as the end of a sentence. Empty if there are no marks.
    """

    header: list[str]
    groups: list[list[list[Entry]]]
    caption: str
    mark: str = ""


MISSING = Entry("–", is_number=True)
NORMALISED = Metric("", "")


def paper_table(analysis: PaperAnalysis) -> PaperTable:
    metric = analysis.reported
    caption = f"Mean {metric.title}{' in percent' if metric.percent else ''}"
    caption += ", with 95% intervals." if analysis.runs.counts.max() > 1 else ", from single runs."
    caption += " Lower is better." if metric.minimize else ""
    if isinstance(analysis, Methods):
        return _methods(analysis, caption)
    if isinstance(analysis, Ablations):
        return _ablations(analysis, caption)
    assert isinstance(analysis, SharedSetting)
    return _shared_setting(analysis, caption)


def _methods(methods: Methods, caption: str) -> PaperTable:
    design, metric = methods.design, methods.reported
    has_verdicts = methods.cells["runs"].max() > 1
    mark = "each method that could be the best" if has_verdicts else ""
    if not design.across:
        chosen = methods.problems[0].runs.configurations.loc[list(methods.chosen[""].values())]
        keys = [str(design.compare), *methods.tuned_keys]
        scores = _entries(metric, methods.cells, methods.cells["could_be_best"] & has_verdicts)
        rows = [
            [*map(Entry, values), score, _count(n)]
            for values, score, n in zip(chosen[keys].to_numpy(), scores, methods.cells["runs"], strict=True)
        ]
        return PaperTable([*keys, metric.title, "runs"], [rows], caption, mark)
    groups: list[list[list[Entry]]] = [[]]
    for name, cells in methods.cells.groupby("problem", sort=False, observed=True):
        entries = dict(
            zip(cells["method"], _entries(metric, cells, cells["could_be_best"] & has_verdicts), strict=True)
        )
        groups[0].append([Entry(name), *(entries.get(method, MISSING) for method in methods.methods)])
    if methods.pooled:
        overall = methods.aggregates
        iqm = overall[["iqm", "iqm_low", "iqm_high"]].set_axis(["mean", "low", "high"], axis=1)
        groups.append(
            [
                [Entry("normalised mean"), *_entries(NORMALISED, overall, overall["could_be_best"] & has_verdicts)],
                [Entry("normalised IQM"), *_entries(NORMALISED, iqm)],
                [Entry("mean rank"), *(Entry(f"{rank:.2f}", is_number=True) for rank in overall["mean_rank"])],
            ]
        )
        caption += " In a normalised score, 0 is a problem's lowest single run and 1 is its highest."
        caption += " IQM is the mean of the middle half of the runs, which outliers cannot move."
    rows = [row for group in groups for row in group]
    if len(methods.methods) > max(MAX_METHOD_COLUMNS, len(rows)):
        names, *columns = zip(*rows, strict=True)
        rows = [[Entry(method), *column] for method, column in zip(methods.methods, columns, strict=True)]
        return PaperTable([str(design.compare), *(name.text for name in names)], [rows], caption, mark)
    return PaperTable([design.across, *methods.methods], groups, caption, mark)


def _shared_setting(shared: SharedSetting, caption: str) -> PaperTable:
    metric, rows = shared.reported, []
    for _, loss in shared.losses.iterrows():
        write = _number_format(metric, pd.DataFrame([loss[["own_mean", "own_low", "own_high"]].to_numpy(float)]))
        row = [Entry(loss["problem"]), _entry(write, loss[["mean", "low", "high"]])]
        if shared.tuned_keys:
            row += [Entry(loss["own"]), _entry(write, loss[["own_mean", "own_low", "own_high"]])]
            row.append(_entry(write, loss[["loss", "loss_low", "loss_high"]], loss["verdict"] == "better"))
        rows.append(row)
    across = str(shared.design.across)
    if not shared.tuned_keys:
        return PaperTable([across, metric.title], [rows], caption)
    caption += f" The shared winner is {shared.best}." if shared.best else ""
    return PaperTable([across, "shared winner", "own best", "its score", "gap"], [rows], caption, "a clear gap")


def _ablations(ablations: Ablations, caption: str) -> PaperTable:
    metric, across = ablations.reported, ablations.design.across
    groups: list[list[list[Entry]]] = []
    for name, effects in ablations.effects.groupby("problem", sort=False, observed=True):
        write = _number_format(metric, effects[["mean", "low", "high"]].head(1 if effects["runs"].iloc[0] else None))
        groups.append([])
        for _, row in effects.iterrows():
            is_clear = row["verdict"] in ("better", "worse")
            score = _entry(write, row[["mean", "low", "high"]])
            effect = _entry(partial(write, sign="+"), row[["effect", "effect_low", "effect_high"]], is_clear)
            if row["runs"] and row["n_diverged"] == row["runs"]:
                score, effect = Entry("diverged", is_number=True), MISSING
            groups[-1].append(
                [*([Entry(name)] if across else []), Entry(row["change"]), score, effect, _count(row["runs"])]
            )
    header = [*filter(None, [across]), "change", metric.title, "effect", "runs"]
    caption += " An effect is the score minus the baseline's."
    return PaperTable(header, groups, caption, "an effect that is clearly not zero")


def _count(n: int) -> Entry:
    return Entry(str(n), is_number=True)


def _entries(metric: Metric, scores: pd.DataFrame, marked: pd.Series | None = None) -> list[Entry]:
    """An entry for each row's mean, low and high, all with the same decimals."""
    numbers = scores[["mean", "low", "high"]]
    write = _number_format(metric, numbers) if metric is not NORMALISED else "{:.2f}".format
    marks = [False] * len(scores) if marked is None else marked
    entries = [_entry(write, row, mark) for row, mark in zip(numbers.to_numpy(), marks, strict=True)]
    diverged = scores["n_diverged"] == scores["runs"] if "n_diverged" in scores else [False] * len(scores)
    return [Entry("diverged", is_number=True) if lost else entry for entry, lost in zip(entries, diverged, strict=True)]


def _entry(write: Callable[[float], str], numbers: Iterable[float], marked: bool = False) -> Entry:
    mean, low, high = numbers
    if math.isnan(mean):
        return MISSING
    return Entry(write(mean), (write(low), write(high)) if low < high else None, bool(marked), is_number=True)


def _number_format(metric: Metric, scores: pd.DataFrame) -> Callable[..., str]:
    """Writes numbers with the decimals that suit these means, lows and highs: three digits, or more to show a gap."""
    unit = 100 if metric.percent else 1
    mean, low, high = unit * scores.to_numpy(float).T
    size, half_width = (pd.Series(values[values > 0]).median() for values in (np.abs(mean), (high - low) / 2))
    decimals = 1 if metric.percent else 2 - math.floor(math.log10(size)) if size > 0 else 2
    if half_width > 0:
        decimals = int(np.clip(-math.floor(math.log10(half_width)), decimals, decimals + 3))

    def write(value: float, sign: str = "") -> str:
        if decimals > 8 or abs(value) >= 1e9:
            return format_number(unit * value)
        return f"{unit * value:{sign}z.{max(decimals, 0)}f}"

    return write
