"""The learning curves of the best configurations."""

import math
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from experiments.analysis.runs import Runs, names_of
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.plots import style

MAX_CURVES = 8
MAX_STOPPED = 200
DASHES = ("-", "--", ":", "-.", (0, (8, 2)))
THICK: dict[str, Any] = {"linewidth": 2}
RING: dict[str, Any] = {"linestyle": "", "marker": "o", "markerfacecolor": "none", "markersize": 6}
STOPPED: dict[str, Any] = {"color": "#b8bcc4", "linewidth": 0.8, "marker": ".", "markersize": 3, "zorder": 1.6}
HELD_OUT = {"val": "validation", "test": "test"}


def learning_curves(runs: Runs, curves: pd.DataFrame, hue: str | None, kept: pd.DataFrame | None = None) -> Figure:
    """Draw a panel for the metric and, if it was recorded, one for the loss on the same split.

    Where the same score was recorded on the training rows, it stands beside as a thin line.

    Args:
        runs: the ranked runs, from which `chosen_for_curves` picks the configurations to draw.
        curves: the table of curves.csv.
        hue: the key that colours the lines.
        kept: the rows of `curves` at which runs were scored, if that need not be their last.
    """
    shown = {runs.metric.name: runs.metric.title}
    split = runs.metric.name.partition("_")[0]
    loss = f"{split}_loss"
    if loss in curves:
        shown.setdefault(loss, loss.replace("val_", "validation ").replace("_", " "))
    has_training = any(_training_column(curves, column) for column in shown)
    heading = f"{style.metric_title(runs.metric)} during training"
    if has_training:
        heading = f"Training and {HELD_OUT[split]} curves"
    figure, panels = style.figure(11, 3.8, len(shown), heading)
    for panel, (column, title) in zip(panels, shown.items(), strict=True):
        draw_curves(panel, runs, curves, hue, column, title, kept)
    handles, labels = panels[0].get_legend_handles_labels() if runs.varied else ([], [])
    if kept is not None and len(kept):
        handles, labels = [*handles, Line2D([], [], color=style.INK, **RING)], [*labels, " the epoch that a run kept"]
    if len(_at_stage(curves, "stopped", default=curves[:0])):
        handles, labels = [*handles, Line2D([], [], **STOPPED)], [*labels, " stopped early"]
    add_legend(figure, handles, labels, split if has_training else None)
    return figure


def add_legend(figure: Figure, handles: list[Any], labels: list[str], held_out: str | None = None) -> None:
    """Put a legend below the figure. `held_out`, such as "val", adds the meaning of thick and thin lines."""
    if held_out:
        handles = [*handles, *(Line2D([], [], color=style.INK, **look) for look in (THICK, style.TRAINING_LINE))]
        labels = [*labels, f" thick: {HELD_OUT[held_out]} rows", " thin: training rows"]
    if labels:
        entry_width = max(map(len, labels)) + 8  # in characters, of which about 12 fit in an inch
        columns = max(1, min(5, int(12 * figure.get_figwidth()) // entry_width))
        figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(labels) / columns))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=2.8)


def line_styles(runs: Runs, drawn: list[int], hue: str | None) -> dict[int, dict[str, Any]]:
    """The colour, the dash and the label of each configuration's line. Lines of one colour differ in their dash."""
    colours = _colours(runs.table[hue], runs.configurations.loc[drawn, hue]) if hue else {}
    others = names_of(runs.configurations.loc[drawn, [key for key in runs.varied if key != hue]])
    dashes = dict(zip(dict.fromkeys(others), DASHES, strict=False))
    is_shared = set(others) == set(dashes)  # if so, a dash means the same settings in every colour
    used: Counter[str] = Counter()
    looks = {}
    for index, rest in zip(drawn, others, strict=True):
        value = runs.configurations[hue][index] if hue else ""
        colour = colours.get(value, style.COLOURS[0])
        dash = dashes[rest] if is_shared else DASHES[used[value] % len(DASHES)]
        looks[index] = {"color": colour, "linestyle": dash, "label": f" {style.shorten(runs.names[index], 70)}"}
        used[value] += 1
    return looks


