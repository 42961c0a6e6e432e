"""Figures and tables of any model's evaluation: confusion matrix, ROC, precision and recall, and residuals.

Each function takes the content of inspection.json, as `evaluation.evaluate` returns it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from experiments.objectives.supervised.evaluation import confusion_of
from experiments.objectives.supervised.metric_definitions import SHARES, TITLES
from experiments.reporting.plots import style
from experiments.reporting.plots.report_figures import Drawing
from experiments.reporting.ranking_table import Table

MOST_CLASSES = 30  # shown in a table or a confusion matrix
MOST_COLUMNS = 20
MOST_ANNOTATED = 14  # a confusion matrix of more classes has no room for its counts


def drawings(evaluation: dict[str, Any], section: str, whose: str) -> Iterator[Drawing]:
    """The figures that suit the task. `section` is their heading, and `whose` is a sentence that names the model."""
    if columns := evaluation.get("columns"):
        caption = f"The score lost when a column is shuffled among {columns['n']:,} held-out rows, with its interval."
        if len(columns["losses"]) > MOST_COLUMNS:
            caption += f" These are the first {MOST_COLUMNS} of {len(columns['losses'])} columns."
        yield "columns", section, f"{caption} A grey one may not matter at all.", column_losses(columns)
    rows = f"{evaluation['split'].capitalize()} rows"
    if "points" in evaluation:
        n_shown = len(evaluation["points"]["true"])
        rows += f", {n_shown:,} of {evaluation['n']:,} at random" if n_shown < evaluation["n"] else ""
        yield "predicted", section, f"{rows}: on the line, a prediction is exact. {whose}", predicted(evaluation)
        caption = "What is left to explain. A curve or a funnel is a pattern that it has missed."
        yield "residuals", section, caption, residuals(evaluation)
        return
    if decision := evaluation.get("decision"):
        rows += f", at the threshold {decision['threshold']:g},"
    yield "confusion", section, f"{rows} by true and predicted class. {whose}", confusion(evaluation)
    if "thresholds" in evaluation:
        name = evaluation["classes"][evaluation["thresholds"]["positive"]]
        caption = f"Finding the class {name} at every threshold. The dot is its own, and the dashes are guessing."
        yield "roc", section, f"ROC curve. {caption}", roc(evaluation)
        yield "precision_recall", section, "Precision against recall, for the same class.", precision_recall(evaluation)


def class_table(evaluation: dict[str, Any]) -> Iterator[Table]:
    """Each class's precision and recall. If there are too many classes, it shows those with the lowest recall."""
    if "confusion" not in evaluation:
        return
    counts = confusion_of(evaluation)
    right, present, picked = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    recall = np.where(present, right / present.clip(1), 1)
    shown = np.sort(np.argsort(recall, kind="stable")[:MOST_CLASSES])
    rows = [
        [
            evaluation["classes"][index],
            f"{present[index]:,}",
            _share(right[index], picked[index]),
            _share(right[index], present[index]),
        ]
        for index in shown
    ]
    which = "Each class" if len(shown) == len(counts) else f"The {len(shown)} classes that it finds least"
    caption = (
        f"{which}, on the {evaluation['split']} rows. Precision is how often that answer is right, "
        "and recall how many of the class are found."
    )
    yield Table(caption, ["class", "rows", "precision", "recall"], rows)


def column_losses(columns: dict[str, Any]) -> Figure:
    """Permutation importance, as `column_importance` gives it."""
    losses, is_share = columns["losses"][:MOST_COLUMNS], columns["measure"] in SHARES
    unit = 100 if is_share else 1
    figure, (axes,) = style.figure(style.NARROW, max(2.4, 1 + 0.27 * len(losses)))
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    for row, (_, loss, low, high) in enumerate(losses):
        colour = style.COLOURS[0] if low > 0 else style.GREY
        axes.plot([unit * low, unit * high], [row, row], color=colour, linewidth=2)
        axes.plot(unit * loss, row, "o", color=colour)
    axes.set_yticks(range(len(losses)), [style.shorten(name, 22) for name, *_ in losses])
    label = f"{TITLES[columns['measure']]} lost when shuffled{', points' if is_share else ''}"
    axes.set(xlabel=label, ylim=(len(losses) - 0.5, -0.5))
    style.set_title(figure, "Which columns the winner relies on")
    axes.yaxis.grid(False)
    return figure


