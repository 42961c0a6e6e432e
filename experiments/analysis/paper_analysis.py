"""The base class of the analyses that take the place of the ranking: methods, a shared setting, and ablations."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import pandas as pd

from experiments.analysis.comparisons import COLUMNS, compare
from experiments.analysis.problems import Design, Problem
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.core.metric import Metric


@dataclass(frozen=True)
class PaperAnalysis(ABC):
    """Results in the form of a paper's table.

    Attributes:
        file_name: that of its CSV, its LaTeX and its plot, without the ending.
        runs: all the runs.
        design: the roles of their keys.
        problems: the runs of each problem.
    """

    file_name: ClassVar[str]
    runs: Runs
    design: Design
    problems: list[Problem]

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The content of its CSV file."""

    @property
    @abstractmethod
    def comparisons(self) -> pd.DataFrame:
        """comparisons.csv. It has the column `problem`."""

    @abstractmethod
    def compared_in(self, comparison: pd.Series) -> list[tuple[Problem, int]]:
        """The configurations that stand behind a row of `comparisons`, each as its problem and its number there."""

    @property
    def reported(self) -> Metric:
        return self.problems[0].reported

    @cached_property
    def tuned_keys(self) -> list[str]:
        """The factors that are neither problems nor methods."""
        return [key for key in self.runs.factors if key not in (self.design.across, self.design.compare)]

    @cached_property
    def overall(self) -> str:
        """What stands in the column `problem` for all problems together."""
        return "run.all" if "all" in self.by_name else "all"

    @cached_property
    def by_name(self) -> dict[str, Problem]:
        return {problem.name: problem for problem in self.problems}

    def open_verdicts(self) -> pd.DataFrame:
        """The unclear comparisons that more seeds could settle."""
        unclear = self.comparisons.query("verdict == 'unclear'")
        if self.runs.matrix.ignores_seeds:
            return unclear[:0]
        data_limits = self.runs.folds or self.runs.few_rows
        return unclear[unclear["seeds_needed"].notna() | unclear["low"].isna()] if data_limits else unclear

    def summary(self, metrics: list[Metric]) -> pd.DataFrame:
        """summary.csv: one problem after another, each with its own ranking."""
        metrics = [*metrics, *([] if self.reported.name in [one.name for one in metrics] else [self.reported])]
        table = pd.concat([summarise(problem.runs, metrics) for problem in self.problems])
        if "n_failed" in table and "n_failed" not in self.runs.factors:  # only the problems with a crash have it
            table["n_failed"] = table["n_failed"].fillna(0).astype(int)
        return table


def joined(comparisons: list[pd.DataFrame]) -> pd.DataFrame:
    """Rows of comparisons.csv in one table, whose first columns are those of any other sweep."""
    table = pd.concat(comparisons, ignore_index=True) if comparisons else pd.DataFrame()
    table = table.reindex(columns=list(dict.fromkeys([*COLUMNS, "problem", *table])))
    return table.astype({"seeds_needed": "Int64"})


def compare_two(problem: Problem, a: int, b: int, alpha: float) -> pd.DataFrame:
    """The row of comparisons.csv for two configurations of a problem, on the reported score."""
    row = compare(problem.tested({a: "a", b: "b"}, alpha))
    return row.assign(a_at=problem.runs.names[a], b_at=problem.runs.names[b], problem=problem.name)


def scores_of(tested: Runs) -> pd.DataFrame:
    """The mean, low, high, runs, n_diverged and could_be_best of each level of `Problem.tested`, indexed by it."""
    summary = summarise(tested, [tested.metric]).sort_index().set_index(tested.factors[0])
    names = {f"{tested.metric.name}_{part}": part for part in ("mean", "low", "high")} | {"n": "runs"}
    return summary[[*names, "n_diverged", "could_be_best"]].rename(columns=names).rename(index=str)
