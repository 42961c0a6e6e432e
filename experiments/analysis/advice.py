"""What only a sweep of our own can show: what failed, and what to run next. An objective may know more."""

import math
from collections.abc import Iterator

import pandas as pd

from experiments.analysis.commands import Commands, Grid, around
from experiments.analysis.comparisons import against_best
from experiments.analysis.runs import Runs, numeric
from experiments.analysis.saved import SavedSweep
from experiments.analysis.versions import mixed_versions
from experiments.analysis.wording import Finding, counted, listed

NEAR_EDGE = 0.1  # share of a searched range


class Advisor:
    def __init__(self, sweep: SavedSweep, runs: Runs) -> None:
        self.config, self.trials, self.runs = sweep.config, sweep.trials, runs
        self.commands = Commands(sweep.config, self.defaults())

    def defaults(self) -> dict[str, str]:
        """Each of the objective's keys, with its default as text."""
        return dict(self.config["objective"]["defaults"])

    def unfair(self) -> dict[str, str]:
        """The configurations that were never at their best, each with its fault."""
        return {}

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        if not (failed := self.trials[self.trials["status"] == "failed"]).empty:
            text = f"{counted(len(failed), 'trial')} crashed and could not be counted: {failed['evidence'].iloc[0]}."
            yield Finding("Failed", f"{text} The same command tries them again.")
        yield from mixed_versions(self.trials)

    def causes(self, most: int) -> Iterator[Finding]:
        """Why configurations did poorly."""
        return iter(())

    def beyond(self, key: str, settings: dict[str, str], upward: bool) -> list[str]:
        """Values round one that lies at the edge of its range. Empty if the key can go no further."""
        return around(float(settings[key]), settings[key].isdigit(), upward, lambda value: value > 0)

    def next_steps(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        runs = self.runs
        best = runs.table[runs.ids == runs.ranking[0]].iloc[0]
        settings, further, ends = self._settings(best), {}, []
        for factor in (factor for factor in runs.factors if factor in settings):
            upward = self._edge(factor, best[factor], comparisons)
            if upward is not None and (values := self.beyond(factor, settings, upward)):
                further[factor], side = values, "top" if upward else "bottom"
                ends.append(f"{factor}={best[factor]} is {'near' if self._searched else 'at'} the {side}")
        if further:
            text = f"The winner lies at the edge of what was tried: {listed(ends)}. Look beyond it:"
            yield Finding("Next", text, self.commands.of(settings, further))
        if runs.counts.max() < 2:
            yield Finding("Next", "Add seeds:", self.commands.of(settings, self._grid() | {"seeds": ["10"]}))
        elif not self._searched and runs.varied:
            rivals = pd.concat([against_best(comparisons, factor, best[factor]) for factor in runs.varied])
            if not (unsettled := rivals.dropna(subset="seeds_needed")).empty:
                # The very same grid: with fewer rivals the correction would shrink, and flatter the result.
                seeds = unsettled["seeds_needed"]
                enough = max(seeds.min(), seeds[seeds <= 100].max() if (seeds <= 100).any() else 0)
                changes = self._grid() | {"seeds": [str(enough)]}
                yield Finding(
                    "Next", "Settle what is unclear; stored trials are reused:", self.commands.of(settings, changes)
                )

    def limits(self) -> Finding:
        metric = self.runs.metric
        text = f"A {'lower' if metric.minimize else 'higher'} {metric.title} was taken as better."
        return Finding("Limits", f"{text} Intervals cover the luck of seeds, not of the data.")

    @property
    def _searched(self) -> bool:
        return "stage" in self.trials

    def _settings(self, trial: pd.Series) -> dict[str, str]:
        return {name: str(trial.get(name, default)) for name, default in self.defaults().items()}

    def _grid(self) -> Grid:
        table, zipped = self.runs.table, self.config["options"]["zip"] or []
        grid = {factor: list(table[factor].cat.categories) for factor in self.runs.factors}
        if zipped:
            del grid["/".join(zipped)]
            grid |= table[zipped].drop_duplicates().to_dict("list") | {"zip": [f"[{','.join(zipped)}]"]}
        return grid

    def _edge(self, factor: str, best: str, comparisons: pd.DataFrame) -> bool | None:
        """True at the top of the range, False at the bottom, and None inside it or on a plateau."""
        swept = self.config["settings"][factor]
        if isinstance(swept, dict):
            scale = math.log if swept["log"] else float
            place = (scale(float(best)) - scale(swept["low"])) / (scale(swept["high"]) - scale(swept["low"]))
            return True if place >= 1 - NEAR_EDGE else False if place <= NEAR_EDGE else None
        if numeric(self.runs.table[factor]) is None or not all(isinstance(value, int | float) for value in swept):
            return None
        values = sorted(swept, reverse=float(best) == max(swept))
        if len(values) < 2 or float(best) != values[0]:
            return None
        rivals = against_best(comparisons, factor, best)
        level = rivals[rivals["verdict"] == "equivalent"]["b"].astype(float) == values[1]
        return None if level.any() else float(best) == max(swept)

    def _describe(self, affected: list[int]) -> str:
        """By what they have in common, if no other configuration has it."""
        configurations = self.runs.configurations
        if len(affected) == len(configurations):
            return "The network" if len(affected) == 1 else "Every configuration"
        chosen = configurations.loc[affected]
        shared = {name: chosen[name].iloc[0] for name in self.runs.varied if chosen[name].nunique() == 1}
        if shared and (configurations[list(shared)] == pd.Series(shared)).all(axis=1).sum() == len(affected):
            return " ".join(f"{name}={value}" for name, value in shared.items())
        if len(affected) <= 2:
            return "Each of " * (len(affected) - 1) + listed(self.runs.names[at] for at in affected)
        return f"Each of {len(affected):,} configurations"
