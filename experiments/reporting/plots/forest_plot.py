"""The forest plot: each comparison's difference and interval, against the margin of equivalence."""

import math
from collections import Counter
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.analysis.baselines import TITLES, WINNER, baselines_of
from experiments.findings.report import Report
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.plots import style

MAX_PAIRS_ON_PAGE = 300
MAX_PAIRS_IN_FIGURE = 16
SHOW_ALL_UP_TO = 12  # pairs. With more, only each key's best value and its closest rivals are shown at first
MAX_RIVALS = 8
COLOURS = {"better": "#00805e", "worse": style.COLOURS[5], "equivalent": style.COLOURS[0]}


class Pair(NamedTuple):
    """A comparison with its leading side first. `diff` is its lead: positive if it is better, in points if percent."""

    factor: str
    first: str
    second: str
    settings: str  # the configurations that stand for the two sides
    verdict: str
    diff: float
    low: float  # NaN, like `high`, if there is no interval
    high: float
    seeds_needed: int | None
    main: bool  # whether it is shown before the reader asks for every pair
    is_baseline: bool = False  # if so, `factor` is the split
    filled_in: bool = False  # whether either side has a run that diverged


class Scale(NamedTuple):
    """The ends and the ticks of the horizontal axis."""

    start: float
    end: float
    ticks: list[float]


class Forest(NamedTuple):
    """What the page and the PNG figure both draw.

    Attributes:
        pairs: the rows of the plot.
        margin: half the width of the band of equivalence, in the pairs' units.
        whole: the axis that holds all the pairs.
        near: an axis zoomed in on the margin, if the margin is too narrow to see on `whole`.
        label: the axis's label.
    """

    pairs: list[Pair]
    margin: float
    whole: Scale
    near: Scale | None
    label: str


def forest_data(report: Report) -> Forest | None:
    """Lay out the report's comparisons. None if nothing was compared, or if `report.paper` shows them."""
    if report.paper:
        return None
    metric = report.runs.metric
    unit = 100 if metric.percent else 1
    pairs = _pairs(report, metric.sign * unit)
    pairs += _baseline_pairs(report, metric.sign * unit)
    if not pairs or report.all_diverged:
        return None
    margin = unit * metric.margin
    ends = [end for pair in pairs for end in (pair.diff, pair.low, pair.high) if math.isfinite(end)]
    if (limit := axis_limit(report.runs)) is not None:
        widest = abs(limit - report.runs.table[metric.name].agg("min" if metric.minimize else "max"))
        ends = [max(-widest, min(end, widest)) for end in ends]
    whole = _scale(min(-margin, *ends), max(margin, *ends))
    near = _scale(-5 * margin, 10 * margin)
    title = metric.title.removeprefix("validation ") if any(pair.is_baseline for pair in pairs) else metric.title
    label = f"lead in {title}{', points' if metric.percent else ''}"
    margin_is_tiny = 0 < 30 * margin < whole.end - whole.start
    zoom_shows_a_pair = any(pair.low < near.end and pair.high > near.start for pair in pairs)
    return Forest(pairs, margin, whole, near if margin_is_tiny and zoom_shows_a_pair else None, label)


def _pairs(report: Report, unit: float) -> list[Pair]:
    """`unit` turns a difference in the metric into a lead, so it is negative if lower is better."""
    pairs, runs = [], report.runs
    with_diverged = {name for name, count in zip(runs.names, runs.n_diverged, strict=True) if count}
    for row in report.comparisons.dropna(subset="diff").to_dict("records"):
        first, second, multiplier = ("a", "b", unit) if unit * row["diff"] >= 0 else ("b", "a", -unit)
        low, high = sorted((multiplier * row["low"], multiplier * row["high"]))
        verdict = "better" if row["verdict"] == "worse" else row["verdict"]
        first_at, second_at = row[f"{first}_at"], row[f"{second}_at"]
        settings = f"{first_at} against {second_at}"
        seeds = None if pd.isna(row["seeds_needed"]) else int(row["seeds_needed"])
        diff = multiplier * row["diff"] + 0.0  # never minus zero
        pair = Pair(row["factor"], row[first], row[second], settings, verdict, diff, low, high, seeds, True)
        pairs.append(pair._replace(filled_in=bool({first_at, second_at} & with_diverged)))
    return _select(pairs)


