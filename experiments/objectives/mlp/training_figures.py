"""Figures of how the networks trained: gradients by layer, dead and saturated units, and the score by training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from experiments.analysis.runs import Runs, names_of
from experiments.findings.report import Report
from experiments.objectives.mlp import layer_table
from experiments.reporting.plots import style
from experiments.reporting.plots.learning_curves import MAX_CURVES, THICK, add_legend, line_styles
from experiments.reporting.plots.report_figures import Drawing
from experiments.reporting.plots.strip_plot import colour_key

SECTION = "How the networks trained"


def training_figures(report: Report) -> Iterator[Drawing]:
    """Those that the sweep has the measurements for. A shallow network without `monitor` has none."""
    assert report.sweep
    runs = report.runs
    if "train_rows" in runs.varied and not runs.finalists and not runs.all_diverged.all():
        caption = "The mean over seeds, for the best eight settings at most. A gap from thin to thick is overfitting."
        yield "learning_curve", SECTION, caption, learning_curve(runs, _all_training_rows(report))
    if layer_table.FILE not in report.sweep.files:
        return
    layers = layer_table.read_layers(runs, report.sweep.files[layer_table.FILE])
    hue = colour_key(runs, [term for term in report.importance.shares["term"] if term in runs.varied])
    drawn, which = _chosen(runs, layers, hue)
    caption = "The gradient flows from right to left. Each line is the median over seeds, and a gradient of 0 is a gap."
    yield "gradients", SECTION, caption + which, gradients(runs, drawn, hue)
    asked = set(runs.ids[runs.table["monitor"] == "true"])
    if monitored := {index: lines for index, lines in layers.items() if index in asked}:
        drawn, which = _chosen(runs, monitored, hue)
        caption = "The mean over seeds. A ReLU that never fires is dead. A sigmoid or tanh on a flat part is saturated."
        yield "units", SECTION, caption + which, units(runs, drawn, hue)


def gradients(runs: Runs, layers: dict[int, pd.DataFrame], hue: str | None) -> Figure:
    """The size of the gradient at each layer, before and after training. `layers` is from `read_layers`."""
    figure, (before, after) = style.figure(9.6, 3.8, columns=2, title="Gradient size by layer")
    after.sharey(before)
    for index, look in line_styles(runs, list(layers), hue).items():
        lines = layers[index]
        finished = runs.table["seed"][(runs.ids == index) & ~runs.diverged]
        is_last = (lines["examples"] == lines.groupby("seed", observed=True)["examples"].transform("max")) & lines[
            "seed"
        ].isin(finished)
        for axes, moment in ((before, lines["examples"] == 0), (after, is_last)):
            sizes = lines[moment].groupby("layer", observed=True)["gradient"].median()
            axes.plot(lines["layer"].max() - sizes.index, sizes.where(sizes > 0), marker="o", markersize=3.5, **look)
    deepest = max(lines["layer"].max() for lines in layers.values()) - 1
    for axes, title in ((before, "before training"), (after, "after training")):
        axes.set(title=title, xlabel="layers below the output layer", xlim=(deepest + 0.3, -0.3))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if not any(np.isfinite(line.get_ydata()).any() for line in axes.lines):
            axes.text(0.5, 0.5, "each run diverged, or has no gradient", ha="center", transform=axes.transAxes)
    if any((lines["gradient"] > 0).any() for lines in layers.values()):
        before.set_yscale("log")
        style.as_plain_log(before.yaxis)
    before.set_ylabel("gradient at the layer's sums")
    add_legend(figure, *(before.get_legend_handles_labels() if runs.varied else ([], [])))
    return figure


def units(runs: Runs, layers: dict[int, pd.DataFrame], hue: str | None) -> Figure:
    """The shares of dead and of saturated units during training, each in the layer where it is highest."""
    figure, panels = style.figure(9.6, 3.8, columns=2, title="Dead and saturated units during training")
    for axes, column in zip(panels, ("dead", "saturated"), strict=True):
        for index, look in line_styles(runs, list(layers), hue).items():
            shares = (
                layers[index]
                .groupby(["examples", "seed"], observed=True)[column]
                .max()
                .groupby("examples", observed=True)
                .mean()
            )
            axes.plot(shares.index, shares, marker="o" if len(shares) == 1 else "", **look)
        axes.set(title=column, xlabel="examples seen", ylabel="share in the worst layer", ylim=(-0.03, 1.03))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        style.as_percent(axes.yaxis)
    add_legend(figure, *(panels[0].get_legend_handles_labels() if runs.varied else ([], [])))
    return figure


def learning_curve(runs: Runs, all_rows: int) -> Figure:
    """The training and held-out scores against `train_rows`, for the best few settings of the other keys."""
    metric, others = runs.metric, [key for key in runs.varied if key != "train_rows"]
    split, _, measure = metric.name.partition("_")
    table = runs.table.assign(
        rows=pd.to_numeric(runs.table["train_rows"].astype(str), errors="coerce").fillna(all_rows),
        line=names_of(runs.table[others]),
    )
    ranked = dict.fromkeys(names_of(runs.configurations.loc[runs.ranking, others]))
    figure, (axes,) = style.figure(title="Learning curve: the score by the number of training rows")
    for name, colour in zip(ranked, style.COLOURS, strict=False):
        means = (
            table[~runs.diverged & (table["line"] == name)]
            .groupby("rows", observed=True)[[metric.name, f"train_{measure}"]]
            .mean()
        )
        axes.plot(means[metric.name], "o-", color=colour, label=f" {style.shorten(name, 60)}", **THICK)
        axes.plot(means[f"train_{measure}"], ".-", color=colour, **style.TRAINING_LINE)
    axes.set(xscale="log", xlabel="training rows", ylabel=metric.title.partition(" ")[2])
    style.as_plain_log(axes.xaxis)
    if metric.percent:
        style.as_percent(axes.yaxis)
    add_legend(figure, *(axes.get_legend_handles_labels() if others else ([], [])), held_out=split)
    return figure


def _all_training_rows(report: Report) -> int:
    """What train_rows=null stands for."""
    assert report.sweep
    facts = report.sweep.config["data"]
    return int(facts["n_rows"] - facts["n_test"] - facts["n_val"])


def _chosen(runs: Runs, layers: dict[int, pd.DataFrame], hue: str | None) -> tuple[dict[int, pd.DataFrame], str]:
    """The configurations to draw, and a sentence for the caption if some are left out.

    A fault shows beside its absence, so each colour gets its worst and its best in turn.
    """
    ranked = runs.configurations.loc[[index for index in runs.ranking if index in layers]]
    if len(ranked) <= MAX_CURVES:
        return {index: layers[index] for index in ranked.index}, ""
    colours = ranked.groupby(hue, observed=True)
    turns = np.minimum(colours.cumcount() + 0.5, colours.cumcount(ascending=False))
    kept = set(turns.nsmallest(MAX_CURVES).index)
    which = f" {MAX_CURVES} of {len(ranked):,} configurations are drawn: the best and the worst, for each {hue}."
    return {index: layers[index] for index in ranked.index if index in kept}, which
