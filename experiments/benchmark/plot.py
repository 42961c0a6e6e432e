"""The plots of a benchmark's results."""

import pandas as pd

from experiments.reporting.plots import style

MARKERS = "osD^v<>Ph"
SEARCH_PANELS = {
    "regret at 100 trainings": "How far the winner is from the best",
    "bias at 100 trainings": "How far its score is overstated",
}


def plot_ratios(table: pd.DataFrame) -> bytes:
    """A PNG of each contender's cost relative to the first. `table` has the columns `work`, `contender` and `ratio`."""
    works = list(table["work"].unique())
    with style.styled():
        figure, (axes,) = style.figure(8.5, 1.2 + 0.42 * len(works))
        for index, (name, rows) in enumerate(table.groupby("contender", sort=False, observed=True)):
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


def plot_searches(table: pd.DataFrame) -> bytes:
    """A PNG of each search's regret and bias, with 95% intervals. `table` has the fields of `Measurement`."""
    by_work = table.set_index(["work", "contender"]).sort_index()
    names = by_work.loc[next(iter(SEARCH_PANELS)), "value"].sort_values(ascending=False).index
    colours = [style.COLOURS[0] if name.startswith("search=") else style.GREY for name in names]
    with style.styled():
        figure, panels = style.figure(9, 1.4 + 0.3 * len(names), columns=2)
        for axes, (work, title) in zip(panels, SEARCH_PANELS.items(), strict=True):
            rows = by_work.loc[work].loc[names]
            axes.barh(names, rows["value"], xerr=1.96 * rows["error"], color=colours)
            axes.set(title=title)
            axes.grid(visible=False, axis="y")
        panels[1].tick_params(labelleft=False)
        figure.supxlabel("After 100 trainings. The unit is the best configuration's lead over the median.", size=10)
        return style.png(figure)
