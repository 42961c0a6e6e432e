"""Code that scores itself: a function or a Hydra app. What it returns becomes a result."""

import importlib.util
import math
import random
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from experiments.core.metric import Metric
from experiments.core.plan import Plan
from experiments.core.trial import Result, TrialRow
from experiments.objectives.user_code.parameters import COLUMNS, UsersCode
from mlpcore.errors import InputError, did_you_mean

MARGIN = 0.005  # of the best score, since its units are not known
RENAMED = "_returned"  # ends the name of a score that would clash with another column


class Scored(UsersCode):
    _ranked: str | None = None

    def open(self, plan: Plan) -> list[str]:
        self.options = plan.options
        return self.shadowed(plan)

    def metric(self, results: Collection[Result]) -> Metric:
        scored = [result.scores for result in results if result.scores]
        for scores in scored:
            self._check(scores)
        name, minimize = self._ranked or self.options.metric or "score", bool(self.options.minimize)
        margin = self.options.margin
        if margin is None:
            finite = [scores[name] for scores in scored if math.isfinite(scores[name])]
            best = min(finite, default=0) if minimize else max(finite, default=0)
            margin = float(f"{MARGIN * abs(best):.1g}")
        return Metric(name, name.removesuffix(RENAMED), minimize, margin=margin)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        return {**result.scores, "seconds": round(result.seconds, 5), "evidence": result.error or ""}

    def record(self, plan: Plan) -> dict[str, Any]:
        return {"objective": self.about(plan), "axis": "epoch"}

    def _check(self, scores: dict[str, float]) -> None:
        """Without the key `metric`, the first result settles what is ranked."""
        wanted = self.options.metric
        if self._ranked is None and wanted is None:
            unclashing = [name for name in scores if not name.endswith(RENAMED)]
            self._ranked = "score" if "score" in scores else (unclashing or list(scores))[0]
        elif self._ranked is None:
            self._ranked = f"{wanted}{RENAMED}" if f"{wanted}{RENAMED}" in scores else wanted
        if self._ranked not in scores:
            raise InputError(
                f"{self.name} returned no {self._ranked}.{did_you_mean(self._ranked, scores)}\n"
                f"metric takes a name that it always returns: {', '.join(scores)}. Finished trials are stored."
            )


def measured(returned: Any, keys: Collection[str]) -> tuple[dict[str, float], dict[str, list[float]]]:
    """The scores and the curve, from a number, a dict of numbers, or a generator of either.

    The scores of a generator are the last that it gave under each name, what it returns included.
    """
    if not isinstance(returned, Iterator):
        return _unless_diverged(_numbers(returned, keys)), {}
    points = []
    try:
        while True:
            points.append(_numbers(next(returned), keys))
    except StopIteration as stop:
        ending = _numbers(stop.value, keys) if stop.value is not None or not points else {}
    scores = {name: value for point in points for name, value in point.items()}
    curve = {name: [point.get(name, math.nan) for point in points] for name in scores}
    epochs: list[float] = list(range(1, len(points) + 1))
    last = ending or points[-1]
    return _unless_diverged(last) and scores | ending, {"epoch": epochs} | curve if points else {}


def seed_globally(seed: int, imports: Collection[str]) -> None:
    """For code that takes no seed. `imports` are the names in its import statements."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    # A function that imports torch itself would otherwise go unseeded in each worker's first trial.
    wanted = any(name.partition(".")[0] == "torch" for name in imports)
    if "torch" in sys.modules or (wanted and importlib.util.find_spec("torch")):
        importlib.import_module("torch").manual_seed(seed)


def _numbers(returned: Any, keys: Collection[str]) -> dict[str, float]:
    named = returned if isinstance(returned, Mapping) and returned else {"score": returned}
    numbers = {}
    for name, value in named.items():
        try:
            number = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError):
            number = None
        if number is None or isinstance(value, str):
            what = f"its {name} is {value!r:.60}" if named is returned else f"it gave {value!r:.60}"
            raise TypeError(f"an objective must give a number or a dict of numbers, and {what}")
        numbers[f"{name}{RENAMED}" if name in COLUMNS or name in keys else str(name)] = number
    return numbers


def _unless_diverged(scores: dict[str, float]) -> dict[str, float]:
    return scores if any(map(math.isfinite, scores.values())) else {}
