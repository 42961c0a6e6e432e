"""What only a sweep of our own can show: why trials failed, and what to run next."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from experiments.analysis.commands import EXTENDABLE, Commands, Grid, beyond, remedy
from experiments.analysis.findings import against_best
from experiments.analysis.runs import Runs, numeric
from experiments.analysis.saved import SavedSweep
from experiments.analysis.wording import Finding, counted, listed, score
from mlpcore.spec import DEFAULTS

SYMPTOMS = {
    "diverged": "diverged",
    "dead_units": "had dead units",
    "saturated": "saturated",
    "identical_units": "had identical units",
    "undertrained": "was still improving",
    "unstable": "was unstable",
    "overfit": "overfitted",
}
NEAR_EDGE = 0.1  # share of a searched range


class Advisor:
    def __init__(self, sweep: SavedSweep, runs: Runs) -> None:
        self.config, self.trials, self.runs = sweep.config, sweep.trials, runs
        self.commands = Commands(sweep.config)
        table = runs.table.assign(configuration=runs.ids)
        faults = table[table["diagnosis"] != "healthy"]
        cases = faults.groupby("configuration")["diagnosis"].transform("size")
        # A mild fault in a few seeds is no finding. A network that fails outright always is.
        usual = 2 * cases >= runs.counts[faults["configuration"]]
        self.faults = faults[
            usual | faults["diagnosis"].isin(["diverged", "identical_units"]) | (faults["layer"] == "output layer")
        ]
        self.usual_faults = faults[usual]

    def unfair(self) -> dict[str, str]:
        """The configurations that were never at their best."""
        counts = (
            self.usual_faults.value_counts(["configuration", "diagnosis"])
            .reset_index()
            .drop_duplicates("configuration")
        )
        return {self.runs.names[row.configuration]: SYMPTOMS[row.diagnosis] for row in counts.itertuples()}

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        if not (failed := self.trials[self.trials["status"] == "failed"]).empty:
            text = f"{counted(len(failed), 'trial')} crashed and could not be counted: {failed['evidence'].iloc[0]}."
            yield Finding("Failed", f"{text} The same command tries them again.")
        facts, best = self._facts(), summary.iloc[0]
        sure = best["test_acc_mean"] if math.isnan(best["test_acc_low"]) else best["test_acc_low"]
        who = "The winner does not clearly beat" if "data" in self.runs.varied else "No configuration clearly beats"
        if sure <= facts["baseline_acc"] + self.runs.metric.margin:
            text = f"{who} always guessing the commonest class, {facts['commonest_class']}"
            yield Finding("Warning", f"{text}, which scores {facts['baseline_acc']:.1%} on the test rows.")

    def causes(self, most: int) -> Iterator[Finding]:
        runs, winner = self.runs, self.runs.ranking[0]
        groups = sorted(
            self.faults.groupby(["diagnosis", "layer"]),
            key=lambda group: (winner not in group[1]["configuration"].to_numpy(), -len(group[1])),
        )
        for (cause, layer), cases in groups[:most]:
            affected = sorted(cases["configuration"].unique(), key=lambda at: -runs.means[at])
            # The evidence and the remedy are those of a middling seed of the best configuration affected.
            nearest = cases[cases["configuration"] == affected[0]].sort_values(runs.metric.name, kind="stable")
            example = nearest.iloc[len(nearest) // 2]
            advice, changes = remedy(cause, layer, self._settings(example))
            if cause == "dead_units" and layer == "output layer" and "act" in runs.varied:
                changes["act"] = list(runs.table["act"].cat.categories)
            total = int(runs.counts[affected].sum())
            where = f" in the {layer}" if layer.endswith("layer") else f" in {layer}" if layer else ""
            which = f"At the best of them, {runs.names[affected[0]]}, " if len(affected) > 1 else ""
            evidence = f"{which}{example['evidence']}"
            tally = f"{len(cases):,} of {counted(total, 'exploring trial' if self._searched else 'trial')}"
            text = f"{self._describe(affected)} {SYMPTOMS[cause]}{where} ({tally})."
            command = self.commands.of(self._settings(example), changes)
            yield Finding("Why", f"{text} {evidence[0].upper()}{evidence[1:]}. {advice}:", command)

    def next_steps(self, comparisons: pd.DataFrame) -> Iterator[Finding]:
        runs = self.runs
        best = runs.table[runs.ids == runs.ranking[0]].iloc[0]
        settings, further, ends = self._settings(best), {}, []
        capped = ["epochs"] if settings["patience"] != "null" else []  # patience sets the length instead
        for factor in (factor for factor in runs.factors if factor in EXTENDABLE and factor not in capped):
            upward = self._edge(factor, best[factor], comparisons)
            if upward is not None and (values := beyond(factor, float(best[factor]), upward)):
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
        facts, runs = self._facts(), self.runs
        accuracy = float(runs.table["test_acc"][runs.ids == runs.ranking[0]].mean())
        reach = 196 * math.sqrt(max(accuracy * (1 - accuracy), 1 / facts["n_test"]) / facts["n_test"])
        text = (
            f"Intervals cover the luck of seeds, not of the data: another test set of {facts['n_test']:,} rows "
            f"could move every score by about {reach:.1f} points."
        )
        if runs.metric.name == "test_acc":
            text += " With val=0 the ranking is on the test set, which flatters the winner."
        elif (n_val := round(runs.table["val"].astype(float).min() * (facts["n_rows"] - facts["n_test"]))) < 100:
            text += f" The ranking rests on only about {max(n_val, 2)} validation rows; a larger val would steady it."
        if (runs.table["status"] == "diverged").any():
            text += f" Diverged trials count at chance level, {score(runs, runs.table['chance'].iloc[0])}."
        if self._searched:
            text += " These figures are the finalists', on seeds that had no part in the search."
        return Finding("Limits", text)

    @property
    def _searched(self) -> bool:
        return "stage" in self.trials

    def _facts(self) -> dict[str, Any]:
        data = self.runs.table["data"][self.runs.ids == self.runs.ranking[0]].iloc[0]
        facts: dict[str, Any] = self.config.get("other_data", {}).get(data, self.config["data"])
        return facts

    def _settings(self, trial: pd.Series) -> dict[str, str]:
        return {name: str(trial[name]) for name in DEFAULTS}

    def _grid(self) -> Grid:
        return {factor: list(self.runs.table[factor].cat.categories) for factor in self.runs.factors}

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
