"""The learning curves of the best configurations."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from experiments.analysis.runs import Runs
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.plots import style

MAX_CURVES = 8
DASHES = ("-", "--", ":", "-.", (0, (8, 2)))


def learning_curves(runs: Runs, curves: pd.DataFrame, hue: str | None) -> Figure:
    """Draw a panel for the metric and, if it was recorded, one for the loss on the same split.

    Args:
        runs: the ranked runs, from which `chosen_for_curves` picks the configurations to draw.
        curves: the table of curves.csv.
        hue: the key that colours the lines.
    """
    shown = {runs.metric.name: runs.metric.title}
    split = runs.metric.name.partition("_")[0]
    loss = f"{split}_loss"
    if loss in curves:
        shown.setdefault(loss, loss.replace("val_", "validation ").replace("_", " "))
    figure, panels = style.figure(11, 3.8, columns=len(shown))
    for panel, (column, title) in zip(panels, shown.items(), strict=True):
        draw_curves(panel, runs, curves, hue, column, title)
    handles, labels = panels[0].get_legend_handles_labels()
    if runs.varied and labels:
        entry_width = max(map(len, labels)) + 8  # in characters, of which about 135 fit across the figure
        legend_columns = max(1, min(4, 135 // entry_width))
        figure.set_figheight(3.8 + 0.22 * math.ceil(len(labels) / legend_columns))
        figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns)
    return figure


def draw_curves(axes: Axes, runs: Runs, curves: pd.DataFrame, hue: str | None, column: str, title: str) -> None:
    """Draw `column` for each chosen configuration: the mean over seeds, in a band from the lowest to the highest."""
    drawn = chosen_for_curves(runs, hue)
    colours = _colours(runs.table[hue], runs.configurations.loc[drawn, hue]) if hue else {}
    used: Counter[str] = Counter()  # lines of each colour so far, so that the next gets another dash
    points = curves[curves["stage"] == "confirm"] if "stage" in curves else curves
    axis = "examples" if "examples" in curves else "epoch"
    lowest, highest = np.inf, 0.0
    for index in drawn:
        chosen = runs.configurations.loc[index]
        own = points[(points[runs.factors] == chosen.astype(str)).all(axis=1)].dropna(subset=column)
        if own.empty:
            continue
        band = own.groupby(axis)[column].agg(["mean", "min", "max"])
        value = chosen[hue] if hue else ""
        colour, dash = colours.get(value, style.COLOURS[0]), DASHES[used[value] % len(DASHES)]
        used[value] += 1
        label = f" {style.shorten(runs.names[index], 70)}"
        axes.plot(
            band.index, band["mean"], linestyle=dash, color=colour, label=label, marker="o" if len(band) == 1 else ""
        )
        axes.fill_between(band.index, band["min"], band["max"], color=colour, alpha=0.13, linewidth=0)
        lowest, highest = min(lowest, band["min"].min()), max(highest, band["max"].max())
    axes.set(xlabel="examples seen" if axis == "examples" else axis, ylabel=title)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if column == runs.metric.name and runs.metric.percent:
        style.as_percent(axes.yaxis)
    elif 0 < 10 * lowest < highest:
        axes.set_yscale("log")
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


def _colours(factor: pd.Series, drawn: pd.Series) -> dict[str, Any]:
    """The other figures' colours, unless those form a gradient, whose neighbours cannot be told apart as lines."""
    usual = style.palette(factor)
    if all(colour in style.COLOURS for colour in usual.values()):
        return usual
    return dict(zip(drawn.unique(), style.COLOURS, strict=False))
