"""Laying out the curves of running trials. The page draws them as SVG, which needs no script."""

import math
from typing import NamedTuple

from experiments.core.formatting import format_number
from experiments.core.metric import Metric
from experiments.core.status import SweepStatus
from experiments.core.steps import Curve
from experiments.importers.column_names import is_loss
from experiments.reporting.axis_limits import axis_limit_of_scores

MAX_INTERVALS = 5  # between the ticks of an axis
LARGEST = 1e300  # a larger score is left out like an infinite one, since a difference of two could overflow


class Line(NamedTuple):
    """One curve. Its points are SVG's, in a square of 100 by 100 with the origin at the top left."""

    name: str
    colour: int | None  # None for the best finished run
    points: str
    end: str


class Tick(NamedTuple):
    place: float  # from 0 to 100, as in `Line`
    label: str


class Chart(NamedTuple):
    """The curves of one score. `is_cut` says whether some values lie off the scale, and are drawn at its edge."""

    metric: Metric
    lines: list[Line]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    is_cut: bool


def curve_charts(status: SweepStatus) -> list[Chart]:
    """A chart for each score of which a running trial has reported a finite value."""
    names = dict.fromkeys(name for trial in status.running for name in trial.curves)
    return [chart for name in names if (chart := _chart(status, _metric_named(name, status.metric)))]


def round_ticks(low: float, high: float, smallest_gap: float = 0) -> list[float]:
    """Round numbers that are evenly spaced, the first at most `low` and the last at least `high`.

    >>> round_ticks(0.31, 0.97), round_ticks(0, 2, smallest_gap=1)
    ([0.2, 0.4, 0.6, 0.8, 1.0], [0.0, 1.0, 2.0])
    """
    if math.isclose(low, high, abs_tol=1e-30):
        room = max(abs(low) / 100, 1e-30) if low else 1
        low, high = low - room, high + room
    least = max((high - low) / MAX_INTERVALS, smallest_gap)
    unit = 10.0 ** math.floor(math.log10(least))
    gap = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= least)
    return [float(f"{gap * n:.12g}") for n in range(math.floor(low / gap), math.ceil(high / gap) + 1)]


def _metric_named(name: str, ranking: Metric | None) -> Metric:
    if ranking and ranking.name == name:
        return ranking
    is_alike = ranking is not None and ranking.name.partition("_")[2] == name.partition("_")[2]
    return Metric(name, name, is_loss(name), percent=bool(ranking and ranking.percent and is_alike))


def _chart(status: SweepStatus, metric: Metric) -> Chart | None:
    running = [(trial.name, trial.colour, _finite(trial.curves.get(metric.name, []))) for trial in status.running]
    if not any(curve for *_, curve in running):
        return None
    best = ("the best finished run", None, _finite(status.best_curves.get(metric.name, [])))
    curves = [(name, colour, curve) for name, colour, curve in (best, *running) if curve]
    steps, scores = zip(*(point for *_, curve in curves for point in curve), strict=True)
    limit = axis_limit_of_scores(scores, metric)
    shown = scores if limit is None else [limit, *(score for score in scores if metric.sign * (score - limit) > 0)]
    xs, ys = round_ticks(0, max(steps), smallest_gap=1), round_ticks(min(shown), max(shown))

    def line(name: str, colour: int | None, curve: Curve) -> Line:
        points = [f"{_place(step, xs)},{100 - _place(score, ys):.2f}" for step, score in curve]
        return Line(name, colour, " ".join(points), points[-1])

    return Chart(
        metric,
        [line(*one) for one in curves],
        [Tick(_place(x, xs), f"{x:,.0f}") for x in xs],
        [Tick(100 - _place(y, ys), f"{100 * y:.10g}%" if metric.percent else format_number(y, 10)) for y in ys],
        limit is not None,
    )


def _finite(curve: Curve) -> Curve:
    return [(step, score) for step, score in curve if abs(score) < LARGEST]


def _place(value: float, ticks: list[float]) -> float:
    return round(100 * min(max((value - ticks[0]) / (ticks[-1] - ticks[0]), 0), 1), 2)
