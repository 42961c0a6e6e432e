"""Strip plots of the score against one key, with a dot for each run."""

import math
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from experiments.analysis.factor_levels import LAYER_WIDTHS, numeric_values
from experiments.analysis.runs import Runs
from experiments.reporting.plots import style
from mlpcore.arrays import Array

MAX_TICKS = 30
MAX_LEGEND_ENTRIES = 10
CROWDED = 400  # runs. With more, the dots are smaller and fainter


def colour_key(runs: Runs, by_importance: list[str]) -> str | None:
    """The key that colours every figure: the activation, or else the most important one that has few values.

    Words come before sizes, which an axis shows well enough.
    """
    few = [factor for factor in by_importance if runs.table[factor].nunique() <= len(style.COLOURS)]
    words = [factor for factor in few if numeric_values(runs.table[factor]) is None]
    words = [factor for factor in words if not all(map(LAYER_WIDTHS.fullmatch, runs.table[factor].cat.categories))]
    activations = [factor for factor in words if factor in ("act", "activation")]
    return next(iter(activations or words or few or by_importance), None)


def by_key(runs: Runs, factor: str | None, hue: str | None) -> Figure:
    """A figure that holds one `draw_by_key` plot."""
    title = f"{style.metric_title(runs.metric)} by {style.shorten(factor or 'seed')}"
    figure, (axes,) = style.figure(title=title)
    draw_by_key(axes, runs, factor, hue)
    return figure


def draw_by_key(axes: Axes, runs: Runs, factor: str | None, hue: str | None) -> None:
    """Draw a dot for each run, and a bar at the mean of each value's best configuration.

    Args:
        axes: where to draw.
        runs: what to draw.
        factor: the key along the horizontal axis. With None, all the runs form one strip.
        hue: the key that colours the dots. If it has few values, each gets its own lane within a strip.
    """
    table = runs.table
    values = table[factor] if factor else pd.Series("", table.index, "category")
    is_numeric = numeric_values(values) is not None
    is_sampled = factor in runs.sampled
    place, log = _positions(values, is_sampled)
    n_strips = len(np.unique(place))
    colours = style.palette(table[hue]) if hue else {"": style.COLOURS[0]}
    hues = table[hue] if hue else values

    # Each strip is divided into lanes, and a lane's dots are spread evenly across it.
    dodged = hue != factor and len(colours) <= len(style.COLOURS)
    n_lanes = len(colours) if dodged else 1
    width = 0 if is_sampled else _strip_width(place, is_numeric)
    lane_offsets = (hues.cat.codes.to_numpy() + 0.5) / n_lanes - 0.5 if dodged else 0
    centres = place + width * lane_offsets
    by_lane = pd.Series(runs.ids).groupby(centres, observed=True)
    jitter = ((by_lane.rank(method="first") - 0.5) / by_lane.transform("size") - 0.5).to_numpy()
    dots_x = centres + 0.8 * width / n_lanes * jitter
    if log:
        dots_x, centres = 10**dots_x, 10**centres

    dot_colours = np.array([to_rgb(colour) for colour in colours.values()])[hues.cat.codes]
    crowded = len(table) > CROWDED
    scores, measured = table[runs.metric.name].to_numpy(), ~runs.diverged
    if measured.any():
        sns.scatterplot(
            x=dots_x[measured], y=scores[measured], color=dot_colours[measured],
            s=8 if crowded else 22, alpha=0.35 if crowded else 0.65, linewidth=0, ax=axes,
        )  # fmt: skip
    if not measured.all():
        axes.scatter(dots_x[~measured], scores[~measured], 30, dot_colours[~measured], marker="x", linewidths=1)
    if not is_sampled:
        means = pd.DataFrame({"x": centres, "mean": runs.means[runs.ids], "lane": hues.to_numpy() if dodged else ""})
        best_means = means.groupby(["lane", "x"], observed=True)["mean"].max()
        bar_size = min(14, 140 / n_strips / n_lanes + 3)
        for lane, best in best_means.groupby(level=0, observed=True):
            xs, ys = best.index.get_level_values("x"), runs.sign * best.to_numpy()
            if is_numeric:
                axes.plot(xs, ys, color=colours[lane] if dodged else style.GREY, linewidth=1.3, zorder=0.9)
            axes.plot(xs, ys, "_", color=style.INK, markersize=bar_size, markeredgewidth=1.5)

    _label_x(axes, values, place, log, is_sampled)
    note = "" if measured.all() else "\n× marks a run that diverged. Its score is filled in."
    axes.set(xlabel=style.shorten(factor or "every seed", 60) + note, ylabel=style.shorten(runs.metric.title, 45))
    if n_strips == 1:
        axes.set_xlim(place[0] - 0.6, place[0] + 0.6)
    if runs.metric.percent:
        style.as_percent(axes.yaxis)
    if hue and hue != factor:
        _add_legend(axes, hue, colours)


def _strip_width(place: Array, is_numeric: bool) -> float:
    """The width of one value's strip: a share of the narrowest gap between values, and a small part of the axis."""
    distinct = np.unique(place)
    width = min(np.diff(distinct), default=1) * (0.7 if len(distinct) > 2 else 0.4)
    if len(distinct) > 1:
        width = min(width, np.ptp(place) / (5 if is_numeric else 3))
    return float(width)


def _add_legend(axes: Axes, hue: str, colours: dict[str, Any]) -> None:
    shown = list(colours)[:: math.ceil(len(colours) / MAX_LEGEND_ENTRIES)]
    handles = [Line2D([], [], marker="o", linestyle="", color=colours[value]) for value in shown]
    labels = [f" {style.shorten(value, 18)}" for value in shown]  # matplotlib hides a label that starts with "_"
    axes.legend(handles, labels, title=style.shorten(hue, 18), loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)


def _positions(values: pd.Series, is_sampled: bool) -> tuple[Array, bool]:
    """(runs,) each run's position along the axis, and whether the positions are base-10 logarithms."""
    numbers = numeric_values(values)
    if numbers is not None and values.nunique() > 1:
        rate = values.name == "lr" or "rate" in str(values.name)
        if numbers.min() > 0 and (rate or numbers.max() >= 8 * numbers.min()):
            return np.log10(numbers), True
        are_apart = np.diff(np.unique(numbers)).min() > np.ptp(numbers) / 50
        if is_sampled or are_apart or values.nunique() > MAX_TICKS // 2:
            return numbers, False
    return values.cat.codes.to_numpy(float), False


def _label_x(axes: Axes, values: pd.Series, place: Array, log: bool, sampled: bool) -> None:
    if log:
        axes.set_xscale("log")
        style.as_plain_log(axes.xaxis)
    spots, first = np.unique(place, return_index=True)
    if numeric_values(values) is not None and len(spots) > 1 and (sampled or np.diff(spots).min() < np.ptp(spots) / 14):
        return  # a tick at each value would be too crowded, so matplotlib's own ticks stay
    step = math.ceil(len(spots) / MAX_TICKS)
    labels = [style.shorten(label, 22) for label in values.iloc[first[::step]]]
    slanted = len(labels) * (max(map(len, labels)) + 1) > 56  # more characters than fit side by side
    axes.set_xticks(
        10 ** spots[::step] if log else spots[::step],
        labels,
        rotation=45 if slanted else 0,
        ha="right" if slanted else "center",
    )
    axes.xaxis.set_minor_locator(NullLocator())
    if numeric_values(values) is None:
        axes.set_xlim(spots[0] - 0.5, spots[-1] + 0.5)
        axes.xaxis.grid(False)
