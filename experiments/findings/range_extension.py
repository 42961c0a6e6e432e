"""Detecting that a key's best value lies at the edge of its range, and choosing values that extend the range."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from mlpcore.keys import as_text

NEAR_EDGE = 0.1  # a value within this share of either end of a searched range is at its edge
UNPROVEN_LEAD = 10  # a value that beats no other must lead its neighbour by this many margins
NEIGHBOUR_RATIO = 4  # the best value's neighbour is tried again if it lies within this factor of it


class RangeEdge(NamedTuple):
    """A key's best value, where that is the highest or the lowest that was tried.

    Attributes:
        value: the winner's value.
        upward: whether it is at the top of the range.
        tried: a grid's other values, nearest first, or the far end of a searched range.
        whole: whether the key takes only whole numbers.
        searched: whether the range was searched rather than listed.
    """

    value: float
    upward: bool
    tried: list[float]
    whole: bool
    searched: bool = False


def edge_of_range(swept: dict[str, Any], value: float) -> RangeEdge | None:
    """The edge that `value` is near, if any. `swept` is a searched range, as config.yaml records it."""
    scale = math.log if swept["log"] else float
    place = (scale(value) - scale(swept["low"])) / (scale(swept["high"]) - scale(swept["low"]))
    if NEAR_EDGE < place < 1 - NEAR_EDGE:
        return None
    upward = place > 0.5
    far_end = swept["low" if upward else "high"]
    return RangeEdge(value, upward, [far_end], swept["whole"], searched=True)


def edge_of_grid(swept: list[Any], value: float, rivals: pd.DataFrame, margin: float) -> RangeEdge | None:
    """The edge at which `value` lies. None if it is inside the grid, or if the score has levelled off there.

    Args:
        swept: the key's values.
        value: the best of them.
        rivals: its comparisons with the others, from `against_best`. The table may be empty.
        margin: a lead no larger than this counts as none.
    """
    others = sorted((other for other in swept if other != value), key=lambda other: abs(other - value))
    if not others or min(others) < value < max(others):
        return None
    if not rivals.empty:
        lead = rivals["diff"][rivals["b"].astype(float) == others[0]].abs().min()
        unproven = rivals["low"].notna().any() and not (rivals["verdict"] == "better").any()
        if lead <= margin * (UNPROVEN_LEAD if unproven else 1):
            return None
    return RangeEdge(value, value > others[0], others, all(isinstance(number, int) for number in swept))


def extended_values(edge: RangeEdge, steps: int, allowed: Callable[[float], bool]) -> list[str]:
    """The next grid: one value inside the edge, the edge, and `steps` values past it. Empty if none past it is allowed.

    The winner then has a value on each side. If it wins again it is not at an edge, so the advice cannot go in circles.

    Example:
        >>> edge = RangeEdge(0.2, upward=True, tried=[0.1, 0.05], whole=False)
        >>> extended_values(edge, 2, allowed=lambda value: True)
        ['0.1', '0.2', '0.4', '0.8']
    """
    step = _step_function(edge)

    def rounded_step(n: int) -> float:
        return round(step(n)) if edge.whole else float(f"{step(n):.3g}")

    neighbour = edge.tried[0]
    is_close = edge.value * neighbour <= 0 or 1 / NEIGHBOUR_RATIO <= neighbour / edge.value <= NEIGHBOUR_RATIO
    inside = neighbour if is_close and not edge.searched else rounded_step(-1)
    values = [inside, edge.value, *(rounded_step(n) for n in range(1, steps + 1))]
    values = [value for value in dict.fromkeys(values) if allowed(value)]
    if not any(value > edge.value if edge.upward else value < edge.value for value in values):
        return []
    return [as_text(value) for value in sorted(values)]


def _step_function(edge: RangeEdge) -> Callable[[int], float]:
    """A function from n to the value that lies n steps past the edge.

    Sizes and rates double or halve. What looks like a share approaches 1 without reaching it. Where zero or negative
    values rule out a ratio, the steps are equal.
    """
    value, known = edge.value, [edge.value, *edge.tried]
    if value <= 0 or min(known) < 0:
        return lambda n: value + n * (value - edge.tried[0])
    if edge.upward and 0.25 <= value < 1 and _looks_like_a_share(known):
        return lambda n: 1 - (1 - value) * (0.8 if value < 0.8 else 0.5) ** n
    return lambda n: value * 2.0 ** (n if edge.upward else -n)


def _looks_like_a_share(values: list[float]) -> bool:
    """A rate is swept over orders of magnitude. A share, such as momentum, is not."""
    return min(values) == 0 or max(values) < 10 * min(values)
