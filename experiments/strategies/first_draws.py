"""The key `first`: the configurations that a search tries before any other."""

from typing import Any

import numpy as np

from experiments.core.key_rules import as_list
from experiments.core.plan import Plan
from experiments.core.space import Interval, Point
from experiments.strategies.unit_cube import Draw, UnitCube
from mlpcore.errors import InputError


def first_draws(plan: Plan, cube: UnitCube) -> list[Draw]:
    """Raises InputError for one that is not in the space. A key that one leaves out gets the middle of its range."""
    draws = [_draw_of(values, plan, cube) for values in plan.options.first]
    if not all(map(cube.allows, draws)):
        raise InputError("first has a configuration that skip leaves out. Remove it from one of the two.")
    return list(dict.fromkeys(draws))


def _draw_of(values: dict[str, Any], plan: Plan, cube: UnitCube) -> Draw:
    if unswept := [key for key in values if key not in plan.space.values]:
        raise InputError(f"first sets {unswept[0]}, which is not swept. Give it a range or a list, or leave it out.")
    groups = plan.space.config_groups
    values = {key: value if key in groups else plan.parameters.canonical(key, value) for key, value in values.items()}
    draw: list[float | None] = []
    for (name, factor), axis in zip(cube.factors.items(), cube.axes, strict=True):
        given = {key: value for key, value in values.items() if key in ([name] if name in values else name.split("/"))}
        drawn = _drawn(given, factor) if given else axis.draw_at(0.5)
        if drawn is None:
            text = " ".join(f"{key}={plan.parameters.format(value)}" for key, value in given.items())
            raise InputError(f"first has {text}, which is not among the values that are searched. Add it to them.")
        draw.append(drawn)
    return cube.without_inactive(tuple(draw))


def _drawn(given: Point, factor: list[Point] | Interval) -> float | None:
    """The factor's entry in a draw that has these values. None if it cannot have them."""
    if isinstance(factor, list):
        return next((index for index, level in enumerate(factor) if level | given == level), None)
    return number_within(next(iter(given.values())), factor)


def number_within(value: Any, interval: Interval) -> float | None:
    """The value as a search would draw it from the interval. None if it could not. One hidden layer is a number."""
    number, *more = as_list(value) or [None]
    if more or isinstance(number, bool) or not isinstance(number, int | float | np.number):
        return None
    if not interval.low <= number <= interval.high or (interval.whole and number != int(number)):
        return None
    return int(number) if interval.whole else float(number)
