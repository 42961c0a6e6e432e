"""The plot of a benchmark's results."""

import pandas as pd

from experiments.reporting.plots import style

MARKERS = "osD^v<>Ph"


def plot_ratios(table: pd.DataFrame) -> bytes:
    """A PNG of each contender's cost relative to the first. `table` has the columns `work`, `contender` and `ratio`."""
    works = list(table["work"].unique())
    with style.styled():
        figure, (axes,) = style.figure(8.5, 1.2 + 0.42 * len(works))
        for index, (name, rows) in enumerate(table.groupby("contender", sort=False)):
            colour = style.COLOURS[index % len(style.COLOURS)]
            marker = MARKERS[index % len(MARKERS)]
            axes.scatter(
                rows["ratio"], rows["work"].map(works.index), 45, colour, marker=marker, alpha=0.85, label=name
            )
        axes.set_yticks(range(len(works)), works)
        axes.set(xscale="log", xlabel="cost, as a multiple of the first contender's", ylim=(len(works) - 0.5, -0.5))
        style.as_plain_log(axes.xaxis)
        figure.legend(loc="outside right upper")
        return style.png(figure)
