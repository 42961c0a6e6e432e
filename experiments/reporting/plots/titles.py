"""A title for each figure, so that it can stand on a slide without its caption."""

import textwrap

from matplotlib.figure import Figure

from experiments.reporting.plots import style

# By the figure's name. A figure whose title depends on its content sets that itself.
TITLES = {
    "verdicts": "How far one value leads another, with its interval",
    "front": "The trade-off between the scores",
    "search": "The progress of the search",
    "methods": "Each method's score, with its 95% interval",
    "profiles": "Performance profiles of the methods",
    "ablations": "The effect of each change against the baseline",
    "problems": "What one shared setting loses on each problem",
    "confusion": "The winner's confusion matrix",
    "roc": "The winner's ROC curve",
    "precision_recall": "The winner's precision against its recall",
    "predicted": "The winner's predictions against the truth",
    "residuals": "The winner's errors against its predictions",
    "mistakes": "Most confident mistakes: label → prediction",
    "weights": "The winner's first-layer weights",
}


def add_title(figure: Figure, name: str, caption: str) -> None:
    """Give a figure its title from `TITLES`, or else its caption's first sentence, unless it has one."""
    if not figure.get_suptitle():
        style.set_title(figure, TITLES.get(name) or textwrap.shorten(caption.partition(". ")[0].rstrip("."), 120))
