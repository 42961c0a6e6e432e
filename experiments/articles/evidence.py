"""The tests that a claim can be put to, and how they add up to a verdict. Accuracies are in per cent."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from experiments.analysis.sweep_record import SweepRecord
from experiments.stats.t_intervals import t_interval
from mlpcore.arrays import Array

MARGIN = 0.5  # points; a lead that is surely smaller is none


class Check(NamedTuple):
    rule: str
    passed: bool | None  # None if the seeds cannot tell
    found: str


class Outcome(NamedTuple):
    measured: Array  # a value for each seed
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
    sweeps: dict[str, SweepRecord]

    def __call__(self, design: str, column: str = "test_acc", **settings: object) -> Array:
        """One configuration's score for each seed."""
        values = self._rows(self.sweeps[design].trials, settings)[column].to_numpy(float)
        return np.asarray(100 * values if column.endswith("acc") else values)

    def after(self, design: str, epochs: int, **settings: object) -> Array:
        points = self._rows(self.sweeps[design].curves, settings)
        return np.asarray(100 * points.groupby("seed")["test_acc"].nth(epochs - 1))

    def diverged(self, design: str, **settings: object) -> Array:
        return np.asarray(100.0 * (self._rows(self.sweeps[design].trials, settings)["status"] == "diverged"))

    @staticmethod
    def _rows(table: Any, settings: dict[str, object]) -> Any:
        for name, value in settings.items():
            table = table[table[name] == str(value)]
        return table


def mean(values: Array) -> str:
    return f"{values.mean():.1f}"


def like(what: str, values: Array, figure: float) -> Check:
    """An article reports one run, so it is set against the spread of single runs, not that of their mean."""
    middle, _, high = map(float, t_interval(values))
    reach = max((high - middle) * math.sqrt(len(values) + 1), MARGIN)
    gap = f"{abs(figure - middle):.1f} {'below' if middle < figure else 'above'} the article"
    found = f"{what} gives {middle:.1f}, {gap} (single runs span {values.min():.1f} to {values.max():.1f})"
    seen = values.min() - MARGIN <= figure <= values.max() + MARGIN
    passed = None if abs(figure - middle) <= reach and not seen else abs(figure - middle) <= reach
    return Check(f"a single run can give {figure:g}", passed, found)


def above(what: str, values: Array, bar: float) -> Check:
    middle, low, high = map(float, t_interval(values))
    return Check(f"{what} is above {bar:g}", _settled(low > bar, high <= bar), f"{what} is {middle:.1f}")


def below(what: str, values: Array, bar: float) -> Check:
    middle, low, high = map(float, t_interval(values))
    return Check(f"{what} is below {bar:g}", _settled(high < bar, low >= bar), f"{what} is {middle:.1f}")


def beats(what: str, a: Array, b: Array) -> Check:
    """`what` reads "a beats b". The seeds are paired."""
    middle, low, high = map(float, t_interval(a - b))
    found = (
        f"{what.replace(' beats ', ' against ')}: {mean(a)} and {mean(b)}, {middle:+.1f} ({low:+.1f} to {high:+.1f})"
    )
    return Check(what, _settled(low > 0, high < MARGIN), found)


def _settled(yes: bool, no: bool) -> bool | None:
    return True if yes else False if no else None
