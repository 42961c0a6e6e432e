"""The statistical checks of a claim, and how they add up to a verdict. Accuracies are in per cent."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from experiments.analysis.sweep_record import SweepRecord
from experiments.stats.t_intervals import t_interval
from mlpcore.arrays import Array

MARGIN = 0.5  # in percentage points. A lead that is surely smaller than this counts as none


class Check(NamedTuple):
    """The result of one check.

    Attributes:
        rule: what must be true, in words.
        passed: whether it is true. None if the seeds cannot tell.
        found: what was measured, in words.
    """

    rule: str
    passed: bool | None
    found: str


class Outcome(NamedTuple):
    """The result of testing one claim.

    Attributes:
        measured: (seeds,) the quantity that the claim is about.
        unit: the unit of that quantity.
        checks: the claim holds if all of these pass.
        remark: sentences to add to the explanation.
    """

    measured: Array
    unit: str
    checks: list[Check]
    remark: str = ""

    @property
    def verdict(self) -> str:
        outcomes = {check.passed for check in self.checks}
        if False in outcomes:
            return "partly" if True in outcomes else "refuted"
        return "unclear" if None in outcomes else "holds"


@dataclass(frozen=True)
class Evidence:
    """Looks up scores in the sweeps. A `design` is the name of a sweep in `grids.DESIGNS`."""

    sweeps: dict[str, SweepRecord]

    def __call__(self, design: str, column: str = "test_acc", **settings: object) -> Array:
        """One configuration's score for each seed."""
        values = self._rows(self.sweeps[design].trials, settings)[column].to_numpy(float)
        return np.asarray(100 * values if column.endswith("acc") else values)

    def after_epochs(self, design: str, epochs: int, **settings: object) -> Array:
        """(seeds,) one configuration's test accuracy after that many epochs."""
        points = self._rows(self.sweeps[design].curves, settings)
        return np.asarray(100 * points.groupby("seed", observed=True)["test_acc"].nth(epochs - 1))

    def diverged(self, design: str, **settings: object) -> Array:
        """(trials,) 100 for each trial with these settings that diverged, and 0 for the others."""
        return np.asarray(100.0 * (self._rows(self.sweeps[design].trials, settings)["status"] == "diverged"))

    @staticmethod
    def _rows(table: Any, settings: dict[str, object]) -> Any:
        for name, value in settings.items():
            table = table[table[name] == str(value)]
        return table


def mean(values: Array) -> str:
    """The mean as text, to one decimal place."""
    return f"{values.mean():.1f}"


def like(what: str, values: Array, figure: float) -> Check:
    """Check that a single run could give the article's figure.

    An article reports one run, so the figure is compared with the prediction interval of a run, not that of the mean.
    """
    middle, _, high = map(float, t_interval(values))
    half_width = max((high - middle) * math.sqrt(len(values) + 1), MARGIN)
    side = "below" if middle < figure else "above"
    gap = f"{abs(figure - middle):.1f} {side} the article"
    found = f"{what} gives {middle:.1f}, {gap} (single runs span {values.min():.1f} to {values.max():.1f})"
    is_plausible = abs(figure - middle) <= half_width
    was_observed = values.min() - MARGIN <= figure <= values.max() + MARGIN
    passed = None if is_plausible and not was_observed else is_plausible
    return Check(f"a single run can give {figure:g}", passed, found)


def above(what: str, values: Array, bar: float) -> Check:
    """Check that the confidence interval of the mean lies above `bar`.

    Example:
        >>> above("accuracy", np.array([90.0, 91.0, 92.0]), 80)
        Check(rule='accuracy is above 80', passed=True, found='accuracy is 91.0')
    """
    middle, low, high = map(float, t_interval(values))
    return Check(f"{what} is above {bar:g}", _settled(low > bar, high <= bar), f"{what} is {middle:.1f}")


def below(what: str, values: Array, bar: float) -> Check:
    """Check that the confidence interval of the mean lies below `bar`."""
    middle, low, high = map(float, t_interval(values))
    return Check(f"{what} is below {bar:g}", _settled(high < bar, low >= bar), f"{what} is {middle:.1f}")


def beats(what: str, a: Array, b: Array) -> Check:
    """Check that `a` is higher than `b`. Both are (seeds,) and paired. `what` has the form "this beats that"."""
    middle, low, high = map(float, t_interval(a - b))
    pair = what.replace(" beats ", " against ")
    found = f"{pair}: {mean(a)} and {mean(b)}, {middle:+.1f} ({low:+.1f} to {high:+.1f})"
    return Check(what, _settled(low > 0, high < MARGIN), found)


def _settled(yes: bool, no: bool) -> bool | None:
    if yes:
        return True
    return False if no else None
