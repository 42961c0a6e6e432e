"""Parameters that apply to only some runs, such as an SVM's C beside a forest's depth. Each is judged on those runs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, compare
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import VarianceShares, variance_shares
from experiments.core.formatting import listed
from experiments.core.space import INACTIVE
from mlpcore.arrays import Array

DRAWN_FROM = 5  # values, few of them tried twice, that show a parameter to be drawn at random


@dataclass(frozen=True)
class Part:
    """The runs to which the factors in `own` apply.

    Of the other factors, `runs` has those that apply throughout, and `nested` names those that apply to only some.
    `scope` says which runs these are, such as "model=svm", and is empty for all of them.
    """

    runs: Runs
    own: list[str]
    nested: list[str]
    scope: str

    @cached_property
    def judged(self) -> Runs:
        """A nested factor from a grid is taken at its best, like any other. One drawn at random is averaged over."""
        whole = replace(self.runs, factors=[*self.runs.factors, *self.nested])
        drawn = np.median(whole.counts) == 1 or any(_is_drawn(whole, factor) for factor in self.nested)
        return self.runs if drawn or not self.nested else whole

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """As `compare` gives them, for the part's own factors."""
        table = compare(self.judged)
        return table[table["factor"].isin(self.own)] if self.scope or self.nested else table

    @cached_property
    def importance(self) -> VarianceShares:
        """Of the variance among these runs."""
        return variance_shares(self.runs)


def parts_of(runs: Runs) -> list[Part]:
    """First all the runs, with the factors that always apply; then each set of runs that other factors vary in."""
    active = {factor: (runs.table[factor] != INACTIVE).to_numpy() for factor in runs.factors}
    if all(applies.all() for applies in active.values()):
        return [Part(runs, runs.factors, [], "")]
    parts = []
    for rows in {rows.tobytes(): rows for rows in (np.ones(len(runs.table), bool), *active.values())}.values():
        table = runs.table[rows]
        table = table.assign(**{factor: as_factor(table[factor].astype(str)) for factor in runs.factors})
        varied = [factor for factor in runs.factors if len(set(table[factor]) - {INACTIVE}) > 1]
        own = [factor for factor in varied if (active[factor] == rows).all()]
        throughout = [factor for factor in varied if active[factor][rows].all()]
        nested = [factor for factor in varied if factor not in throughout]
        if own or rows.all():
            parts.append(Part(replace(runs, table=table, factors=throughout), own, nested, _scope(runs, rows, own)))
    return parts


def outclassed(runs: Runs, whole: Part) -> Array:
    """(configuration,): whether its value lost to the winner's on average, and it trails every run of that value.

    Configurations that were drawn at random mostly ran once, so they cannot show that by themselves.
    """
    lost = np.zeros(len(runs.means), bool)
    for factor in whole.own if whole.nested and whole.judged is whole.runs else ():
        values = runs.configurations[factor]
        best = values[runs.ranking[0]]
        beaten = against_best(whole.comparisons, factor, best).query("verdict == 'better'")["b"]
        lost |= values.isin(beaten).to_numpy() & (runs.means < np.nanmin(runs.matrix.scores[values == best]))
    return lost


def whole_importance(parts: list[Part]) -> VarianceShares:
    """Shares of all the variance. What a conditional factor explains comes out of the first part's noise."""
    split = parts[0].importance
    if len(parts) == 1:
        return split
    shares = split.shares.set_index("term")["share"].copy()
    for part in parts[1:]:
        weight = _squares(part.runs) / _squares(parts[0].runs) if _squares(part.runs) else 0
        within = part.importance.shares.set_index("term")["share"]
        for factor in part.own:
            shares[factor] = min(weight * within.get(factor, 0), shares["noise"])
            shares["noise"] -= shares[factor]
    return split._replace(shares=shares.sort_values(ascending=False, kind="stable").reset_index())


def _squares(runs: Runs) -> float:
    return float(np.var(runs.table[runs.metric.name]) * len(runs.table))


def _is_drawn(runs: Runs, factor: str) -> bool:
    values = runs.configurations[factor]
    values = values[values != INACTIVE]
    return bool(values.nunique() >= DRAWN_FROM and not runs.paired and values.nunique() > len(values) / 2)


def _scope(runs: Runs, rows: Array, own: list[str]) -> str:
    """The values of another factor that pick out these rows, if there are such."""
    if rows.all():
        return ""
    for factor in (factor for factor in runs.factors if factor not in own):
        values = list(runs.table[factor][rows].sort_values().unique())
        if INACTIVE not in values and len(values) <= 4 and (runs.table[factor].isin(values) == rows).all():
            return f"{factor}={listed(values, word='or')}"
    return f"{own[0]} is set"
