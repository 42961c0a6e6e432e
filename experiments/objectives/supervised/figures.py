"""Figures and tables of inspection.json, for any model: what it confuses, or how far off it is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from experiments.objectives.supervised.evaluation import confusion_of
from experiments.reporting.plots import style
from experiments.reporting.plots.report_figures import Drawing
from experiments.reporting.ranking_table import Table

MOST_CLASSES = 30


def drawings(seen: dict[str, Any], section: str, whose: str) -> Iterator[Drawing]:
    """`whose` is a sentence on which model it is."""
    rows = f"{seen['split'].capitalize()} rows"
    if "points" in seen:
        n_shown = len(seen["points"]["true"])
        rows += f", {n_shown:,} of {seen['n']:,} at random" if n_shown < seen["n"] else ""
        yield "predicted", section, f"{rows}: on the line, a prediction is exact. {whose}", predicted(seen)
        caption = "What is left to explain. A curve or a funnel is a pattern that it has missed."
        yield "residuals", section, caption, residuals(seen)
        return
    yield "confusion", section, f"{rows} by true and predicted class. {whose}", confusion(seen)
    if "thresholds" in seen:
        name = seen["classes"][seen["thresholds"]["positive"]]
        caption = f"Finding the class {name} at every threshold. The dot is its own, and the dashes are guessing."
        yield "roc", section, f"ROC curve. {caption}", roc(seen)
        yield "precision_recall", section, "Precision against recall, for the same class.", precision_recall(seen)


def class_table(seen: dict[str, Any]) -> Iterator[Table]:
    """Each class's precision and recall; of very many, those with the lowest recall."""
    if "confusion" not in seen:
        return
    counts = confusion_of(seen)
    right, present, picked = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    shown = np.sort(np.argsort(np.where(present, right / present.clip(1), 1), kind="stable")[:MOST_CLASSES])
    rows = [
        [seen["classes"][at], f"{present[at]:,}", _share(right[at], picked[at]), _share(right[at], present[at])]
        for at in shown
    ]
    which = "Each class" if len(shown) == len(counts) else f"The {len(shown)} classes that it finds least"
    caption = (
        f"{which}, on the {seen['split']} rows. Precision is how often that answer is right, "
        "and recall how many of the class are found."
    )
    yield Table(caption, ["class", "rows", "precision", "recall"], rows)


def confusion(seen: dict[str, Any]) -> Figure:
    counts = confusion_of(seen)
    n = len(counts)
    wrong = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-wrong, kind="stable")[:MOST_CLASSES])
    counts, names = counts[np.ix_(shown, shown)], [style.short(seen["classes"][at], 16) for at in shown]
    sheet, (axes,) = style.figure(6.4, 5.4) if n > 14 else style.figure(style.NARROW, 4.2 if n > 4 else 3.4)
    shade = PowerNorm(0.4, 0, counts.max())  # so that rare confusions show beside the diagonal
    axes.imshow(counts, cmap="Blues", norm=shade)
    for (row, column), count in np.ndenumerate(counts) if len(shown) <= 14 else ():
        if count:
            colour = "white" if shade(count) > 0.6 else style.INK
            axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=min(12, 90 / n))
    axes.set_xticks(range(len(names)), names, rotation=90 * (len(names) * (max(map(len, names)) + 1) > 40))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true class" + (f" (the {len(shown)} most confused)" if n > len(shown) else ""))
    axes.grid(False)
    return sheet


def roc(seen: dict[str, Any]) -> Figure:
    curve = seen["thresholds"]
    hits, false_alarms = (np.array([0, *curve[name]]) for name in ("hits", "false_alarms"))
    own_hits, own_false_alarms = _at_own_threshold(seen)
    sheet, (axes,) = style.figure(style.NARROW, 3.6)
    axes.plot([0, 1], [0, 1], "--", color=style.GREY)
    axes.plot(false_alarms / false_alarms[-1], hits / hits[-1], color=style.COLOURS[0])
    axes.plot(own_false_alarms / false_alarms[-1], own_hits / hits[-1], "o", color=style.INK)
    axes.set(xlabel="false positive rate", ylabel="recall", title=f"AUC {curve['auc']:.1%}")
    style.as_percent(axes.xaxis)
    style.as_percent(axes.yaxis)
    return sheet


def precision_recall(seen: dict[str, Any]) -> Figure:
    curve = seen["thresholds"]
    hits, false_alarms = np.array(curve["hits"]), np.array(curve["false_alarms"])
    precision = hits / (hits + false_alarms)
    own_hits, own_false_alarms = _at_own_threshold(seen)
    sheet, (axes,) = style.figure(style.NARROW, 3.6)
    axes.axhline(precision[-1], linestyle="--", color=style.GREY)
    axes.step([0, *hits / hits[-1]], [precision[0], *precision], where="pre", color=style.COLOURS[0])
    if picked := own_hits + own_false_alarms:
        axes.plot(own_hits / hits[-1], own_hits / picked, "o", color=style.INK)
    title = f"average precision {curve['average_precision']:.1%}"
    axes.set(xlabel="recall", ylabel="precision", ylim=(-0.03, 1.03), title=title)
    style.as_percent(axes.xaxis)
    style.as_percent(axes.yaxis)
    return sheet


def predicted(seen: dict[str, Any]) -> Figure:
    true, guessed, target = seen["points"]["true"], seen["points"]["predicted"], style.short(seen["target"])
    sheet, (axes,) = style.figure(style.NARROW, 3.9)
    ends = [min(true), max(true)]
    axes.plot(ends, ends, "--", color=style.GREY)
    axes.scatter(true, guessed, **_dots(len(true)))
    axes.set(xlabel=f"true {target}", ylabel=f"predicted {target}")
    axes.locator_params(nbins=5)
    return sheet


def residuals(seen: dict[str, Any]) -> Figure:
    true, guessed = (np.array(seen["points"][name]) for name in ("true", "predicted"))
    sheet, (axes,) = style.figure(style.NARROW, 3.9)
    axes.axhline(0, linestyle="--", color=style.GREY)
    axes.scatter(guessed, true - guessed, **_dots(len(true)))
    axes.set(xlabel=f"predicted {style.short(seen['target'])}", ylabel="true − predicted")
    axes.locator_params(nbins=5)
    return sheet


def _at_own_threshold(seen: dict[str, Any]) -> tuple[int, int]:
    """The rows that the model's own predictions pick rightly, and wrongly."""
    counts, positive = confusion_of(seen), seen["thresholds"]["positive"]
    return counts[positive, positive], counts[1 - positive, positive]


def _dots(n: int) -> dict[str, Any]:
    return {"s": 16 if n < 400 else 7, "alpha": 0.7 if n < 400 else 0.4, "color": style.COLOURS[0], "linewidths": 0}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"
