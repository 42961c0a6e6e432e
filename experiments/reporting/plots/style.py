"""How every figure looks."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from experiments.analysis.factor_levels import numeric_values
from experiments.reporting.plots.font_fallback import FAMILY

# Okabe and Ito's palette, which stays distinct under colour blindness. So does viridis.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#bbaa22")
ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu", "identity")
INK, GREY = "#222222", "#8a8f98"
DPI = 150
NARROW = 4.6  # inches: the widest figure whose text can still be read on a phone


class Picture(NamedTuple):
    name: str
    section: str  # empty if the page draws the same thing as a chart
    caption: str
    png: bytes


@contextmanager
def styled() -> Iterator[None]:
    """Nothing outlasts it, so a notebook's own plots are left alone."""
    own = {
        "text.parse_math": False,  # a $ in a user's name is a dollar
        "text.usetex": False,
        "font.family": FAMILY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
    }
    settings: Any = sns.axes_style("whitegrid") | sns.plotting_context("paper", font_scale=1.15) | own
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `borrow_letters` finds those, or names them
        yield


def figure(width: float = 6.4, height: float = 4.0, columns: int = 1) -> tuple[Figure, list[Axes]]:
    sheet = Figure((width, height), DPI, layout="constrained")
    return sheet, list(sheet.subplots(1, columns, squeeze=False)[0])


def png(sheet: Figure) -> bytes:
    file = io.BytesIO()
    canvas: Any = FigureCanvasAgg(sheet)  # `savefig` would go through the figure twice
    canvas.print_png(file, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return file.getvalue()


def palette(factor: pd.Series) -> dict[str, Any]:
    """One colour for each value. An activation has the same one in every sweep."""
    values = list(factor.cat.categories)
    if set(values) <= set(ACTIVATIONS):
        return {value: COLOURS[ACTIVATIONS.index(value)] for value in values}
    if len(values) <= (3 if numeric_values(factor) is not None else len(COLOURS)):
        return dict(zip(values, COLOURS, strict=False))
    return {value: mpl.colormaps["viridis"](0.88 * at / (len(values) - 1)) for at, value in enumerate(values)}


def short(text: str, most: int = 28) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))


def as_plain_log(axis: Any) -> None:
    """Matplotlib's own labels for a log axis are mathematical text, which is switched off."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 4:
        axis.set_major_locator(mpl.ticker.MaxNLocator(6))
    else:
        axis.set_major_locator(mpl.ticker.LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))
    axis.set_minor_locator(NullLocator())
