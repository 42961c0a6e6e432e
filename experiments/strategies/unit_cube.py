"""A space as a unit cube with an axis for each factor, which is how a search sees it."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from experiments.core.space import Interval, Point, Space
from mlpcore.arrays import Array

# For each factor a number from its interval, or the index of one of its levels. None where it does not apply.
Draw = tuple[float | None, ...]

RESOLUTION = 500  # a drawn number keeps three digits, or as many as tell so many values of its interval apart
INACTIVE_AT = 0.5  # the place on its axis of a key that does not apply


class UnitCube:
    """Converts between points, draws and positions. A position is an array with a number from 0 to 1 for each factor.

    Attributes:
        unordered: (factors,) true for a list whose values have no order, as activations have none.

    Example:
        >>> cube = UnitCube(Space({"lr": Interval(0.001, 10, log=True, whole=False), "batch": [64, 8]}))
        >>> cube.point(cube.draw_at([0.5, 0.1]))
        {'lr': 0.1, 'batch': 8}
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.factors = space.factors
        self.axes = [
            _IntervalAxis(one) if isinstance(one, Interval) else _ListAxis(one) for one in self.factors.values()
        ]
        self.unordered = np.array([axis.is_unordered for axis in self.axes])

    @property
    def size(self) -> float:
        """How many combinations the factors make. It is infinite if any is a range of real numbers."""
        return math.prod(axis.size for axis in self.axes)

    def point(self, draw: Draw) -> Point:
        return self.space.point(
            {name: drawn} if isinstance(factor, Interval) else factor[int(drawn)]
            for (name, factor), drawn in zip(self.factors.items(), draw, strict=True)
            if drawn is not None
        )

    def allows(self, draw: Draw) -> bool:
        """Whether `skip` leaves it in."""
        return not (self.space.conditions.skip and self.space.conditions.skips(self.point(draw)))

    def without_inactive(self, draw: Draw) -> Draw:
        """The draw with None for each key that does not apply, so that equal points have equal draws."""
        if not self.space.conditions.when:
            return draw
        inactive = self.space.conditions.inactive(self.point(draw))
        return tuple(None if name in inactive else drawn for name, drawn in zip(self.factors, draw, strict=True))

    def draw_at(self, position: Any) -> Draw:
        return self.without_inactive(tuple(axis.draw_at(at) for axis, at in zip(self.axes, position, strict=True)))

    def position_of(self, draw: Draw) -> list[float]:
        pairs = zip(self.axes, draw, strict=True)
        return [INACTIVE_AT if drawn is None else float(axis.position_of(drawn)) for axis, drawn in pairs]

    def snapped(self, positions: Array) -> Array:
        """(points, factors) Move each position to that of its draw, but for the rounding of real numbers."""
        if self.space.conditions.when:
            return np.array([self.position_of(self.draw_at(position)) for position in positions.tolist()])
        return np.column_stack([axis.snapped(column) for axis, column in zip(self.axes, positions.T, strict=True)])

    def all_draws(self) -> Iterator[Draw]:
        """Every draw of a space whose `size` is finite. Draws that differ only in inactive keys come several times."""
        return map(self.without_inactive, itertools.product(*(axis.draws for axis in self.axes)))


class _ListAxis:
    """Each level has an equal part of the axis. Numbers stand in their own order, however they were typed."""

    def __init__(self, levels: list[Point]) -> None:
        self.size, self.draws = len(levels), range(len(levels))
        values = [next(iter(level.values())) for level in levels]
        self.is_unordered = not all(type(value) in (int, float) for value in values)
        self.order = list(self.draws) if self.is_unordered else sorted(self.draws, key=values.__getitem__)
        self.ranks = np.argsort(self.order)

    def draw_at(self, position: float) -> int:
        return self.order[min(int(position * self.size), self.size - 1)]

    def position_of(self, drawn: float) -> float:
        return float((self.ranks[int(drawn)] + 0.5) / self.size)

    def snapped(self, positions: Array) -> Array:
        return np.asarray((np.minimum(np.floor(positions * self.size), self.size - 1) + 0.5) / self.size)


class _IntervalAxis:
    """An integer has the part of the axis that lies within a half of it."""

    is_unordered = False

    def __init__(self, interval: Interval) -> None:
        self.interval = interval
        self.draws = range(int(interval.low), int(interval.high) + 1)
        self.size = self.draws.stop - self.draws.start if interval.whole else math.inf
        padding = 0.5 if interval.whole else 0
        self.start, self.end = self._scaled(interval.low - padding), self._scaled(interval.high + padding)

    def draw_at(self, position: float) -> float:
        value, interval = float(self._value_at(position)), self.interval
        if interval.whole:
            return round(value)
        step = (self.end - self.start) / RESOLUTION * (value if interval.log else 1)
        digits = max(3, math.floor(math.log10(abs(value) or 1)) - math.floor(math.log10(step)) + 1)
        return float(min(max(float(f"{value:.{digits}g}"), interval.low), interval.high))

    def position_of(self, drawn: Any) -> Any:
        return (self._scaled(drawn) - self.start) / (self.end - self.start)

    def snapped(self, positions: Array) -> Array:
        return self.position_of(np.round(self._value_at(positions))) if self.interval.whole else positions

    def _scaled(self, value: Any) -> Any:
        return np.log(value) if self.interval.log else value

    def _value_at(self, position: Any) -> Any:
        scaled = self.start + position * (self.end - self.start)
        return np.clip(np.exp(scaled) if self.interval.log else scaled, self.interval.low, self.interval.high)
