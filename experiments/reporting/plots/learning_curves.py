"""Learning curves."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from experiments.analysis.runs import Runs
from experiments.reporting.axis_limits import edge_of
from experiments.reporting.plots import style

MOST_CURVES = 8
DASHES = ("-", "--", ":", "-.", (0, (8, 2)))


def learning_curves(runs: Runs, curves: pd.DataFrame, hue: str | None) -> Figure:
    shown = {runs.metric.name: runs.metric.title}
    if (loss := f"{runs.metric.name.partition('_')[0]}_loss") in curves:
        shown.setdefault(loss, loss.replace("val_", "validation ").replace("_", " "))
    sheet, panels = style.figure(11, 3.8, columns=len(shown))
    for panel, (column, title) in zip(panels, shown.items(), strict=True):
        draw_curves(panel, runs, curves, hue, column, title)
    handles, labels = panels[0].get_legend_handles_labels()
    if runs.varied and labels:
        across = max(1, min(4, 135 // (max(map(len, labels)) + 8)))
        sheet.set_figheight(3.8 + 0.22 * -(-len(labels) // across))
        sheet.legend(handles, labels, loc="outside lower center", ncols=across)
    return sheet


def draw_curves(axes: Axes, runs: Runs, curves: pd.DataFrame, hue: str | None, column: str, title: str) -> None:
    """The mean over seeds, in a band from the lowest to the highest."""
    drawn = chosen_for_curves(runs, hue)
    colours = _colours(runs.table[hue], runs.configurations.loc[drawn, hue]) if hue else {}
    used: Counter[str] = Counter()
    points = curves[curves["stage"] == "confirm"] if "stage" in curves else curves
    axis = "examples" if "examples" in curves else "epoch"
    lowest, highest = np.inf, 0.0
    for at in drawn:
        chosen = runs.configurations.loc[at]
        own = points[(points[runs.factors] == chosen.astype(str)).all(axis=1)].dropna(subset=column)
        if own.empty:
            continue
        band = own.groupby(axis)[column].agg(["mean", "min", "max"])
        value = chosen[hue] if hue else ""
        colour, dash = colours.get(value, style.COLOURS[0]), DASHES[used[value] % len(DASHES)]
        used[value] += 1
        label = f" {style.short(runs.names[at], 70)}"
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
    edge = edge_of(runs)
    ranking = runs.ranking if edge is None else runs.ranking[: max(1, (runs.means >= runs.sign * edge).sum())]
    if hue is None or len(ranking) <= MOST_CURVES:
        return list(ranking[:MOST_CURVES])
    ranked = runs.configurations.loc[ranking].groupby(hue, observed=True)
    best = ranked.head(min(len(DASHES), max(1, MOST_CURVES // ranked.ngroups))).index
    return list(dict.fromkeys([*ranking[:2], *best]))[:MOST_CURVES]


def _colours(factor: pd.Series, drawn: pd.Series) -> dict[str, Any]:
    """As in the other figures, unless those use a gradient, whose neighbours cannot be told apart as lines."""
    usual = style.palette(factor)
    if all(colour in style.COLOURS for colour in usual.values()):
        return usual
    return dict(zip(drawn.unique(), style.COLOURS, strict=False))