def draw_curves(
    axes: Axes, runs: Runs, curves: pd.DataFrame, hue: str | None, column: str, title: str, kept: pd.DataFrame | None
) -> None:
    """Draw `column` for each chosen configuration: the mean over seeds, in a band from the lowest to the highest."""
    training = _training_column(curves, column)
    points = _at_stage(curves, "confirm", default=curves)
    axis = "examples" if "examples" in curves else "epoch"
    lowest, highest, ends = np.inf, 0.0, []
    _draw_stopped(axes, _at_stage(curves, "stopped", default=curves[:0]), [*runs.factors, "seed"], axis, column)
    for index, look in line_styles(runs, chosen_for_curves(runs, hue), hue).items():
        chosen = runs.configurations.loc[index]
        own = points[(points[runs.factors] == chosen.astype(str)).all(axis=1)].dropna(subset=column)
        if own.empty:
            continue
        band = own.groupby(axis, observed=True)[column].agg(["mean", "min", "max"])
        axes.plot(band.index, band["mean"], marker="o" if len(band) == 1 else "", **look, **THICK)
        axes.fill_between(band.index, band["min"], band["max"], color=look["color"], alpha=0.13, linewidth=0)
        if kept is not None and len(rings := own[own.index.isin(kept.index)]):
            axes.plot(rings[axis], rings[column], color=look["color"], **RING)
        if training:
            trained = own.groupby(axis, observed=True)[training].mean().dropna()
            thin: dict[str, Any] = look | style.TRAINING_LINE | {"label": None}
            axes.plot(trained, marker="." if len(trained) == 1 else "", **thin)
        ends.append(band.index.max())
        lowest, highest = min(lowest, band["min"].min()), max(highest, band["max"].max())
    if training:  # the axis serves both splits
        title = re.sub(r"^(validation|val|test)[ _]", "", title)
    axes.set(xlabel="examples seen" if axis == "examples" else axis, ylabel=title)
    if axis == "examples" and ends and max(ends) >= 10 * min(ends):  # a short run would be lost in a corner
        axes.set_xscale("log")
        style.as_plain_log(axes.xaxis)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if column == runs.metric.name and runs.metric.percent:
        style.as_percent(axes.yaxis)
    elif 0 < 10 * lowest < highest:
        axes.set_yscale("log")
        axes.set_ylim(bottom=max(axes.get_ylim()[0], lowest / 30))  # a training loss may fall almost to 0
        style.as_plain_log(axes.yaxis)


def chosen_for_curves(runs: Runs, hue: str | None) -> list[int]:
    """The configurations to draw, best first: the winner, the runner-up, and the best few of each colour.

    Any that blew up is left out.
    """
    limit = axis_limit(runs)
    ranking = runs.ranking
    if limit is not None:
        n_on_scale = (runs.means >= runs.sign * limit).sum()
        ranking = ranking[: max(1, n_on_scale)]
    if hue is None or len(ranking) <= MAX_CURVES:
        return list(ranking[:MAX_CURVES])
    ranked = runs.configurations.loc[ranking].groupby(hue, observed=True)
    best = ranked.head(min(len(DASHES), max(1, MAX_CURVES // ranked.ngroups))).index
    return list(dict.fromkeys([*ranking[:2], *best]))[:MAX_CURVES]


def _at_stage(curves: pd.DataFrame, stage: str, default: pd.DataFrame) -> pd.DataFrame:
    """The points of one stage of a search. Any other sweep has no stages, and gives `default`."""
    return curves[curves["stage"] == stage] if "stage" in curves else default


def _draw_stopped(axes: Axes, points: pd.DataFrame, labels: list[str], axis: str, column: str) -> None:
    """Draw the first runs that a search stopped, in grey behind the others."""
    for _, curve in islice(points.groupby(labels, sort=False, observed=True), MAX_STOPPED):
        axes.plot(curve[axis], curve[column], **STOPPED)


def _training_column(curves: pd.DataFrame, column: str) -> str | None:
    """The column that has the same score as this held-out one on the training rows, if that was recorded."""
    split, _, measure = column.partition("_")
    name = f"train_{measure}"
    return name if split in HELD_OUT and name in curves and curves[name].notna().any() else None


def _colours(factor: pd.Series, drawn: pd.Series) -> dict[str, Any]:
    """The other figures' colours, unless those form a gradient, whose neighbours cannot be told apart as lines."""
    usual = style.palette(factor)
    if all(colour in style.COLOURS for colour in usual.values()):
        return usual
    return dict(zip(drawn.unique(), style.COLOURS, strict=False))
