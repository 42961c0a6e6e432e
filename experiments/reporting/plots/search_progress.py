"""The optimisation history of a search."""

from matplotlib.figure import Figure

from experiments.analysis.runs import Runs
from experiments.reporting.plots import style


def search_progress(explored: Runs) -> Figure:
    """Draw each configuration's score in the order in which they were tried, and a line for the best so far."""
    steps = explored.table.groupby("step").agg(score=(explored.metric.name, "mean"), stage=("stage", "first"))
    figure, (axes,) = style.figure()
    for stage, label, marker in (("explore", "tried", "o"), ("stopped", "stopped early", "x")):
        chosen = steps[steps["stage"] == stage]
        if len(chosen):
            axes.scatter(chosen.index, chosen["score"], 20, style.GREY, marker=marker, label=label)
    best_so_far = explored.sign * (explored.sign * steps["score"]).cummax()
    axes.step(steps.index, best_so_far, where="post", color=style.INK, label="best so far")
    axes.set(xlabel="configurations tried", ylabel=explored.metric.title)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    if explored.metric.percent:
        style.as_percent(axes.yaxis)
    return figure