def confusion(evaluation: dict[str, Any]) -> Figure:
    """The confusion matrix. If there are too many classes, it shows those that are confused most."""
    counts = confusion_of(evaluation)
    n = len(counts)
    wrong = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-wrong, kind="stable")[:MOST_CLASSES])
    counts = counts[np.ix_(shown, shown)]
    names = [style.shorten(evaluation["classes"][index], 16) for index in shown]
    if n > MOST_ANNOTATED:
        figure, (axes,) = style.figure(6.4, 5.4)
    else:
        figure, (axes,) = style.figure(style.NARROW, 4.2 if n > 4 else 3.4)
    shade = PowerNorm(0.4, 0, counts.max())  # so that rare confusions show beside the diagonal
    axes.imshow(counts, cmap="Blues", norm=shade)
    if n <= MOST_ANNOTATED:
        for (row, column), count in np.ndenumerate(counts):
            if count:
                colour = "white" if shade(count) > 0.6 else style.INK
                axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=min(12, 90 / n))
    n_characters = len(names) * (max(map(len, names)) + 1)
    axes.set_xticks(range(len(names)), names, rotation=90 if n_characters > 40 else 0)
    axes.set_yticks(range(len(names)), names)
    which = f" (the {len(shown)} most confused)" if n > len(shown) else ""
    axes.set(xlabel="predicted", ylabel=f"true class{which}")
    axes.grid(False)
    return figure


def roc(evaluation: dict[str, Any]) -> Figure:
    curve = evaluation["thresholds"]
    hits, false_alarms = (np.array([0, *curve[name]]) for name in ("hits", "false_alarms"))
    own_hits, own_false_alarms = _at_own_threshold(evaluation)
    figure, (axes,) = style.figure(style.NARROW, 3.6)
    axes.plot([0, 1], [0, 1], "--", color=style.GREY)
    axes.plot(false_alarms / false_alarms[-1], hits / hits[-1], color=style.COLOURS[0])
    axes.plot(own_false_alarms / false_alarms[-1], own_hits / hits[-1], "o", color=style.INK)
    axes.set(xlabel="false positive rate", ylabel="recall", title=f"AUC {curve['auc']:.1%}")
    style.as_percent(axes.xaxis)
    style.as_percent(axes.yaxis)
    return figure


def precision_recall(evaluation: dict[str, Any]) -> Figure:
    curve = evaluation["thresholds"]
    hits, false_alarms = np.array(curve["hits"]), np.array(curve["false_alarms"])
    precision = hits / (hits + false_alarms)
    own_hits, own_false_alarms = _at_own_threshold(evaluation)
    figure, (axes,) = style.figure(style.NARROW, 3.6)
    axes.axhline(precision[-1], linestyle="--", color=style.GREY)
    axes.step([0, *hits / hits[-1]], [precision[0], *precision], where="pre", color=style.COLOURS[0])
    if picked := own_hits + own_false_alarms:
        axes.plot(own_hits / hits[-1], own_hits / picked, "o", color=style.INK)
    title = f"average precision {curve['average_precision']:.1%}"
    axes.set(xlabel="recall", ylabel="precision", ylim=(-0.03, 1.03), title=title)
    style.as_percent(axes.xaxis)
    style.as_percent(axes.yaxis)
    return figure


def predicted(evaluation: dict[str, Any]) -> Figure:
    """A regression's predictions against the true values."""
    true, predictions = evaluation["points"]["true"], evaluation["points"]["predicted"]
    target = style.shorten(evaluation["target"])
    figure, (axes,) = style.figure(style.NARROW, 3.9)
    ends = [min(true), max(true)]
    axes.plot(ends, ends, "--", color=style.GREY)
    axes.scatter(true, predictions, **_scatter_style(len(true)))
    axes.set(xlabel=f"true {target}", ylabel=f"predicted {target}")
    axes.locator_params(nbins=5)
    return figure


def residuals(evaluation: dict[str, Any]) -> Figure:
    true, predictions = (np.array(evaluation["points"][name]) for name in ("true", "predicted"))
    figure, (axes,) = style.figure(style.NARROW, 3.9)
    axes.axhline(0, linestyle="--", color=style.GREY)
    axes.scatter(predictions, true - predictions, **_scatter_style(len(true)))
    axes.set(xlabel=f"predicted {style.shorten(evaluation['target'])}", ylabel="true − predicted")
    axes.locator_params(nbins=5)
    return figure


def _at_own_threshold(evaluation: dict[str, Any]) -> tuple[int, int]:
    """The numbers of true and false positives among the model's own predictions."""
    counts, positive = confusion_of(evaluation), evaluation["thresholds"]["positive"]
    return counts[positive, positive], counts[1 - positive, positive]


def _scatter_style(n: int) -> dict[str, Any]:
    return {"s": 16 if n < 400 else 7, "alpha": 0.7 if n < 400 else 0.4, "color": style.COLOURS[0], "linewidths": 0}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"
