"""The heat map of the score against two keys."""

import math

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from experiments.analysis.runs import Runs
from experiments.reporting.plots import style

MAX_CELLS = 40  # along one side
MAX_ANNOTATED = 10  # with more cells along a side, their scores are not written in them


def heat_map(runs: Runs, first: str, second: str, limit: float | None = None) -> Figure:
    """Draw the best mean at each pair of the two keys' values. Scores worse than `limit` share one colour."""
    ranged = runs.in_ranges() if runs.sampled else runs
    rows, columns = sorted((first, second), key=lambda factor: ranged.table[factor].nunique())
    levels = ranged.table if runs.sampled else runs.configurations  # either has a row for each configuration
    cells = [levels[rows], levels[columns]]
    best = pd.Series(runs.means).groupby(cells, observed=True).idxmax()
    grid, filled_in = (
        pd.Series(values[best], best.index).unstack().sort_index(axis=1)
        for values in (runs.sign * runs.means, runs.n_diverged)
    )
    row_step, column_step = (math.ceil(size / MAX_CELLS) for size in grid.shape)
    grid, filled_in = grid.iloc[::row_step, ::column_step], filled_in.iloc[::row_step, ::column_step] > 0
    has_room = max(grid.shape) <= MAX_ANNOTATED
    scores = grid.map(lambda value: runs.metric.format(value).rstrip("%") if has_room else "")
    annotations = scores.mask(filled_in, scores + "†").to_numpy()
    title = f"{style.metric_title(runs.metric)} by {style.shorten(rows)} and {style.shorten(columns)}"
    figure, (axes,) = style.figure(height=min(6.4, max(3.2, 1.5 + 0.4 * len(grid))), title=title)
    sns.heatmap(
        grid.to_numpy(),
        annot=annotations if annotations.any() else False,
        fmt="",
        cmap="viridis_r" if runs.metric.minimize else "viridis",
        **{"vmax" if runs.metric.minimize else "vmin": limit},
        linewidths=0.5,
        xticklabels=False,
        yticklabels=False,
        cbar_kws={"label": style.shorten(runs.metric.title, 36)},
        ax=axes,
    )
    names = [style.shorten(value, 20).replace(" to ", " to\n") for value in grid.columns]
    widest = max(len(line) for name in names for line in name.split("\n"))
    upright = len(names) * (widest + 1) > 48  # more characters than fit side by side
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90 if upright else 0)
    axes.set_yticks(np.arange(len(grid)) + 0.5, [style.shorten(value, 20) for value in grid.index])
    axes.set(xlabel=style.shorten(columns, 50), ylabel=style.shorten(rows))
    if filled_in.any(axis=None):
        figure.supxlabel(style.FILLED_IN, fontsize=9)
    axes.grid(False)
    if runs.metric.percent:
        style.as_percent(figure.axes[-1].yaxis)
    return figure
