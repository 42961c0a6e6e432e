"""The figures of methods, problems and ablations: aggregates, performance profiles, and effects with intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.analysis.ablations import Ablations
from experiments.analysis.methods import Methods
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.shared_setting import SharedSetting
from experiments.core.metric import Metric
from experiments.reporting.plots import style
from experiments.stats.aggregates import percentile_interval

MAX_ROWS = 40
MAX_PANELS = 4  # problems, in the figure of ablations
THRESHOLDS = np.linspace(0, 1, 201)
VERDICT_COLOURS = {"better": "#00805e", "worse": "#d55e00", "equivalent": style.COLOURS[0]}


def paper_figures(analysis: PaperAnalysis) -> Iterator[tuple[str, str, Figure]]:
    """The name, the caption and the figure of each plot."""
    if isinstance(analysis, Methods) and analysis.pooled:
        yield "methods", *_aggregates(analysis)
        yield "profiles", *_profiles(analysis)
    elif isinstance(analysis, Methods) and not analysis.design.across:
        yield "methods", *_means(analysis)
    elif isinstance(analysis, Ablations) and len(analysis.comparisons):
        yield "ablations", *_effects(analysis)
    elif isinstance(analysis, SharedSetting) and analysis.tuned_keys and analysis.losses["loss"].notna().any():
        yield "problems", *_losses(analysis)


def _colours(methods: Methods, most: int) -> dict[int, Any]:
    """The colour of each of the best methods, best first, by its index."""
    assert methods.pooled
    order = methods.pooled.ranking[:most]
    return {index: style.COLOURS[place % len(style.COLOURS)] for place, index in enumerate(order)}


def _aggregates(methods: Methods) -> tuple[str, Figure]:
    colours = _colours(methods, MAX_ROWS)
    table = methods.aggregates.iloc[list(colours)]
    figure, panels = _rows_figure(table["method"], columns=2)
    titles = {"Mean": ["mean", "low", "high"], "Interquartile mean": ["iqm", "iqm_low", "iqm_high"]}
    for axes, (title, columns) in zip(panels, titles.items(), strict=True):
        _draw_intervals(axes, table[columns], list(colours.values()))
        axes.set(title=title, xlim=(0, 1))
    figure.supxlabel(_axis_label(methods.reported, "normalised "), fontsize="medium")
    caption = f"Each method over {len(methods.complete):,} problems, with 95% stratified bootstrap intervals."
    return caption + _cut(len(table), len(methods.methods)), figure


def _profiles(methods: Methods) -> tuple[str, Figure]:
    figure, (axes,) = style.figure()
    colours, metric, lines = _colours(methods, len(style.COLOURS)), methods.reported, []
    for index, colour in colours.items():
        bootstrap = methods.bootstraps[index]
        above = bootstrap.profile(THRESHOLDS)
        widening = bootstrap.widening(methods.runs.matrix.fold_overlap)
        share, low, high = percentile_interval(1 - above if metric.minimize else above, widening)
        lines += axes.plot(THRESHOLDS, share, color=colour, linewidth=1.8)
        axes.fill_between(THRESHOLDS, low, high, color=colour, alpha=0.15, linewidth=0)
    figure.legend(lines, [style.shorten(methods.methods[index]) for index in colours], loc="outside right upper")
    axes.set(xlabel=_axis_label(metric, "normalised "), ylabel="share of runs that do better", ylim=(-0.02, 1.02))
    axes.set_xlim((1, 0) if metric.minimize else (0, 1))
    style.as_percent(axes.yaxis)
    caption = "Performance profiles, with 95% bands. A higher curve is better."
    return caption + _cut(len(colours), len(methods.methods)), figure


def _means(methods: Methods) -> tuple[str, Figure]:
    metric = methods.reported
    cells = methods.cells.query("n_diverged < runs").sort_values("mean", ascending=metric.minimize).head(MAX_ROWS)
    figure, (axes,) = _rows_figure(cells["method"])
    _draw_intervals(axes, cells[["mean", "low", "high"]], [style.COLOURS[0]] * len(cells))
    axes.set_xlabel(_axis_label(metric))
    if metric.percent:
        style.as_percent(axes.xaxis)
    return f"Each method at its best setting, with a 95% interval.{_cut(len(cells), len(methods.cells))}", figure


def _effects(ablations: Ablations) -> tuple[str, Figure]:
    metric, changes = ablations.reported, ablations.changes[1 : MAX_ROWS + 1]
    problems = list(ablations.effects.groupby("problem", sort=False, observed=True))
    figure, panels = _rows_figure(pd.Series(changes), min(len(problems), MAX_PANELS))
    for axes, (name, effects) in zip(panels, problems, strict=False):
        rows = effects.set_index("change").loc[changes]
        measured = rows[["effect", "effect_low", "effect_high"]].where(rows["n_diverged"] < rows["runs"])
        colours = [VERDICT_COLOURS.get(verdict, style.GREY) for verdict in rows["verdict"]]
        _draw_intervals(axes, measured * (100 if metric.percent else 1), colours)
        axes.axvline(0, color=style.INK, linewidth=0.8)
        axes.set_title(style.shorten(name, 18))
        if len(panels) == 1:
            words = rows["verdict"].astype(object).mask(measured["effect"].isna(), "no score")
            for row, (word, colour) in enumerate(zip(words, colours, strict=True)):
                axes.text(1.02, row, word, color=colour, va="center", transform=axes.get_yaxis_transform())
    figure.supxlabel(_gap_label(metric, "effect on"), fontsize="medium")
    caption = "Each change minus the baseline, with its interval. Green is better, red worse, and blue equivalent."
    return caption + _cut(len(changes) * len(panels), (len(ablations.changes) - 1) * len(problems)), figure


def _losses(shared: SharedSetting) -> tuple[str, Figure]:
    metric, losses = shared.reported, shared.losses.head(MAX_ROWS)
    figure, (axes,) = _rows_figure(losses["problem"])
    colours = [VERDICT_COLOURS["worse"] if verdict == "better" else style.GREY for verdict in losses["verdict"]]
    _draw_intervals(axes, losses[["loss", "loss_low", "loss_high"]] * (100 if metric.percent else 1), colours)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    axes.set(xlabel=_gap_label(metric, "gap to the problem's own best in"), title=style.shorten(shared.best or "", 60))
    caption = "What the shared setting loses on each problem, with its interval. A clear gap is red."
    return caption + _cut(len(losses), len(shared.losses)), figure


def _rows_figure(labels: pd.Series, columns: int = 1) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each label."""
    figure, panels = style.figure(max(6.4, 2.2 * columns), 1.2 + 0.34 * len(labels), columns)
    for axes in panels:
        axes.set_yticks(range(len(labels)), [style.shorten(label, 32) for label in labels])
        axes.tick_params(labelleft=axes is panels[0])
        axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
        axes.yaxis.grid(False)
        axes.xaxis.set_major_locator(MaxNLocator(6 if columns < 3 else 3, steps=[1, 2, 5, 10]))
    return figure, panels


def _draw_intervals(axes: Axes, table: pd.DataFrame, colours: list[Any]) -> None:
    """A dot and a bar for each row, whose columns are an estimate and its interval's ends."""
    for row, ((estimate, low, high), colour) in enumerate(zip(table.to_numpy(float), colours, strict=True)):
        axes.plot([low, high], [row, row], color=colour, linewidth=2)
        axes.plot(estimate, row, "o", color=colour, clip_on=False)


def _axis_label(metric: Metric, prefix: str = "") -> str:
    return f"{prefix}{style.shorten(metric.title, 40)}{' (lower is better)' if metric.minimize else ''}"


def _gap_label(metric: Metric, words: str) -> str:
    return f"{words} {style.shorten(metric.title, 30)}{', points' if metric.percent else ''}"


def _cut(n_drawn: int, n: int) -> str:
    return f" {n_drawn:,} of {n:,} are drawn." if n_drawn < n else ""
