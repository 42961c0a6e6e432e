"""What only a sweep of our own can show: what failed, and what to run next. An objective may know more."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, involving_winner
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted, listed
from experiments.core.limits import MAX_TRIALS
from experiments.findings import range_extension
from experiments.findings.command_syntax import Grid
from experiments.findings.differences import format_gap
from experiments.findings.finding import Finding
from experiments.findings.mixed_versions import mixed_versions
from experiments.findings.suggested_commands import Commands
from experiments.stats.seed_allocation import WINNER_SEEDS
from mlpcore.arrays import Array

WORTH_TRYING = 50  # seeds; where the rows limit what can be known, a verdict that needs more is out of reach


class Advisor:
    """The findings about `runs`, which are those of `sweep`, that go beyond their scores."""

    def __init__(self, sweep: SweepRecord, runs: Runs) -> None:
        self.config, self.trials, self.runs = sweep.config, sweep.trials, runs
        self.commands = Commands(sweep.config, self.defaults())
        self.winning = self._settings(runs.winner_runs.iloc[0])

    def defaults(self) -> dict[str, str]:
        """Each of the objective's keys, with its default as text."""
        return dict(self.config["objective"]["defaults"])

    def answers(self) -> Iterator[Finding]:
        """The answer to the sweep's question, if the objective knows how to find it."""
        return iter(())

    def diagnoses(self) -> dict[int, tuple[str, int]]:
        """Each configuration's diagnosis, and how many of its trials have it. Empty if the objective makes none."""
        return {}

    def unfair(self, rivals: list[int], most: int) -> dict[str, str]:
        """Those of `rivals` that were never at their best, each with the fault that `causes(most)` gives for it."""
        return {}

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        """What may make the ranking mislead."""
        if not (failed := self.trials[self.trials["status"] == "failed"]).empty:
            text = f"{counted(len(failed), 'trial')} crashed and could not be counted: {failed['evidence'].iloc[0]}."
            yield Finding("Failed", f"{text} The same command tries them again.")
        yield from mixed_versions(self.trials)

    def causes(self, most: int) -> Iterator[Finding]:
        """Why configurations did poorly, for at `most` so many causes."""
        if affected := [at for at in self.runs.ranking if self._collapses[at]]:
            yield Finding("Why", self._collapse(affected))

    def allows(self, key: str, value: float, edge: range_extension.Edge) -> bool:
        """Whether a value beyond an edge is worth suggesting. A key that was never negative may not take one."""
        return value > 0 or min(edge.value, *edge.tried) < 0 or value in (edge.value, *edge.tried)

    def growth(self) -> Iterator[Finding]:
        """What else to sweep, once no swept key has further to go."""
        return iter(())

    def next_steps(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        """Where a better configuration may lie, and then how to settle what is unclear."""
        yield from list(self._past_the_edges(comparisons)) or self.growth()
        yield from self._settling(comparisons)

    def limits(self) -> Finding:
        """What the findings take for granted."""
        metric = self.runs.metric
        text = f"A {'lower' if metric.minimize else 'higher'} {metric.title} was taken as better"
        if metric.margin:
            text += f", and a difference under {format_gap(self.runs, metric.margin)} as none (margin= sets that)"
        if self.runs.matrix.ignores_seeds:
            return Finding("Limits", f"{text}.")
        if (self.runs.table["status"] == "diverged").any():
            text += ". Diverged trials count as the worst score in the table"
        return Finding("Limits", f"{text}. Intervals cover the luck of seeds, not of the data.{self._unseen()}")

    def _unseen(self) -> str:
        """A sentence with a leading space, if the winner has too few seeds to have shown a collapse."""
        n = int(self.runs.counts[self.runs.ranking[0]])
        if not 1 < n < WINNER_SEEDS or self.runs.folds or self.runs.matrix.ignores_seeds:
            return ""
        return f" On {n} seeds, a winner that collapses now and then may not have shown it yet."

    @property
    def _searched(self) -> bool:
        return "stage" in self.trials

    @cached_property
    def _collapses(self) -> Array:
        """(configuration,): how many of its runs collapsed."""
        return np.bincount(self.runs.ids, self.runs.collapsed).astype(int)

    def _collapse(self, affected: list[int]) -> str:
        """`affected` is best first."""
        runs, first = self.runs, affected[0]
        scores, own = runs.table[runs.metric.name], runs.ids == first
        low, high = (
            runs.metric.format(scores[own & which].mean()) for which in (self.runs.collapsed, ~self.runs.collapsed)
        )
        figures = f"{low} on {self._collapses[first]} of its {runs.counts[first]}, against {high} on the rest"
        if len(affected) == 1:
            return f"{self._describe(affected)} collapses on some seeds: it averages {figures}."
        return f"{self._describe(affected)} collapses on some seeds. The best, {runs.names[first]}, averages {figures}."

    def _past_the_edges(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        found = {
            key: edge for key in self.runs.factors if key in self.winning and (edge := self._edge(key, comparisons))
        }
        further, ends = {}, []
        for key, edge in found.items():
            # Several keys multiply, so each takes one step.
            steps = 2 if len(found) == 1 else 1
            values = range_extension.beyond(edge, steps, partial(self.allows, key, edge=edge))
            if values:
                further[key], side = values, "top" if edge.upward else "bottom"
                ends.append(f"{key}={self.winning[key]} is {'near' if self._searched else 'at'} the {side}")
        if further:
            text = f"The winner lies at the edge of what was tried: {listed(ends)}. Look beyond it:"
            yield Finding("Next", text, self.commands.of(self.winning, further))

    def _edge(self, key: str, comparisons: pd.DataFrame) -> range_extension.Edge | None:
        swept, best = self.config["settings"][key], self.winning[key]
        if isinstance(swept, dict):
            return range_extension.edge_of_range(swept, float(best))
        if not all(type(value) in (int, float) for value in swept):
            return None
        return range_extension.edge_of_grid(
            swept, float(best), against_best(comparisons, key, best), self.runs.metric.margin
        )

    def _settling(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        runs, settings = self.runs, self.winning
        unclear = involving_winner(runs, comparisons).query("verdict == 'unclear'")
        if (unclear.empty and runs.counts.max() > 1) or (same := self._contest()) is None:
            return
        if runs.few_rows and runs.validation_set and runs.varied and "val" not in runs.varied:
            size = f"{runs.validation_set.n:,} {runs.validation_set.unit}"
            text = f"One split of {size} cannot settle what is unclear. Let every row take its turn:"
            changes = {"folds": ["5"], "seeds": ["auto"]}
            settings = {key: value for key, value in settings.items() if key != "val"}  # folds take its place
        elif runs.counts.max() < 2:
            text, changes = "Add seeds:", {"seeds": ["auto"]}
        elif runs.matrix.ignores_seeds or (runs.folds and not (unclear["seeds_needed"] <= WORTH_TRYING).any()):
            return
        elif runs.raced:
            text = "The race has spent its trials. To go on from there:"
            changes = {"seeds": ["auto"], "max_trials": [str(min(round(3 * len(runs.table), -1), MAX_TRIALS))]}
        else:
            text, changes = "Settle what is unclear, with seeds added just where they are needed:", {"seeds": ["auto"]}
        yield Finding("Next", text, self.commands.of(settings, same | changes))

    def _contest(self) -> Grid | None:
        """These configurations again, all of them: with fewer rivals the correction would shrink, and flatter."""
        if not self._searched:
            return self._grid()
        keys = [key for factor in self.runs.varied for key in factor.split("/")]
        if not set(keys) <= set(self.winning):  # a recipe cannot go in step with a key
            return None
        finalists: Grid = self.runs.table[keys].drop_duplicates().astype(str).to_dict("list")
        return finalists | ({"zip": [f"[{','.join(keys)}]"]} if keys[1:] else {})

    def _settings(self, trial: pd.Series) -> dict[str, str]:
        return {name: str(trial.get(name, default)) for name, default in self.defaults().items()}

    def _grid(self) -> Grid:
        table, zipped = self.runs.table, self.config["options"]["zip"] or []
        grid = {factor: list(table[factor].cat.categories) for factor in self.runs.factors}
        if zipped:
            del grid["/".join(zipped)]
            grid |= table[zipped].drop_duplicates().to_dict("list") | {"zip": [f"[{','.join(zipped)}]"]}
        return grid

    def _describe(self, affected: list[int]) -> str:
        """By what they have in common, if no other configuration has it."""
        configurations = self.runs.configurations
        if len(affected) == len(configurations):
            return "This configuration" if len(affected) == 1 else "Every configuration"
        if len(affected) == 1:
            return self.runs.names[affected[0]]
        chosen = configurations.loc[affected]
        shared = {name: chosen[name].iloc[0] for name in self.runs.varied if chosen[name].nunique() == 1}
        if shared and (configurations[list(shared)] == pd.Series(shared)).all(axis=1).sum() == len(affected):
            return " ".join(f"{name}={value}" for name, value in shared.items())
        if len(affected) == 2 and len(self.runs.varied) <= 2:
            return f"Each of {listed(self.runs.names[at] for at in affected)}"
        return f"Each of {len(affected):,} configurations"
