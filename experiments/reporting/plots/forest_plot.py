"""Each verdict as a difference, with its interval and the margin."""

import math
from collections import Counter
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.findings.report import Report
from experiments.reporting.axis_limits import edge_of
from experiments.reporting.plots import style

MOST_PAIRS = 300
MOST_DRAWN = 16
FEW = 12  # up to here every pair is shown at once; past it, each key's best value against its closest rivals
MOST_RIVALS = 8
COLOURS = {"better": "#00805e", "equivalent": style.COLOURS[0]}


class Pair(NamedTuple):
    """A comparison with its leading side first. Differences are first minus second, and in points if percent."""

    factor: str
    first: str
    second: str
    settings: str  # the configurations that stand for the two sides
    verdict: str
    diff: float
    low: float  # NaN, like `high`, if there is no interval
    high: float
    seeds_needed: int | None
    main: bool


class Scale(NamedTuple):
    start: float
    end: float
    ticks: list[float]


class Forest(NamedTuple):
    pairs: list[Pair]
    margin: float
    whole: Scale
    near: Scale | None  # round the margin, if that is lost in the whole
    label: str


def forest(report: Report) -> Forest | None:
    """What the page and the figure both draw. None if nothing was compared."""
    metric = report.runs.metric
    unit = 100 if metric.percent else 1
    pairs = _pairs(report.comparisons.dropna(subset="diff"), metric.sign, unit)
    if not pairs or report.all_diverged:
        return None
    margin = unit * metric.margin
    ends = [end for pair in pairs for end in (pair.diff, pair.low, pair.high) if math.isfinite(end)]
    if (edge := edge_of(report.runs)) is not None:
        widest = abs(edge - report.runs.table[metric.name].agg("min" if metric.minimize else "max"))
        ends = [max(-widest, min(end, widest)) for end in ends]
    whole = _scale(min(-margin, *ends), max(margin, *ends))
    near = _scale(*sorted((-5 * margin * metric.sign, 10 * margin * metric.sign)))
    label = f"difference in {metric.title}{', points' if metric.percent else ''}"
    lost = 0 < 30 * margin < whole.end - whole.start
    reached = any(pair.low < near.end and pair.high > near.start for pair in pairs)
    return Forest(pairs, margin, whole, near if lost and reached else None, label)


def _pairs(comparisons: pd.DataFrame, sign: int, unit: float) -> list[Pair]:
    pairs = []
    for row in comparisons.to_dict("records"):
        first, second, turn = ("a", "b", unit) if sign * row["diff"] >= 0 else ("b", "a", -unit)
        low, high = sorted((turn * row["low"], turn * row["high"]))
        verdict = "better" if row["verdict"] == "worse" else row["verdict"]
        settings = f"{row[f'{first}_at']} against {row[f'{second}_at']}"
        seeds = None if pd.isna(row["seeds_needed"]) else int(row["seeds_needed"])
        diff = turn * row["diff"] + 0.0  # never minus zero
        pairs.append(Pair(row["factor"], row[first], row[second], settings, verdict, diff, low, high, seeds, True))
    n_ahead = Counter((pair.factor, pair.second) for pair in pairs)  # how many values lead each one
    by_factor: dict[str, list[Pair]] = {pair.factor: [] for pair in pairs}
    for pair in sorted(pairs, key=lambda pair: (n_ahead[pair.factor, pair.first], abs(pair.diff))):
        own = by_factor[pair.factor]
        main = len(pairs) <= FEW or (not n_ahead[pair.factor, pair.first] and len(own) < MOST_RIVALS)
        own.append(pair._replace(main=main))
    return [pair for own in by_factor.values() for pair in own[: MOST_PAIRS // len(by_factor)]]


def _scale(low: float, high: float) -> Scale:
    room = 0.04 * (high - low) or 1.0
    start, end = low - room, high + room
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(start, end)
    return Scale(start, end, [float(tick) for tick in ticks if start < tick < end])


def forest_figure(drawn: Forest) -> tuple[str, Figure]:
    """The caption and the figure."""
    pairs = [pair for pair in drawn.pairs if pair.main][:MOST_DRAWN]
    sheet, (axes,) = style.figure(height=1 + 0.42 * len(pairs))
    axes.axvspan(-drawn.margin, drawn.margin, color=style.COLOURS[0], alpha=0.15, linewidth=0)
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    for at, pair in enumerate(pairs):
        colour = COLOURS.get(pair.verdict, style.GREY)
        axes.plot([pair.low, pair.high], [at, at], color=colour, linewidth=2)
        place = max(drawn.whole.start, min(pair.diff, drawn.whole.end))
        marker = "o" if place == pair.diff else ">" if pair.diff > 0 else "<"
        axes.plot(place, at, marker, color=colour, clip_on=False)
        axes.text(1.02, at, pair.verdict, color=colour, va="center", transform=axes.get_yaxis_transform())
    names = [
        f"{style.short(pair.first if '=' in pair.first else f'{pair.factor}={pair.first}', 34)}\n"
        f"against {style.short(pair.second, 30)}"
        for pair in pairs
    ]
    axes.set_yticks(range(len(pairs)), names, fontsize=9)
    axes.set(xlim=drawn.whole[:2], ylim=(len(pairs) - 0.5, -0.5), xlabel=style.short(drawn.label, 45))
    axes.yaxis.grid(False)
    shown = "Each verdict" if len(pairs) == len(drawn.pairs) else f"{len(pairs)} of the verdicts, each"
    return f"{shown} as a difference with its interval. The band is the margin.", sheet
