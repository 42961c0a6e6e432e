"""Advice on what to run next: extend a range whose best value is at its edge, and settle the unclear verdicts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from experiments.analysis.comparisons import against_best, open_verdicts
from experiments.analysis.runs import Runs
from experiments.core.limits import MAX_TRIALS
from experiments.core.space import INACTIVE
from experiments.findings.command_syntax import Grid
from experiments.findings.finding import Finding
from experiments.findings.range_extension import RangeEdge, edge_of_grid, edge_of_range, extended_values
from experiments.findings.suggested_commands import Commands

MAX_SEEDS_WITH_FOLDS = 50  # with folds the data limits what can be known, so more seeds than this are not suggested


@dataclass(frozen=True)
class NextSteps:
    """Writes the "Next" findings that apply to any objective.

    Attributes:
        runs: what is ranked.
        commands: writes the suggested commands.
        winner_settings: the winner's value of each of the objective's keys, as text.
        searched: whether the sweep was a search rather than a grid.
    """

    runs: Runs
    commands: Commands
    winner_settings: dict[str, str]
    searched: bool

    def extend_ranges(
        self, keys: list[str], comparisons: pd.DataFrame, allows: Callable[..., bool]
    ) -> Iterator[Finding]:
        """Suggest values beyond each edge of `keys` at which the winner lies. `allows` is `Advisor.can_extend_to`."""
        edges = {}
        for key in keys:
            if self.winner_settings.get(key, INACTIVE) != INACTIVE and (edge := self._edge(key, comparisons)):
                edges[key] = edge
        steps = 2 if len(edges) == 1 else 1  # with several keys the grid's size multiplies, so each takes one step
        extended, sentences = {}, []
        for key, edge in edges.items():
            if values := extended_values(edge, steps, partial(allows, key, edge=edge)):
                extended[key] = values
                position = f"{'near ' * edge.searched}the {'highest' if edge.upward else 'lowest'}"
                sentences.append(f"The winner's {key}={self.winner_settings[key]} is {position} value tried.")
        if extended:
            directions = {"higher" if edges[key].upward else "lower" for key in extended}
            text = f"{' '.join(sentences)} Try {directions.pop() if len(directions) == 1 else 'beyond them'}:"
            yield Finding("Next", text, self.commands.repeat(self.winner_settings, extended))

    def settle_unclear(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        """Suggest more seeds, or cross-validation, if that could settle an unclear verdict on the winner."""
        runs, settings = self.runs, self.winner_settings
        unclear = open_verdicts(runs, comparisons)
        if unclear.empty and runs.counts.max() > 1:
            return
        if "stage" in runs.table and (runs.table["stage"] != "confirm").any():  # the search itself is unfinished
            return
        same_configurations = self._same_configurations()
        if same_configurations is None:
            return
        changes = {"seeds": ["auto"]}
        if runs.few_rows and runs.validation_set and runs.varied and "val" not in runs.varied:
            size = f"{runs.validation_set.n:,} validation {runs.validation_set.unit}"
            text = f"{size} are too few to tell the best configurations apart. Use cross-validation:"
            changes = {"folds": ["5"]} | changes
            settings = {key: value for key, value in settings.items() if key != "val"}  # folds take its place
        elif runs.counts.max() < 2:
            text = "To see how much of this is noise, add seeds:"
        elif runs.matrix.ignores_seeds or (runs.folds and not (unclear["seeds_needed"] <= MAX_SEEDS_WITH_FOLDS).any()):
            return
        elif runs.raced:
            text = "seeds=auto ran out of trials before the best configurations could be told apart. Allow more:"
            tripled = round(3 * len(runs.table), -1)
            changes["max_trials"] = [str(min(tripled, MAX_TRIALS))]
        else:
            text = "To tell the best configurations apart, add seeds:"
        command = self.commands.repeat(settings, same_configurations | changes)
        if not self.searched and "folds" not in changes:
            command = self.commands.or_shorter(command, changes)
        yield Finding("Next", text, command)

    def _edge(self, key: str, comparisons: pd.DataFrame) -> RangeEdge | None:
        swept, best = self.commands.config["settings"][key], self.winner_settings[key]
        if isinstance(swept, dict):
            return edge_of_range(swept, float(best))
        if not all(type(value) in (int, float) for value in swept):
            return None
        return edge_of_grid(swept, float(best), against_best(comparisons, key, best), self.runs.metric.margin)

    def _same_configurations(self) -> Grid | None:
        """A grid of all the ranked configurations, or None if no command can express it.

        Dropping the losers would shrink the correction for multiple comparisons, which would flatter the winner.
        """
        if not self.searched:
            return swept_grid(self.runs, self.commands.config)
        keys = [key for factor in self.runs.varied for key in factor.split("/")]
        if not set(keys) <= set(self.winner_settings):  # a recipe cannot be zipped with a key
            return None
        finalists: Grid = self.runs.table[keys].drop_duplicates().astype(str).to_dict("list")
        return finalists | _zip_option(keys) if len(keys) > 1 else finalists


def swept_grid(runs: Runs, config: dict[str, Any]) -> Grid:
    """The grid that gave these runs. `config` is the sweep's config.yaml."""
    grid = {factor: list(runs.table[factor].cat.categories) for factor in runs.factors}
    if config["options"]["ablate"]:  # the first value of each key is the baseline, which the first trial had
        trials = pd.concat([runs.table, runs.failed]).sort_index()
        grid = {factor: list(trials[factor].astype(str).unique()) for factor in runs.factors} | {"run.ablate": ["true"]}
    if zipped := config["options"]["zip"]:
        del grid["/".join(zipped)]  # zipped keys form one factor, but a command lists each key's values
        grid |= runs.table[zipped].drop_duplicates().to_dict("list") | _zip_option(zipped)
    return grid


def _zip_option(keys: list[str]) -> Grid:
    return {"zip": [f"[{','.join(keys)}]"]}
