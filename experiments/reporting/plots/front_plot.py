"""The Pareto front: the ranking metric against each other metric."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.core.metric import Metric
from experiments.findings.report import Report
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.plots import style
from mlpcore.arrays import Array

MAX_PANELS = 3
LABEL_ROOM = (30, 13)  # points across and up. A label that would come closer to another is left out


def front_figure(report: Report) -> tuple[str, Figure]:
    """The caption, and a panel for each metric or required score beside the one that ranks."""
    runs = report.runs
    others = runs.weighed_metrics[:MAX_PANELS]
    figure, panels = style.figure(2.4 + 4 * len(others), 4.4, columns=len(others))
    for axes, other in zip(panels, others, strict=True):
        _draw(axes, report, other)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    marked = "the Pareto front" if runs.other_metrics else "the winner"
    return f"Each dot is a configuration's means. On {marked}, lines are 95% intervals and numbers are ranks.", figure


def _draw(axes: Axes, report: Report, other: Metric) -> None:
    runs, metric = report.runs, report.runs.metric
    summary = report.summary.set_axis(range(1, len(report.summary) + 1))
    is_marked = runs.on_front[runs.ranking] if runs.other_metrics else (summary.index == 1) & ~runs.shortfalls.all()
    x, y = f"{other.name}_mean", f"{metric.name}_mean"
    if report.searched:
        tried = report.surveyed
        means = tried.measured_means(other.name), tried.sign * tried.means
        axes.scatter(*means, 12, "none", edgecolors=style.GREY, linewidths=0.6, label="explored")
    if len(rest := summary[~is_marked]):
        axes.scatter(rest[x], rest[y], 20, style.GREY, label="other finalists" if report.searched else "others")
    marked, colour = summary[is_marked].sort_values(x), style.COLOURS[0]
    label = "Pareto front" if runs.other_metrics else "winner"
    axes.errorbar(marked[x], marked[y], _reach(marked, metric), _reach(marked, other), "o", color=colour, label=label)
    if len(runs.other_metrics) == 1 and other in runs.other_metrics:  # with more, a panel shows only a projection
        axes.step(marked[x], marked[y], where="post" if other.minimize else "pre", color=colour, alpha=0.4)
    for score, *ends in runs.requirements:
        if score in (other.name, metric.name):
            for end in filter(np.isfinite, ends):
                line = axes.axvline if score == other.name else axes.axhline
                line(end, color=style.COLOURS[5], linestyle="--", linewidth=1, label="require")
    axes.set(xlabel=style.shorten(other.title, 40), ylabel=style.shorten(metric.title, 40))
    if (limit := axis_limit(report.surveyed)) is not None:
        best = runs.sign * max(runs.means.max(), report.surveyed.means.max())
        axes.set_ylim(*sorted((limit, best + 0.08 * (best - limit))))
    if 0 < 30 * summary[x].min() < summary[x].max():
        axes.set_xscale("log")
        style.as_plain_log(axes.xaxis)
    for axis, shown in ((axes.xaxis, other), (axes.yaxis, metric)):
        if shown.percent:
            style.as_percent(axis)
    _label(axes, marked[[x, y]].sort_index())


def _label(axes: Axes, points: pd.DataFrame) -> None:
    """Write each point's rank beside it, best first."""
    axes.margins(0.09)
    axes.autoscale_view()
    taken = np.empty((0, 2))
    for rank, point in zip(points.index, points.to_numpy(), strict=True):
        place = axes.transData.transform(point) * 72 / style.DPI
        if not (np.abs(taken - place) < LABEL_ROOM).all(axis=1).any():
            axes.annotate(f"#{rank}", tuple(point), (-4, 4), textcoords="offset points", ha="right", color=style.INK)
            taken = np.vstack([taken, place])


def _reach(rows: pd.DataFrame, metric: Metric) -> Array:
    """(2, rows) how far each interval reaches below and above its mean."""
    mean, low, high = (rows[f"{metric.name}_{part}"] for part in ("mean", "low", "high"))
    return np.asarray(np.nan_to_num([mean - low, high - mean]).clip(0))
