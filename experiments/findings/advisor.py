"""The base class for a sweep's warnings, diagnoses, advice and limits. Each kind of objective extends it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted
from experiments.findings.command_syntax import Grid
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.findings.lost_trials import lost_trial_findings
from experiments.findings.mixed_versions import mixed_versions
from experiments.findings.names import full_name, full_names
from experiments.findings.next_steps import NextSteps, swept_grid
from experiments.findings.range_extension import RangeEdge
from experiments.findings.suggested_commands import Commands
from experiments.stats.seed_allocation import WINNER_SEEDS
from mlpcore.arrays import Array


class Advisor:
    """Writes the findings that need more than the scores: what failed, why, and what to run next.

    Args:
        sweep: the sweep's record.
        runs: the runs to advise on. They are `sweep.runs`, or `sweep.explored` for what a search explored.

    Attributes:
        commands: writes the commands that the findings suggest.
        winner_settings: the winner's value of each of the objective's keys, as text.
    """

    def __init__(self, sweep: SweepRecord, runs: Runs) -> None:
        self.config = sweep.config
        self.trials = sweep.trials
        self.runs = runs
        self.commands = Commands(sweep.config, self.defaults())
        self.winner_settings = self.settings_of(runs.winner_runs.iloc[0])

    def defaults(self) -> dict[str, str]:
        """Each of the objective's keys, with its default as text."""
        return dict(self.config["objective"]["defaults"])

    def answers(self) -> Iterator[Finding]:
        """The answer to the sweep's question, if the objective knows how to find it."""
        return iter(())

    def diagnoses(self) -> dict[int, tuple[str, int]]:
        """Each configuration's diagnosis, and how many of its trials have it. Empty if the objective makes none."""
        return {}

    def faults_of(self, rivals: list[int], most: int) -> dict[str, str]:
        """The configurations among `rivals` that may have lost only because their training went wrong.

        Returns:
            For each such configuration's name, a phrase for its fault. Only faults that `causes(most)` explains count.
        """
        return {}

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        """Reasons why the ranking may mislead. `summary` is the table of summary.csv."""
        yield from lost_trial_findings(self.trials, self.runs)
        yield from mixed_versions(self.trials)

    def causes(self, most: int) -> Iterator[Finding]:
        """Explain why some configurations did poorly, giving at most `most` causes."""
        if affected := [index for index in self.runs.ranking if self.n_collapsed[index]]:
            priority = Priority.WARNING if self.runs.ranking[0] in affected and not self.searched else None
            yield Finding("Why", self.collapse_text(affected), priority=priority)

    def can_extend_to(self, key: str, value: float, edge: RangeEdge) -> bool:
        """Whether `value` is worth suggesting for a key whose best value lies at `edge`.

        If no negative value was tried, the key may not accept one, so any new value must be positive.
        """
        return value > 0 or min(edge.value, *edge.tried) < 0 or value in (edge.value, *edge.tried)

    def other_keys_to_sweep(self) -> Iterator[Finding]:
        """Suggest other keys to sweep. This is asked only if no swept range is worth extending."""
        return iter(())

    def next_steps(self, comparisons: pd.DataFrame, credited: list[str]) -> Iterator[Finding]:
        """Suggest better values of the keys that are `credited` with an effect, and how to settle unclear verdicts."""
        keys = [factor for factor in self.runs.factors if factor in credited]
        steps = NextSteps(self.runs, self.commands, self.winner_settings, self.searched)
        yield from list(steps.extend_ranges(keys, comparisons, self.can_extend_to)) or self.other_keys_to_sweep()
        yield from steps.settle_unclear(comparisons)

    def limits(self) -> Finding:
        """The assumptions behind the findings."""
        metric = self.runs.metric
        text = f"A {'lower' if metric.minimize else 'higher'} {metric.title} was taken as better."
        if metric.margin:
            text += f" Scores within {format_gap(self.runs, metric.margin)} count as equivalent; margin= changes that."
        if not self.runs.matrix.ignores_seeds:
            text += f" The intervals show noise from seeds, and not from the choice of data.{self.few_seeds_caveat()}"
        return Finding("Limits", text)

    def few_seeds_caveat(self) -> str:
        """A caveat with a leading space, if the winner has too few seeds to reveal a rare collapse. Else empty."""
        n = int(self.runs.counts[self.runs.ranking[0]])
        if not 1 < n < WINNER_SEEDS or self.runs.folds or self.runs.matrix.ignores_seeds:
            return ""
        return f" With only {n} seeds, a rare failure of the winner could go unseen."

    @property
    def searched(self) -> bool:
        return "stage" in self.trials

    @cached_property
    def n_collapsed(self) -> Array:
        """(configurations,) how many runs of each collapsed."""
        return np.bincount(self.runs.ids, self.runs.collapsed).astype(int)

    def collapse_text(self, affected: list[int]) -> str:
        """The sentence on configurations that collapse on some seeds. `affected` lists them, best first."""
        runs, best = self.runs, affected[0]
        scores = runs.table[runs.metric.name]
        of_best = (runs.ids == best) & ~runs.diverged
        low = runs.metric.format(scores[of_best & runs.collapsed].mean())
        high = runs.metric.format(scores[of_best & ~runs.collapsed].mean())
        n_low = int(self.n_collapsed[best])
        figures = f"averages {low} on {counted(n_low, 'seed')}, and {high} on the other {of_best.sum() - n_low}"
        text = f"{self.name_configurations(affected)} collapsed on some seeds."
        return f"{text} {f'The best, {full_name(runs, best)},' if affected[1:] else 'It'} {figures}."

    def settings_of(self, trial: pd.Series) -> dict[str, str]:
        """A trial's value of each of the objective's keys, as text."""
        return {name: str(trial.get(name, default)) for name, default in self.defaults().items()}

    def swept_grid(self) -> Grid:
        return swept_grid(self.runs, self.config)

    def name_configurations(self, affected: list[int]) -> str:
        """Name these configurations as a sentence's subject: by the values they share, if no other has those."""
        configurations = self.runs.configurations
        if not self.runs.all_failed.empty:
            configurations = pd.concat([configurations, self.runs.all_failed[self.runs.factors]], ignore_index=True)
        if len(affected) == len(configurations):
            return "This configuration" if len(affected) == 1 else "Every configuration"
        if len(affected) == 1:
            return full_name(self.runs, affected[0])
        chosen = configurations.loc[affected]
        shared = {name: chosen[name].iloc[0] for name in self.runs.varied if chosen[name].nunique() == 1}
        if shared and (configurations[list(shared)] == pd.Series(shared)).all(axis=1).sum() == len(affected):
            return full_names(self.runs, pd.DataFrame([shared]))[0]
        return f"{len(affected):,} configurations"
