"""ablations.csv: each change to a baseline, and its effect on the score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.paper_analysis import PaperAnalysis, compare_two, joined, scores_of
from experiments.analysis.problems import Problem
from experiments.analysis.runs import names_of
from experiments.core.space import INACTIVE
from experiments.stats.t_intervals import ALPHA

BASELINE = "baseline"
COLUMNS = ["change", "mean", "low", "high", "runs", "effect", "effect_low", "effect_high", "p", "verdict"]
MAX_CANDIDATES = 500  # configurations, among which a baseline that does not stand first is looked for


@dataclass(frozen=True)
class Ablations(PaperAnalysis):
    """The analysis that the key `ablate` asks for. Under `across`, each problem has its own effects."""

    file_name = "ablations"

    @cached_property
    def tried(self) -> pd.DataFrame:
        """Each setting's values as text, in the order of the trials. Those that only crashed are among them."""
        tables = [self.runs.table, *([] if self.runs.failed is None else [self.runs.failed])]
        return pd.concat([table[self.tuned_keys].astype(str) for table in tables]).sort_index().drop_duplicates()

    @cached_property
    def baseline(self) -> pd.Series:
        """The first setting that is one change away from every other. Failing that, the first setting."""
        for _, setting in self.tried.head(MAX_CANDIDATES).iterrows():
            if ((self.tried != setting) & (self.tried != INACTIVE) & (setting != INACTIVE)).sum(axis=1).max() <= 1:
                return setting
        return self.tried.iloc[0]

    @cached_property
    def changes(self) -> list[str]:
        """The name of every setting that was tried, such as "dropout=0". The first is `BASELINE`."""
        return list(dict.fromkeys([BASELINE, *self._changes_in(self.tried)]))

    @cached_property
    def numbers(self) -> dict[str, dict[str, int]]:
        """For each problem, the number of the configuration of each change that has a score."""
        numbers = {}
        for problem in self.problems:
            names = self._changes_in(problem.runs.configurations[self.tuned_keys].astype(str))
            own = {name: index for index, name in enumerate(names) if problem.is_tested[index]}
            numbers[problem.name] = {name: own[name] for name in self.changes if name in own}
        return numbers

    def has_baseline(self, problem: Problem) -> bool:
        """Whether the baseline has a measured score there."""
        index = self.numbers[problem.name].get(BASELINE)
        return index is not None and not problem.runs.all_diverged[index]

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each change against the baseline. The intervals of one problem all hold together."""
        rows = []
        for problem in filter(self.has_baseline, self.problems):
            (_, baseline), *changed = self.numbers[problem.name].items()
            for change, index in changed:
                row = compare_two(problem, index, baseline, ALPHA / len(changed))
                rows.append(row.assign(factor="change", a=change, b=BASELINE))
        return joined(rows)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each problem and change, with `COLUMNS`, `problem`, `n_diverged` and `seeds_needed`."""
        scores = {
            name: scores_of(self.by_name[name].tested({index: change for change, index in numbers.items()}))
            for name, numbers in self.numbers.items()
            if numbers
        }
        every_row = pd.MultiIndex.from_product([list(self.by_name), self.changes], names=["problem", "change"])
        table = pd.concat(scores).reindex(every_row).reset_index()
        names = {"a": "change", "diff": "effect", "low": "effect_low", "high": "effect_high"}
        effects = self.comparisons.rename(columns=names).astype({"problem": str, "change": str})
        table = table.merge(effects, "left", ["problem", "change"]).fillna({"runs": 0, "n_diverged": 0})
        return table.astype({"runs": int, "n_diverged": int})

    @property
    def table(self) -> pd.DataFrame:
        return self.effects[[*COLUMNS, "n_diverged", *(["problem"] if self.design.across else [])]]

    def compared_in(self, comparison: pd.Series) -> list[tuple[Problem, int]]:
        name = comparison["problem"]
        return [(self.by_name[name], self.numbers[name][comparison[side]]) for side in "ab"]

    def _changes_in(self, settings: pd.DataFrame) -> list[str]:
        differs = settings != self.baseline
        names = names_of(settings.where(differs, INACTIVE))
        return [str(name) for name in np.where(differs.any(axis=1), names, BASELINE)]
