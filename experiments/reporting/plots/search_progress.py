"""The optimisation history of a search."""

import numpy as np
from matplotlib.figure import Figure

from experiments.analysis.runs import Runs
from experiments.reporting.plots import style
from mlpcore.arrays import Array


def search_progress(explored: Runs, spent: Array, pruned_at: Array) -> Figure:
    """Draw each configuration's mean at the compute that was `spent` when it was tried, and the best so far.

    A pruned run has no score, so it gets a tick on the axis, at the compute in `pruned_at`.
    """
    scores, meets = explored.sign * explored.means, explored.shortfalls == 0
    stopped = (explored.table["stage"] == "stopped").groupby(explored.ids, observed=True).all().to_numpy()
    figure, (axes,) = style.figure()
    kinds = (
        ("tried", "o", meets & ~stopped),
        ("stopped early", "x", meets & stopped),
        ("misses a limit of require", "+", ~meets),
    )
    for label, marker, chosen in kinds:
        if chosen.any():
            axes.scatter(spent[chosen], scores[chosen], 20, style.GREY, marker=marker, label=label)
    if len(pruned_at):
        heights, shares = np.full(len(pruned_at), 0.02), axes.get_xaxis_transform()
        axes.plot(pruned_at, heights, "|", color=style.GREY, label="pruned, with no score", transform=shares)
    order = np.argsort(spent, kind="stable")
    best_so_far = explored.sign * np.fmax.accumulate(np.where(meets, explored.means, np.nan)[order])
    axes.step(spent[order], best_so_far, where="post", color=style.INK, label="best so far")
    axes.set(xlabel="compute, in full training runs", ylabel=explored.metric.title)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    if explored.metric.percent:
        style.as_percent(axes.yaxis)
    return figure
