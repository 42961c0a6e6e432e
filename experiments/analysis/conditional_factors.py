"""Conditional factors, such as an SVM's C beside a forest's depth. Each is analysed on the runs that it applies to."""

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

MIN_SAMPLED_VALUES = 5  # a factor with this many values, few of them repeated, was sampled at random


@dataclass(frozen=True)
class RunSubset:
    """The runs to which some factors apply.

    Attributes:
        runs: those runs. Their factors are the ones that vary among them and apply to all of them.
        own: the factors that apply to exactly these runs.
        nested: the factors that apply to only some of these runs.
        scope: which runs these are, such as "model=svm". Empty if they are all the runs.
        factors: those of all the runs, which name a configuration in full.
    """

    runs: Runs
    own: list[str]
    nested: list[str]
    scope: str
    factors: list[str]

    @cached_property
    def compared(self) -> Runs:
        """The runs as the verdicts see them.

        A nested factor from a grid is taken at its best value, like any other factor. If the nested factors were
        sampled at random, they are averaged over instead, and this is `runs` itself.
        """
        if self.runs.listed:
            return replace(self.runs, factors=self.factors) if self.factors != self.runs.factors else self.runs
        with_nested = replace(self.runs, factors=[*self.runs.factors, *self.nested])
        sampled = np.median(with_nested.counts) == 1 or any(_is_sampled(with_nested, name) for name in self.nested)
        return self.runs if sampled or not self.nested else with_nested

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The rows of `compare` for the subset's own factors."""
        table = compare(self.compared)
        if self.compared.sampled:  # on average, an idle factor's range also gets the credit for what was tried with it
            idle = table["factor"].isin(self.runs.varied) & ~table["factor"].isin(self.importance.credited)
            withdrawn = idle & table["verdict"].isin(["better", "worse"])
            table.loc[withdrawn, ["low", "high", "p", "verdict"]] = [np.nan, np.nan, np.nan, "unclear"]
        return table[table["factor"].isin(self.own)] if self.scope or self.nested else table

    @cached_property
    def importance(self) -> VarianceShares:
        """The shares of the variance among these runs."""
        return variance_shares(self.runs.on_one_score())


def split_by_condition(runs: Runs) -> list[RunSubset]:
    """Split the runs by which factors apply to them.

    Returns:
        First all the runs, with the factors that always apply. Then the runs of each set of conditional factors.
    """
    active = {factor: (runs.table[factor] != INACTIVE).to_numpy() for factor in runs.factors}
    if all(applies.all() for applies in active.values()):
        return [RunSubset(runs, runs.factors, [], "", runs.factors)]
    every_row = np.ones(len(runs.table), bool)
    distinct_masks = {rows.tobytes(): rows for rows in (every_row, *active.values())}
    subsets = []
    for rows in distinct_masks.values():
        table = runs.table[rows]
        table = table.assign(
            **{key: as_factor(table[key].astype(str), table[key].cat.categories) for key in runs.factors}
        )
        varied = [factor for factor in runs.factors if len(set(table[factor]) - {INACTIVE}) > 1]
        own = [factor for factor in varied if (active[factor] == rows).all()]
        throughout = [factor for factor in varied if active[factor][rows].all()]
        nested = [factor for factor in varied if factor not in throughout]
        if own or rows.all():
            within = replace(runs, table=table, factors=throughout)
            subsets.append(RunSubset(within, own, nested, _scope(runs, rows, own), runs.factors))
    return subsets


def ruled_out(runs: Runs, overall: RunSubset) -> Array:
    """(configurations,) true for those that cannot be the best, although they have too few runs to show it alone.

    Randomly sampled configurations mostly ran once. One is ruled out if its value of some factor lost to the winner's
    value on average, and it also trails every run with the winner's value. `overall` is the subset of all the runs.
    """
    lost = np.zeros(len(runs.means), bool)
    averages_over_nested = overall.nested and overall.compared is overall.runs
    if not averages_over_nested:
        return lost
    for factor in overall.own:
        values = runs.configurations[factor]
        best = values[runs.ranking[0]]
        beaten = against_best(overall.comparisons, factor, best).query("verdict == 'better'")["b"]
        lost |= values.isin(beaten).to_numpy() & (runs.means < np.nanmin(runs.matrix.scores[values == best]))
    return lost


def overall_importance(subsets: list[RunSubset]) -> VarianceShares:
    """The shares of all the variance. What a conditional factor explains is taken out of the first subset's noise."""
    importance = subsets[0].importance
    if len(subsets) == 1:
        return importance
    shares = importance.shares.set_index("term")["share"].copy()
    for subset in subsets[1:]:
        squares = _sum_of_squares(subset.runs)
        weight = squares / _sum_of_squares(subsets[0].runs) if squares else 0
        within = subset.importance.shares.set_index("term")["share"]
        interactions = [term for term in within.index if ":" in term and set(term.split(":")) & set(subset.own)]
        for term in dict.fromkeys([*subset.own, *interactions]):
            shares[term] = min(weight * within.get(term, 0), shares["noise"])
            shares["noise"] -= shares[term]
    credited = [key for subset in subsets for key in subset.importance.credited if key in subset.own]
    ordered = shares.sort_values(ascending=False, kind="stable").reset_index()
    return importance._replace(shares=ordered, credited=credited)


def _sum_of_squares(runs: Runs) -> float:
    return float(np.var(runs.table[runs.metric.name]) * len(runs.table))


def _is_sampled(runs: Runs, factor: str) -> bool:
    values = runs.configurations[factor]
    values = values[values != INACTIVE]
    return bool(values.nunique() >= MIN_SAMPLED_VALUES and not runs.paired and values.nunique() > len(values) / 2)


def _scope(runs: Runs, rows: Array, own: list[str]) -> str:
    """Describe these rows by the values of another factor, such as "model=svm", or else as "C is set"."""
    if rows.all():
        return ""
    for factor in runs.factors:
        if factor in own:
            continue
        values = list(runs.table[factor][rows].sort_values().unique())
        if INACTIVE not in values and len(values) <= 4 and (runs.table[factor].isin(values) == rows).all():
            return f"{factor}={listed(values, word='or')}"
    return f"{own[0]} is set"
