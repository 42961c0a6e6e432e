"""problems.csv: the one setting that does best over all problems, and what it loses on each to that one's own best."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.paper_analysis import PaperAnalysis, compare_two, joined, scores_of
from experiments.analysis.pooled_scores import PooledScores
from experiments.analysis.problems import Problem, with_own_columns
from experiments.analysis.runs import names_of
from experiments.core.metric import Metric
from experiments.stats.t_intervals import ALPHA

COLUMNS = ["problem", "mean", "low", "high", "runs", "own_mean", "own_low", "own_high", "loss", "loss_low", "loss_high"]


@dataclass(frozen=True)
class SharedSetting(PaperAnalysis):
    """The analysis that the key `across` asks for by itself. A setting is a value for each of the other keys."""

    file_name = "problems"

    @cached_property
    def settings(self) -> dict[str, dict[str, int]]:
        """For each problem that has a score, the number of each setting's configuration."""
        return {
            problem.name: {name: index for index, name in enumerate(problem.names(self.tuned_keys))}
            for problem in self.problems
            if not problem.runs.diverged.all()
        }

    @cached_property
    def pooled(self) -> PooledScores | None:
        """The settings that ran on every problem, on the metric that chooses. None if none did."""
        first, *others = self.settings.values()
        names = [name for name in first if all(name in settings for settings in others)]
        if not names:
            return None
        problems = []
        for name, settings in self.settings.items():
            runs = self.by_name[name].runs
            choosing = replace(self.by_name[name], reported=runs.metric, held_out=runs.validation_set)
            problems.append(choosing.tested({settings[setting]: setting for setting in names}))
        return PooledScores(names, problems)

    @property
    def best(self) -> str | None:
        """The name of the setting with the best mean normalised score."""
        return self.pooled.names[self.pooled.ranking[0]] if self.pooled else None

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The best setting against each other one, nearest first."""
        if not self.pooled:
            return joined([])
        best, others = self.pooled.ranking[0], self.pooled.ranking[1:]
        rows = self.pooled.compare(np.full(len(others), best), others)
        return joined([rows.assign(factor="setting", problem=self.overall)])

    @cached_property
    def losses(self) -> pd.DataFrame:
        """A row for each problem, with `COLUMNS`, a `verdict` on its own best setting, and that setting as `own`."""
        rows = [self._loss_on(self.by_name[name]) for name in self.settings]
        return pd.DataFrame(rows).reindex(columns=[*COLUMNS, "verdict", "own"]).astype({"runs": "Int64"})

    @cached_property
    def table(self) -> pd.DataFrame:
        problems = [self.by_name[name].runs for name in self.settings]
        keys = [runs.configurations.loc[runs.ranking[:1], self.tuned_keys] for runs in problems]
        return with_own_columns(self.losses.drop(columns="own"), pd.concat(keys, ignore_index=True))

    def compared_in(self, comparison: pd.Series) -> list[tuple[Problem, int]]:
        return [(self.by_name[name], own[comparison[side]]) for name, own in self.settings.items() for side in "ab"]

    def summary(self, metrics: list[Metric]) -> pd.DataFrame:
        """One setting after another, best first, with a row for each problem."""
        table = super().summary(metrics)
        if not self.pooled:
            return table
        places = {self.pooled.names[index]: place for place, index in enumerate(self.pooled.ranking)}
        names = pd.Series(names_of(table[self.tuned_keys]))
        unbeaten = [self.best, *self.comparisons.query("verdict != 'better'")["b"]]
        table["could_be_best"] = names.isin(unbeaten).to_numpy()
        return table.iloc[np.argsort(names.map(places).to_numpy(float), kind="stable")]

    def _loss_on(self, problem: Problem) -> dict[str, object]:
        own, shared = int(problem.runs.ranking[0]), self.settings[problem.name].get(self.best or "")
        row: dict[str, object] = {"problem": problem.name, "own": problem.names(self.tuned_keys)[own]}
        if problem.is_tested[own]:
            row |= scores_of(problem.tested({own: "own"})).iloc[0].add_prefix("own_").to_dict()
        if shared is None or not problem.is_tested[shared]:
            return row
        row |= scores_of(problem.tested({shared: "shared"})).iloc[0].to_dict()
        if shared == own:
            return row | {"loss": 0.0}
        if not problem.is_tested[own]:
            return row
        gap, sign = compare_two(problem, own, shared, ALPHA / len(self.settings)).iloc[0], self.reported.sign
        low, high = (sign * gap[end] for end in ("low", "high")[::sign])
        return row | {"loss": sign * gap["diff"], "loss_low": low, "loss_high": high, "verdict": gap["verdict"]}
