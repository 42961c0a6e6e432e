"""The benchmark as a picture."""

import pandas as pd

from experiments.reporting.plots import style


def ratios(table: pd.DataFrame) -> bytes:
    """Each work's contenders against its first."""
    works = list(table["work"].unique())
    with style.styled():
        sheet, (axes,) = style.figure(8.5, 1.2 + 0.42 * len(works))
        for at, (name, rows) in enumerate(table.groupby("contender", sort=False)):
            colour, marker = style.COLOURS[at % len(style.COLOURS)], "osD^v<>Ph"[at % 9]
            axes.scatter(
                rows["ratio"], rows["work"].map(works.index), 45, colour, marker=marker, alpha=0.85, label=name
            )
        axes.set_yticks(range(len(works)), works)
        axes.set(xscale="log", xlabel="cost, as a multiple of the first contender's", ylim=(len(works) - 0.5, -0.5))
        style.as_plain_log(axes.xaxis)
        sheet.legend(loc="outside right upper")
        return style.png(sheet)