def _baseline_pairs(report: Report, unit: float) -> list[Pair]:
    """The winner against each baseline, on each split. The winner stands first even where it is behind."""
    pairs = []
    for baseline in baselines_of(report.sweep, report.runs):
        for column, lead in baseline.leads.items():
            split, title = "test" if column.startswith("test") else "validation", TITLES[baseline.name]
            diff, (low, high) = unit * lead["diff"], sorted((unit * lead["low"], unit * lead["high"]))
            settings = f"{report.runs.names[report.runs.ranking[0]]} against {title}, on the {split} rows"
            pair = Pair(split, WINNER, title, settings, lead["verdict"], diff, low, high, None, True, True)
            pairs.append(pair._replace(filled_in=bool(report.runs.n_diverged[report.runs.ranking[0]])))
    return pairs


def _select(pairs: list[Pair]) -> list[Pair]:
    """Order each key's pairs with its best value first, mark the main ones, and drop those that do not fit."""
    n_ahead = Counter((pair.factor, pair.second) for pair in pairs)  # how many values lead each one
    by_factor: dict[str, list[Pair]] = {pair.factor: [] for pair in pairs}
    for pair in sorted(pairs, key=lambda pair: (n_ahead[pair.factor, pair.first], abs(pair.diff))):
        own = by_factor[pair.factor]
        main = len(pairs) <= SHOW_ALL_UP_TO or (not n_ahead[pair.factor, pair.first] and len(own) < MAX_RIVALS)
        own.append(pair._replace(main=main))
    return [pair for own in by_factor.values() for pair in own[: MAX_PAIRS_ON_PAGE // len(by_factor)]]


def _scale(low: float, high: float) -> Scale:
    room = 0.04 * (high - low) or 1.0
    start, end = low - room, high + room
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(start, end)
    return Scale(start, end, [float(tick) for tick in ticks if start < tick < end])


def forest_figure(forest: Forest) -> tuple[str, Figure]:
    """Draw the main pairs, and return the caption and the figure."""
    pairs = [pair for pair in forest.pairs if pair.main and not pair.is_baseline][:MAX_PAIRS_IN_FIGURE]
    pairs += [pair for pair in forest.pairs if pair.is_baseline]
    figure, (axes,) = style.figure(height=1 + 0.42 * len(pairs))
    axes.axvspan(-forest.margin, forest.margin, color=style.COLOURS[0], alpha=0.15, linewidth=0)
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    for row, pair in enumerate(pairs):
        colour = COLOURS.get(pair.verdict, style.GREY)
        axes.plot([pair.low, pair.high], [row, row], color=colour, linewidth=2)
        place = max(forest.whole.start, min(pair.diff, forest.whole.end))
        arrow = ">" if pair.diff > 0 else "<"  # for a difference that lies off the axis
        marker = "o" if place == pair.diff else arrow
        axes.plot(place, row, marker, color=colour, clip_on=False)
        verdict = pair.verdict + "†" * pair.filled_in
        axes.text(1.02, row, verdict, color=colour, va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(pairs)), [_label(pair) for pair in pairs], fontsize=9)
    axes.set(xlim=forest.whole[:2], ylim=(len(pairs) - 0.5, -0.5), xlabel=style.shorten(forest.label, 45))
    axes.yaxis.grid(False)
    if any(pair.filled_in for pair in pairs):
        figure.supxlabel(style.FILLED_IN, fontsize=9)
    shown = "Each verdict" if len(pairs) == len(forest.pairs) else f"{len(pairs)} of the verdicts, each"
    return f"{shown} as the lead of the first value, with its interval. The band is the margin.", figure


def _label(pair: Pair) -> str:
    if pair.is_baseline:
        return f"the winner, on {pair.factor} rows\nagainst {pair.second}"
    first = pair.first if "=" in pair.first else f"{pair.factor}={pair.first}"
    return f"{style.shorten(first, 34)}\nagainst {style.shorten(pair.second, 30)}"
