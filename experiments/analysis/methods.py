"""methods.csv: each method tuned on each problem and reported on the test score, and its aggregates over problems."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import compare
from experiments.analysis.paper_analysis import PaperAnalysis, joined, scores_of
from experiments.analysis.pooled_scores import PooledScores
from experiments.analysis.problems import Problem, with_own_columns
from experiments.analysis.runs import Runs
from experiments.stats.aggregates import Bootstrap, percentile_interval, signed_rank_test
from experiments.stats.multiple_comparisons import ALL_PAIRS_UP_TO
from experiments.stats.t_intervals import ALPHA


@dataclass(frozen=True)
class Methods(PaperAnalysis):
    """The comparison that the key `compare` asks for."""

    file_name = "methods"

    @cached_property
    def chosen(self) -> dict[str, dict[str, int]]:
        """For each problem and method, the number of its best configuration on the metric that chooses."""
        chosen = {}
        for problem in self.problems:
            ranked = problem.runs.configurations[self.design.compare].iloc[problem.runs.ranking]
            best = ranked.drop_duplicates().sort_values()
            tested = {method: index for index, method in best.items() if problem.is_tested[index]}
            if tested and not problem.runs.diverged.all():
                chosen[problem.name] = tested
        return chosen

    @cached_property
    def tested(self) -> dict[str, Runs]:
        """For each problem, the chosen configurations on the reported score."""
        return {
            name: self.by_name[name].tested({index: method for method, index in chosen.items()})
            for name, chosen in self.chosen.items()
        }

    @cached_property
    def methods(self) -> list[str]:
        """Those that have a score, in the order in which they were given."""
        scored = {method for chosen in self.chosen.values() for method in chosen}
        return [method for method in self.runs.table[self.design.compare].cat.categories if method in scored]

    @cached_property
    def complete(self) -> list[str]:
        """The problems on which every method has a score. Only these are aggregated."""
        return [name for name, chosen in self.chosen.items() if len(chosen) == len(self.methods)]

    @cached_property
    def pooled(self) -> PooledScores | None:
        """None if there are no problems to aggregate."""
        if not self.design.across or not self.complete:
            return None
        return PooledScores(self.methods, [self.tested[name] for name in self.complete])

    @cached_property
    def bootstraps(self) -> list[Bootstrap]:
        """One for each method, of its normalised scores."""
        assert self.pooled
        rng, n_runs = np.random.default_rng(0), int(np.isfinite(self.pooled.scores).sum())
        return [Bootstrap(scores, rng, n_runs) for scores in self.pooled.scores]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each problem and method, with the columns of `scores_of`."""
        parts = [
            scores_of(runs).rename_axis("method").reset_index().assign(problem=name)
            for name, runs in self.tested.items()
        ]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """A row for each method, in the order of `methods`: its mean, interquartile mean and mean rank."""
        pooled = self.pooled
        assert pooled
        rows = []
        for bootstrap in self.bootstraps:
            widening = bootstrap.widening(self.runs.matrix.fold_overlap)
            mean, iqm = (percentile_interval(one, widening) for one in (bootstrap.mean(), bootstrap.iqm()))
            rows.append([*map(float, (*mean, *iqm)), bootstrap.counts.sum()])
        table = pd.DataFrame(rows, columns=["mean", "low", "high", "iqm", "iqm_low", "iqm_high", "runs"])
        ranks = pd.DataFrame(pooled.means.round(12)).rank(ascending=pooled.sign < 0).mean(axis=1)
        beaten = self.against_best.query("verdict == 'better'")["b"]
        table = table.assign(method=self.methods, problem=self.overall, mean_rank=ranks)
        return table.assign(could_be_best=~table["method"].isin(beaten))

    @cached_property
    def table(self) -> pd.DataFrame:
        ours = pd.concat([self.cells, *([self.aggregates] if self.pooled else [])], ignore_index=True)
        extra = ["iqm", "iqm_low", "iqm_high", "mean_rank"] if self.pooled else []
        ours = ours[["method", "problem", "mean", "low", "high", "runs", "could_be_best", *extra]]
        keys = [
            self.by_name[name].runs.configurations.loc[list(chosen.values()), self.tuned_keys]
            for name, chosen in self.chosen.items()
        ]
        return with_own_columns(ours, pd.concat(keys, ignore_index=True), before="could_be_best")

    @cached_property
    def overall_verdicts(self) -> pd.DataFrame:
        """Each pair of methods over all problems, with the one that ranks higher as `a`."""
        assert self.pooled
        order = self.pooled.ranking
        all_pairs = len(order) <= ALL_PAIRS_UP_TO
        pairs = list(combinations(order, 2)) if all_pairs else [(order[0], other) for other in order[1:]]
        a, b = np.array(pairs, int).reshape(-1, 2).T
        table = self.pooled.compare(a, b).assign(factor=self.design.compare, problem=self.overall)
        return table.join(pd.DataFrame([self._beyond_means(*pair) for pair in pairs]))

    @property
    def against_best(self) -> pd.DataFrame:
        """The rows of `overall_verdicts` for the best method."""
        return self.overall_verdicts.head(len(self.methods) - 1)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        parts = [self.overall_verdicts] if self.pooled else []
        for name, runs in self.tested.items():
            at = {method: self.by_name[name].runs.names[index] for method, index in self.chosen[name].items()}
            rows = compare(runs).assign(factor=self.design.compare, problem=name)
            parts.append(rows.assign(a_at=rows["a"].map(at), b_at=rows["b"].map(at)))
        return joined([part for part in parts if len(part)])

    def compared_in(self, comparison: pd.Series) -> list[tuple[Problem, int]]:
        names = self.complete if comparison["problem"] == self.overall else [comparison["problem"]]
        return [(self.by_name[name], self.chosen[name][comparison[side]]) for name in names for side in "ab"]

    def _beyond_means(self, a: int, b: int) -> dict[str, Any]:
        """How often one method beats another, and the verdict on problems like these."""
        assert self.pooled
        first, second = (self.bootstraps[index] for index in (a, b)[:: self.pooled.sign])
        widening = np.max([one.widening(self.runs.matrix.fold_overlap) for one in (first, second)])
        chance = map(float, percentile_interval(first.beats(second), widening))
        leads = (self.pooled.sign * (self.pooled.means[a] - self.pooled.means[b])).round(12)
        p, side = signed_rank_test(leads)
        p = min(1.0, p * self.pooled.n_pairs)
        return dict(zip(["improvement", "improvement_low", "improvement_high"], chance, strict=True)) | {
            "problems_ahead": int((leads > 0).sum()),
            "wilcoxon_p": p,
            "wilcoxon_verdict": "unclear" if p >= ALPHA else "better" if side > 0 else "worse",
        }
