"""The style that all figures share: colours, fonts, sizes and axis formats."""

import io
import re
import textwrap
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
from experiments.core.metric import Metric
from experiments.reporting.plots.font_fallback import FAMILY

# Okabe and Ito's palette, which stays distinct under colour blindness. So does viridis.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#bbaa22")
ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu", "identity", "silu")
INK, GREY = "#222222", "#8a8f98"
TRAINING_LINE: dict[str, Any] = {"linewidth": 0.9, "alpha": 0.65}  # beside a thick line for the held-out rows
EQUAL_LAYERS = re.compile(r"\[(\d+)(?:,\1){3,}\]")
FILLED_IN = "† includes filled-in scores for runs that diverged."
DPI = 150
NARROW = 4.6  # inches: the widest figure whose text can still be read on a phone


class RenderedFigure(NamedTuple):
    """A finished figure.

    Attributes:
        name: its file is plots/NAME.png.
        section: its heading on the page. Empty if the page draws the same thing as an interactive chart.
        caption: the text beneath it.
        png: the image.
        vector: the same in the vector format that was asked for, if any.
        svg: the same as SVG, for the page to offer. Empty if the page can save its own chart of it.
        has_boxes: whether boxes stand in for letters that no installed font has.
    """

    name: str
    section: str
    caption: str
    png: bytes
    vector: bytes = b""
    svg: bytes = b""
    has_boxes: bool = False


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style within a `with` block only, so that a notebook's own plots are left alone."""
    own = {
        "text.parse_math": False,  # a $ in a user's name is a dollar
        "text.usetex": False,
        "font.family": FAMILY,
        "figure.autolayout": False,  # a finished figure drops its layout engine, and must get no other
        "figure.constrained_layout.use": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "pdf.fonttype": 42,  # TrueType, since many publishers refuse the default, Type 3
        "svg.hashsalt": "mlp-sweep",  # so that equal figures are equal files
    }
    settings: Any = sns.axes_style("whitegrid") | sns.plotting_context("paper", font_scale=1.15) | own
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `add_fallback_fonts` deals with those
        yield


def figure(width: float = 6.4, height: float = 4.0, columns: int = 1, title: str = "") -> tuple[Figure, list[Axes]]:
    """A figure of this size in inches, and its row of axes. It is made without pyplot's global state."""
    fig = Figure((width, height), DPI, layout="constrained")
    if title:
        set_title(fig, title)
    return fig, list(fig.subplots(1, columns, squeeze=False)[0])


def set_title(fig: Figure, title: str) -> None:
    """Put a title above the figure, which grows to make room for it."""
    lines = textwrap.wrap(title, int(10 * fig.get_figwidth()))
    fig.suptitle("\n".join(lines), x=0.012, ha="left", fontsize=11, fontweight="bold", color=INK)
    fig.set_figheight(fig.get_figheight() + 0.1 + 0.2 * len(lines))


def png(fig: Figure) -> bytes:
    """Render a figure as the bytes of a PNG file."""
    file = io.BytesIO()
    canvas: Any = FigureCanvasAgg(fig)  # `savefig` would draw the figure twice
    canvas.print_png(file, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return file.getvalue()


def vector(fig: Figure, file_format: str) -> bytes:
    """Render a figure as the bytes of an "svg" or a "pdf" file. It holds no date."""
    file = io.BytesIO()
    fig.savefig(file, format=file_format, metadata={"Date" if file_format == "svg" else "CreationDate": None})
    return file.getvalue()


def palette(factor: pd.Series) -> dict[str, Any]:
    """One colour for each value. An activation has the same one in every sweep."""
    values = list(factor.cat.categories)
    if set(values) & set(ACTIVATIONS) and len(values) <= len(COLOURS):
        own = {value: colour for value, colour in zip(ACTIVATIONS, COLOURS, strict=False) if value in values}
        spare = (colour for colour in COLOURS if colour not in own.values())
        return {value: own.get(value) or next(spare) for value in values}
    if len(values) <= (3 if numeric_values(factor) is not None else len(COLOURS)):
        return dict(zip(values, COLOURS, strict=False))
    viridis = mpl.colormaps["viridis"]  # its last 12% is too pale on white
    return {value: viridis(0.88 * index / (len(values) - 1)) for index, value in enumerate(values)}


def shorten(text: str, most: int = 28) -> str:
    """Put text on one line of at most `most` characters, by cutting out its middle.

    Four or more layers of one width are counted, so that two depths never look alike.

    >>> shorten("hidden=[30,30,30,30]"), shorten("a_very_long_name", 9)
    ('hidden=[30]×4', 'a_ve…ame')
    """
    text = EQUAL_LAYERS.sub(lambda layers: f"[{layers[1]}]×{layers[0].count(',') + 1}", " ".join(text.split()))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def metric_title(metric: Metric) -> str:
    """The metric's name as the start of a title. A user's own name for a score keeps its case."""
    title = shorten(metric.title, 40)
    return title if metric.title == metric.name else title[0].upper() + title[1:]


def as_percent(axis: Any) -> None:
    """Label an axis that runs from 0 to 1 in percent."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))


def as_plain_log(axis: Any) -> None:
    """Label a log axis with plain numbers. Matplotlib's own labels need mathtext, which `styled` turns off."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 4:
        axis.set_major_locator(mpl.ticker.MaxNLocator(6))
    else:
        axis.set_major_locator(mpl.ticker.LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))
    axis.set_minor_locator(NullLocator())
