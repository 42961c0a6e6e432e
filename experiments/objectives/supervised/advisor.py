"""What the data adds to the findings of any objective that learns from it: leaks, rare classes, and its limits."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted
from experiments.findings.advisor import Advisor
from experiments.findings.command_syntax import Grid, as_list
from experiments.findings.differences import format_gap
from experiments.findings.finding import Finding
from experiments.objectives.supervised.baseline_comparison import against_baselines
from experiments.objectives.supervised.evaluation import confusion_of
from experiments.objectives.supervised.metric_definitions import SPLITS, TITLES
from experiments.stats.sampling_error import ValidationSet

LOPSIDED = 4  # rows of the commonest class to one of the rarest
FEW_VALIDATING = 100
FEW_OF_A_CLASS = 3


class SupervisedAdvisor(Advisor):
    """Reads what `SupervisedData.config_entries` wrote, and inspection.json if there is one."""

    def __init__(self, sweep: SweepRecord, runs: Runs) -> None:
        super().__init__(sweep, runs)
        self.sweep = sweep
        self.best = runs.winner_runs  # the winner's trials
        data = self.best["data"].iloc[0]
        self.facts: dict[str, Any] = self.config.get("other_data", {}).get(data, self.config["data"])
        self.measure = runs.metric.name.partition("_")[2]
        self.seen: dict[str, Any] = json.loads(sweep.files.get("inspection.json", "{}"))

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        yield from self._averaged()
        yield from against_baselines(self.sweep, self.runs)
        yield from super().warnings(summary)
        yield from self._leaks()
        yield from self._no_better_than_guessing(summary.iloc[0])
        yield from self._imbalance()

    def limits(self) -> Finding:
        facts, runs, folds = self.facts, self.runs, self.config["options"]["folds"]
        if runs.few_rows and runs.varied:
            text = f"The verdicts allow for the luck of so few rows, but the table's intervals do not: {self._luck()}"
        elif not folds:
            text = f"Intervals cover the luck of seeds, not of the data: {self._luck()}"
        elif facts["n_test"]:
            text = f"Intervals allow for the overlap of the folds. They all share the test rows, and {self._luck()}"
        else:
            text = "Intervals allow for the overlap of the folds."
        if runs.metric.name.startswith("test"):
            text += " With val=0 the ranking is on the test set, which flatters the winner."
        elif not facts["n_test"] and runs.varied:
            text += " With test=0 the winner is scored on the rows that chose it, which flatters it."
        elif not folds and not runs.varied and (size := self._size("val"))[0] < FEW_VALIDATING:
            text += f" The score rests on only {counted(size[0], f'validation {size[1]}')}; folds=5 would steady it."
        if not (diverged := runs.table[runs.table["status"] == "diverged"]).empty:
            level = "at chance level" if runs.metric.percent else "as the worse of guessing and the worst trial"
            text += f" Diverged trials count {level}, {runs.metric.format(diverged[runs.metric.name].iloc[0])}."
        if self._searched:
            text += " These figures are the finalists', on seeds that had no part in the search."
        return Finding("Limits", text + self._unseen())

    def balancing(self) -> Grid:
        """Values of the objective's own keys that would help it to find a rare class."""
        return {}

    def _averaged(self) -> Iterator[Finding]:
        if (n := self.seen.get("networks", 1)) > 1 and self.seen["split"] == "test":
            result = f"{self.runs.metric.format(self.seen['score'])} test {TITLES[self.measure]}"
            yield Finding("Saved", f"best.npz averages {n} networks, one from each fold. Together they score {result}.")

    def _leaks(self) -> Iterator[Finding]:
        for leak in self.facts.get("leaks", []):
            changes = {
                "group": {"group": [leak["column"]]},
                "drop": {"drop": [as_list([*self.config["options"]["drop"], leak["column"] or ""])]},
            }.get(leak["key"])
            yield Finding("Warning", leak["text"], self._again(changes) if changes else None)

    def _no_better_than_guessing(self, best: pd.Series) -> Iterator[Finding]:
        facts, metric = self.facts, self.runs.metric
        column = f"test_{self.measure}" if facts["n_test"] else metric.name
        sure = best[f"{column}_high" if metric.minimize else f"{column}_low"]
        sure = best[f"{column}_mean"] if math.isnan(sure) else sure
        guessed = facts["guess_score"] if "guess" in facts else facts["baseline_acc"]  # format 1 has only the second
        if metric.sign * (sure - guessed) <= metric.margin:
            who = "The winner does not clearly beat" if "data" in self.runs.varied else "No configuration clearly beats"
            guess = facts.get("guess") or f"the commonest class, {facts['commonest_class']}"
            where = " on the test rows" if facts["n_test"] else ""
            yield Finding(
                "Warning", f"{who} always guessing {guess}, which scores {self.runs.metric.format(guessed)}{where}."
            )

    def _imbalance(self) -> Iterator[Finding]:
        facts = self.facts
        if facts.get("commonest_share", 0) < LOPSIDED * facts.get("rarest_share", 1):
            return
        if self.measure != "acc":
            yield from (Finding("Rare class", sentence) for sentence in self._rarest_found())
            return
        common, rare = f"{facts['commonest_share']:.0%}", f"{100 * facts['rarest_share']:.2g}%"
        sentences = [
            "The classes are far from balanced, so accuracy can hide one that is missed:",
            f"{common} of the rows are {facts['commonest_class']!r} and {rare} are {facts['rarest_class']!r}.",
            *self._rarest_found(),
            "Use metric=auc if you will rank rows by their probability. To count every class alike:",
        ]
        yield Finding("Warning", " ".join(sentences), self._again({"metric": ["balanced_acc"]} | self.balancing()))

    def _rarest_found(self) -> Iterator[str]:
        """The recall and the precision of the rarest class that has enough held-out rows to tell."""
        if "classes" not in self.seen:
            return
        counts = confusion_of(self.seen)
        present = counts.sum(axis=1)
        at = int(np.where(present >= FEW_OF_A_CLASS, present, np.inf).argmin())
        if FEW_OF_A_CLASS <= present[at] <= present.max() / 2:
            found = (
                f"{counts[at, at]:,} of the {present[at]:,} {self.seen['split']} rows of {self.seen['classes'][at]!r}"
            )
            false_alarms = counts[:, at].sum() - counts[at, at]
            also = f", and gives that answer for {counted(false_alarms, 'other')}" if false_alarms else ""
            yield f"The saved winner finds {found}{also}."

    def _again(self, changes: Grid) -> str:
        """This sweep with `changes`; after a search, its winner alone."""
        return self.commands.of(self.winning, ({} if self._searched else self._grid()) | changes)

    def _size(self, split: str) -> tuple[int, str]:
        """How many independent units a split has, and what they are."""
        facts = self.facts
        if "n_groups" in facts:
            return facts["n_groups"][split], "group"
        if split == "val" and "n_val" not in facts and self.runs.validation_set:  # format 1
            return self.runs.validation_set.n, "row"
        return facts[f"n_{split}"], "row"

    def _luck(self) -> str:
        split = "test" if self.facts["n_test"] else "val"
        n, unit = self._size(split)
        rows = ValidationSet(n, self.measure, self.facts["n_classes"], self.facts.get("commonest_share", 0.5))
        reach = 1.96 * math.sqrt(rows.variance(np.array(self.best[f"{split}_{self.measure}"].mean())))
        by = f"{'about' if unit == 'row' else 'up to'} {format_gap(self.runs, reach)}"
        return f"another {SPLITS[split]} set of {counted(n, unit)} could move every score by {by}."
