"""Turning what a user's code returns or yields into scores and a learning curve."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from experiments.objectives.user_code.parameters import OUR_COLUMNS

RENAMED = "_returned"  # is added to the name of a score that would clash with another column

Scores = dict[str, float]


def scores_and_curve(returned: Any, keys: Collection[str]) -> tuple[Scores, dict[str, list[float]]]:
    """Read a number, a dict of numbers, or a generator of either. A generator is run to its end.

    Args:
        returned: what the code gave.
        keys: the other columns of the trial, which a score's name must not clash with.

    Returns:
        The last value under each name, which is empty if the trial diverged, and the curve of a generator.

    Example:
        >>> scores_and_curve(iter([{"loss": 0.9}, {"loss": 0.4}]), keys=["lr"])
        ({'loss': 0.4}, {'epoch': [1, 2], 'loss': [0.9, 0.4]})
    """
    if not isinstance(returned, Iterator):
        scores = _as_scores(returned, keys)
        return ({} if _diverged(scores) else scores), {}
    steps = []
    try:
        while True:
            steps.append(_as_scores(next(returned), keys))
    except StopIteration as stop:  # it holds what the generator returned
        final = _as_scores(stop.value, keys) if stop.value is not None or not steps else {}
    latest = {name: value for step in steps for name, value in step.items()}
    curve: dict[str, list[float]] = {}
    if steps:
        curve = {"epoch": list(range(1, len(steps) + 1))}
        curve |= {name: [step.get(name, math.nan) for step in steps] for name in latest}
    return ({} if _diverged(final or steps[-1]) else latest | final), curve


def _as_scores(returned: Any, keys: Collection[str]) -> Scores:
    named = returned if isinstance(returned, Mapping) and returned else {"score": returned}
    scores = {}
    for name, value in named.items():
        try:
            number = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError):
            number = None
        if number is None or isinstance(value, str):
            what = f"its {name} is {value!r:.60}" if named is returned else f"it gave {value!r:.60}"
            raise TypeError(f"an objective must give a number or a dict of numbers, and {what}")
        scores[f"{name}{RENAMED}" if name in OUR_COLUMNS or name in keys else str(name)] = number
    return scores


def _diverged(scores: Scores) -> bool:
    return not any(map(math.isfinite, scores.values()))
