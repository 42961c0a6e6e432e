"""Figures of the score against the keys."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import VarianceShares
from experiments.reporting.plots import style
from mlpcore.arrays import Array

MOST_TICKS = 30
MOST_CELLS = 40  # along a side of the heat map


def colour_key(runs: Runs, by_importance: list[str]) -> str | None:
    """The one key that colours every figure: a few words if there are any, else a few numbers."""
    few = [factor for factor in by_importance if runs.table[factor].nunique() <= len(style.COLOURS)]
    words = [factor for factor in few if numeric_values(runs.table[factor]) is None]
    return next(iter(words or few or by_importance), None)


def by_key(runs: Runs, factor: str | None, hue: str | None) -> Figure:
    sheet, (axes,) = style.figure()
    draw_by_key(axes, runs, factor, hue)
    return sheet


def draw_by_key(axes: Axes, runs: Runs, factor: str | None, hue: str | None) -> None:
    """A dot for each run, and a mark for each value's best configuration."""
    table = runs.table
    values = table[factor] if factor else pd.Series("", table.index, "category")
    place, log = _positions(values)
    colours = style.palette(table[hue]) if hue else {"": style.COLOURS[0]}
    shades = table[hue] if hue else values
    dodged = hue != factor and len(colours) <= len(style.COLOURS)
    distinct = np.unique(place)
    room = 0 if factor in runs.sampled else min(np.diff(distinct), default=1) * (0.7 if len(distinct) > 2 else 0.4)
    room = min(room, np.ptp(place) / (3 if numeric_values(values) is None else 5)) if len(distinct) > 1 else room
    lanes = len(colours) if dodged else 1
    centres = place + room * ((shades.cat.codes.to_numpy() + 0.5) / lanes - 0.5 if dodged else 0)
    cluster = pd.Series(runs.ids).groupby(centres)
    turn = ((cluster.rank(method="first") - 0.5) / cluster.transform("size") - 0.5).to_numpy()
    x, marks = (10**at if log else at for at in (centres + 0.8 * room / lanes * turn, centres))
    paints = np.array([to_rgb(colour) for colour in colours.values()])[shades.cat.codes]
    crowd = len(table) > 400
    sns.scatterplot(
        x=x, y=table[runs.metric.name].to_numpy(), color=paints,
        s=8 if crowd else 22, alpha=0.35 if crowd else 0.65, linewidth=0, ax=axes,
    )  # fmt: skip
    if factor not in runs.sampled:
        best = pd.DataFrame({"x": marks, "mean": runs.means[runs.ids], "lane": shades.to_numpy() if dodged else ""})
        for lane, means in best.groupby(["lane", "x"], observed=True)["mean"].max().groupby(level=0, observed=True):
            xs, ys = means.index.get_level_values("x"), runs.sign * means.to_numpy()
            if numeric_values(values) is not None:
                axes.plot(xs, ys, color=colours[lane] if dodged else style.GREY, linewidth=1.3, zorder=0.9)
            axes.plot(
                xs, ys, "_", color=style.INK, markersize=min(14, 140 / len(distinct) / lanes + 3), markeredgewidth=1.5
            )
    _label_x(axes, values, place, log, factor in runs.sampled)
    axes.set(xlabel=style.short(factor or "every seed", 60), ylabel=style.short(runs.metric.title, 45))
    if len(distinct) == 1:
        axes.set_xlim(place[0] - 0.6, place[0] + 0.6)
    if runs.metric.percent:
        style.as_percent(axes.yaxis)
    if hue and hue != factor:
        shown = list(colours)[:: -(-len(colours) // 10)]
        handles = [Line2D([], [], marker="o", linestyle="", color=colours[value]) for value in shown]
        labels = [f" {style.short(value, 18)}" for value in shown]  # a leading underscore would hide one
        axes.legend(
            handles, labels, title=style.short(hue, 18), loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0
        )


def _positions(values: pd.Series) -> tuple[Array, bool]:
    """Where each row goes along the axis, and whether that is a logarithm."""
    numbers = numeric_values(values)
    if numbers is not None and values.nunique() > 1:
        rate = values.name == "lr" or "rate" in str(values.name)
        if numbers.min() > 0 and (rate or numbers.max() >= 8 * numbers.min()):
            return np.log10(numbers), True
        if np.diff(np.unique(numbers)).min() > np.ptp(numbers) / 50 or values.nunique() > MOST_TICKS // 2:
            return numbers, False
    return values.cat.codes.to_numpy(float), False


def _label_x(axes: Axes, values: pd.Series, place: Array, log: bool, sampled: bool) -> None:
    if log:
        axes.set_xscale("log")
        style.as_plain_log(axes.xaxis)
    spots, first = np.unique(place, return_index=True)
    if numeric_values(values) is not None and len(spots) > 1 and (sampled or np.diff(spots).min() < np.ptp(spots) / 14):
        return
    step = -(-len(spots) // MOST_TICKS)
    labels = [style.short(label, 22) for label in values.iloc[first[::step]]]
    slanted = len(labels) * (max(map(len, labels)) + 1) > 56
    axes.set_xticks(
        10 ** spots[::step] if log else spots[::step],
        labels,
        rotation=45 * slanted,
        ha="right" if slanted else "center",
    )
    axes.xaxis.set_minor_locator(NullLocator())
    if numeric_values(values) is None:
        axes.set_xlim(spots[0] - 0.5, spots[-1] + 0.5)
        axes.xaxis.grid(False)


def heat_map(runs: Runs, first: str, second: str, edge: float | None = None) -> Figure:
    """The best mean at each pair of values. The colours end at `edge`."""
    rows, columns = sorted((first, second), key=lambda factor: runs.table[factor].nunique())
    best = pd.Series(runs.means).groupby([runs.configurations[rows], runs.configurations[columns]], observed=True).max()
    grid = runs.sign * best.unstack().sort_index(axis=1)
    grid = grid.iloc[:: -(-grid.shape[0] // MOST_CELLS), :: -(-grid.shape[1] // MOST_CELLS)]
    sheet, (axes,) = style.figure(height=min(6.4, max(3.2, 1.5 + 0.4 * len(grid))))
    sns.heatmap(
        grid.to_numpy(),
        annot=grid.map(lambda value: runs.metric.format(value).rstrip("%")).to_numpy()
        if max(grid.shape) <= 10
        else False,
        fmt="",
        cmap="viridis_r" if runs.metric.minimize else "viridis",
        **{"vmax" if runs.metric.minimize else "vmin": edge},
        linewidths=0.5,
        xticklabels=False,
        yticklabels=False,
        cbar_kws={"label": style.short(runs.metric.title, 36)},
        ax=axes,
    )
    names = [style.short(value, 20).replace(" to ", " to\n") for value in grid.columns]
    widest = max(len(line) for name in names for line in name.split("\n"))
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90 * (len(names) * (widest + 1) > 48))
    axes.set_yticks(np.arange(len(grid)) + 0.5, [style.short(value, 20) for value in grid.index])
    axes.set(xlabel=style.short(columns, 50), ylabel=style.short(rows))
    axes.grid(False)
    if runs.metric.percent:
        style.as_percent(sheet.axes[-1].yaxis)
    return sheet


def importance_bars(split: VarianceShares) -> Figure:
    shares = split.shares.set_index("term")["share"]
    terms = shares.drop("noise")
    shown = {
        **terms.head(9),
        **({"all other terms": terms.iloc[9:].sum()} if len(terms) > 9 else {}),
        "noise": shares["noise"],
    }
    sheet, (axes,) = style.figure(height=max(2.2, 0.9 + 0.32 * len(shown)))
    colours = [style.INK if term in terms else style.GREY for term in shown]
    bars = axes.barh(range(len(shown)), list(shown.values()), 0.65, color=colours)
    axes.bar_label(bars, [f"{share:.1%}" for share in shown.values()], padding=4)
    axes.set_yticks(range(len(shown)), [style.short(term, 32) for term in shown])
    axes.set(xlabel="share of the variance", xlim=(0, 1.15 * max(shown.values())), ylim=(len(shown) - 0.4, -0.6))
    axes.yaxis.grid(False)
    style.as_percent(axes.xaxis)
    return sheet


def search_progress(explored: Runs) -> Figure:
    steps = explored.table.groupby("step").agg(score=(explored.metric.name, "mean"), stage=("stage", "first"))
    sheet, (axes,) = style.figure()
    for stage, label, marker in (("explore", "tried", "o"), ("stopped", "stopped early", "x")):
        if len(chosen := steps[steps["stage"] == stage]):
            axes.scatter(chosen.index, chosen["score"], 20, style.GREY, marker=marker, label=label)
    axes.step(
        steps.index,
        explored.sign * (explored.sign * steps["score"]).cummax(),
        where="post",
        color=style.INK,
        label="best so far",
    )
    axes.set(xlabel="configurations tried", ylabel=explored.metric.title)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    if explored.metric.percent:
        style.as_percent(axes.yaxis)
    return sheet
