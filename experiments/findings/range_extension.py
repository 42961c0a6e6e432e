"""A winner at the edge of what was tried, and the values that lie beyond it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from mlpcore.keys import as_text

NEAR_EDGE = 0.1  # share of a searched range
PROMISING = 10  # margins, by which a value that beats no other must lead its neighbour
NEAR = 4  # a value that was tried within this factor of the best is tried again beside it


class Edge(NamedTuple):
    value: float  # the winner's
    upward: bool
    tried: list[float]  # the other values, nearest first; of a searched range, its far end
    whole: bool
    searched: bool = False


def edge_of_range(swept: dict[str, Any], value: float) -> Edge | None:
    """`swept` is a search's interval, as config.yaml has it."""
    scale = math.log if swept["log"] else float
    place = (scale(value) - scale(swept["low"])) / (scale(swept["high"]) - scale(swept["low"]))
    if NEAR_EDGE < place < 1 - NEAR_EDGE:
        return None
    return Edge(value, place > 0.5, [swept["low" if place > 0.5 else "high"]], swept["whole"], searched=True)


def edge_of_grid(swept: list[Any], value: float, rivals: pd.DataFrame, margin: float) -> Edge | None:
    """None inside the grid, or where the score has levelled off. `rivals` are the value's comparisons, if any."""
    others = sorted((other for other in swept if other != value), key=lambda other: abs(other - value))
    if not others or min(others) < value < max(others):
        return None
    if not rivals.empty:
        lead = rivals["diff"][rivals["b"].astype(float) == others[0]].abs().min()
        may_be_luck = rivals["low"].notna().any() and not (rivals["verdict"] == "better").any()
        if lead <= margin * (PROMISING if may_be_luck else 1):
            return None
    return Edge(value, value > others[0], others, all(isinstance(number, int) for number in swept))


def beyond(edge: Edge, steps: int, allowed: Callable[[float], bool]) -> list[str]:
    """A value behind the edge, the edge, and so many `steps` past it. Empty if none past it is `allowed`.

    With a value on each side of it, the same winner lies inside the next grid, and the advice cannot go in circles.
    """
    step = _stepper(edge)
    inside = edge.tried[0]
    near = edge.value * inside <= 0 or 1 / NEAR <= inside / edge.value <= NEAR
    back, *onward = (round(step(n)) if edge.whole else float(f"{step(n):.3g}") for n in (-1, *range(1, steps + 1)))
    values = [inside if near and not edge.searched else back, edge.value, *onward]
    values = [value for value in dict.fromkeys(values) if allowed(value)]
    if not any(value > edge.value if edge.upward else value < edge.value for value in values):
        return []
    return [as_text(value) for value in sorted(values)]


def _stepper(edge: Edge) -> Callable[[int], float]:
    """Sizes and rates double or halve. What may be a share stays below 1, and anything else goes in equal steps."""
    value, known = edge.value, [edge.value, *edge.tried]
    if value <= 0 or min(known) < 0:
        return lambda n: value + n * (value - edge.tried[0])
    if edge.upward and 0.25 <= value < 1 and _evenly_spaced(known):
        return lambda n: 1 - (1 - value) * (0.8 if value < 0.8 else 0.5) ** n
    return lambda n: value * 2.0 ** (n if edge.upward else -n)


def _evenly_spaced(values: list[float]) -> bool:
    """Rates are swept over orders of magnitude, and shares are not."""
    return min(values) == 0 or max(values) <= 10 * min(values)
