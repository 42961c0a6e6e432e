"""The advice for any supervised objective: warnings about leaks and rare classes, and the limits of the data."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.baselines import Baseline, baselines_of
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted, listed
from experiments.findings.advisor import Advisor
from experiments.findings.command_syntax import Grid, as_list
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.objectives.supervised.baseline_comparison import STUDY_QUESTION, against_baselines, study_answer
from experiments.objectives.supervised.evaluation import confusion_of
from experiments.objectives.supervised.metric_definitions import SPLITS, TITLES
from experiments.objectives.supervised.winner_findings import columns_finding, threshold_finding, unsaved_findings
from experiments.stats.sampling_error import ValidationSet

IMBALANCE_RATIO = 4  # classes are imbalanced if the commonest has this many times the rows of the rarest
FEW_VALIDATING = 100  # a score on fewer validation rows or groups than this gets a caveat
FEW_OF_A_CLASS = 3  # a class needs this many held-out rows for its recall to be reported
LOW_RECALL = 0.5  # below this, the findings begin with how to choose a threshold
Z_95 = 1.96  # the half-width of a 95% interval, in standard errors


class SupervisedAdvisor(Advisor):
    """Adds findings about the data to those of `Advisor`.

    Attributes:
        best: the winner's trials.
        facts: what `data_summary.data_facts` recorded in config.yaml about the winner's data.
        measure: the metric without its split, such as `auc`.
        evaluation: the content of inspection.json, from `evaluation.evaluate`. Empty if no winner was saved.
    """

    def __init__(self, sweep: SweepRecord, runs: Runs) -> None:
        super().__init__(sweep, runs)
        self.sweep = sweep
        self.best = runs.winner_runs
        data = self.best["data"].iloc[0]
        self.facts: dict[str, Any] = self.config.get("other_data", {}).get(data, self.config["data"])
        self.measure = runs.metric.name.partition("_")[2]
        self.evaluation: dict[str, Any] = json.loads(sweep.files.get("inspection.json", "{}"))

    def answers(self) -> Iterator[Finding]:
        yield from self._missed_rare_class()
        if self._baselines:
            is_guessing = self._is_guessing(summarise(self.runs, self.sweep.metrics).iloc[0])
            yield from study_answer(self.sweep, self.runs, self._baselines, is_guessing)

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        if self.evaluation.keys() & {"unsaved", "folds_left_out", "unimportable"}:
            yield from unsaved_findings(self.evaluation, self.commands.repeat(self.winner_settings, {}))
        yield from self._saved()
        yield from threshold_finding(self.evaluation, self.config["options"]["threshold"])
        yield from against_baselines(self.sweep, self.runs, self._baselines)
        yield from super().warnings(summary)
        yield from self._leaks()
        yield from self._no_better_than_guessing(summary.iloc[0])
        yield from self._imbalance()
        yield from columns_finding(self.evaluation)
        yield from self._unused_dates()

    def limits(self) -> Finding:
        facts, runs = self.facts, self.runs
        folds = self.config["options"]["folds"]
        text = f"The intervals show noise from {'folds and seeds' if folds else 'seeds'}."
        if not folds or facts["n_test"]:
            text += f" {self._sampling_error()}"
        if runs.few_rows and runs.varied:
            text += " The comparisons allow for having so few validation rows, but the table's intervals do not."
        optimism = ""
        if runs.metric.name.startswith("test") and runs.varied:
            optimism = "With val=0 the ranking is on the test set, so the winner's score is optimistic."
        elif not facts["n_test"] and runs.varied:
            optimism = "With test=0 the winner is scored on the rows that chose it, so its score is optimistic."
        elif not folds and not runs.varied and not runs.metric.name.startswith("test"):
            n, unit = self._split_size("val")
            if n < FEW_VALIDATING:
                text += f" The score rests on only {counted(n, f'validation {unit}')}. To steady it, add folds=5."
        if folds and self.config["options"]["time"]:
            text += " Each fold trains only on the rows before it, so a model trained on all rows may score better."
        if self.searched and len(runs.means) > 1:
            text += " The ranking shows the search's finalists, run again on new seeds."
        text = f"{text} {optimism}".strip() + self.few_seeds_caveat()
        return Finding("Limits", text, priority=Priority.WARNING if optimism else None, short=optimism)

    def balancing(self) -> Grid:
        """Values of the objective's own keys that would help it to find a rare class."""
        return {}

    @cached_property
    def _baselines(self) -> list[Baseline]:
        return baselines_of(self.sweep, self.runs)

    @property
    def _is_imbalanced(self) -> bool:
        return bool(self.facts.get("commonest_share", 0) >= IMBALANCE_RATIO * self.facts.get("rarest_share", 1))

    def _saved(self) -> Iterator[Finding]:
        if self.evaluation.get("split") != "test":
            return
        result = f"{self.runs.metric.format(self.evaluation['score'])} test {TITLES[self.measure]}"
        if (n := self.evaluation.get("networks", 1)) > 1:
            yield Finding("Saved", f"best.npz averages {n} networks, one from each fold. Together they score {result}.")
        elif "best.skops" in self.sweep.files:
            yield Finding("Saved", f"best.skops is the winner, fitted on all but the test rows. It scores {result}.")

    def _unused_dates(self) -> Iterator[Finding]:
        options = self.config["options"]
        if names := self.facts.get("unused_dates"):
            text = f"The dates in {listed(names)} were not used. To learn from them too:"
            command = self._rerun_command({"run.dates": [as_list([*options["dates"], *names])]})
            yield Finding("Dates", text, command, Priority.CONTEXT)

    @cached_property
    def _needs_threshold(self) -> bool:
        """Whether the saved winner misses most of the rarer of two classes, and a threshold could be chosen for it."""
        can_choose = self.runs.metric.name.startswith("val") and self.evaluation.get("has_probabilities", True)
        if self.config["options"]["threshold"] or not (self._is_imbalanced and can_choose):
            return False
        if "thresholds" not in self.evaluation:
            return False
        rare = self.evaluation["thresholds"]["positive"]
        counts = confusion_of(self.evaluation)[rare]
        return bool(counts.sum() >= FEW_OF_A_CLASS and counts[rare] < LOW_RECALL * counts.sum())

    def _missed_rare_class(self) -> Iterator[Finding]:
        if not self._needs_threshold:
            return
        sentences = [f"Only {100 * self.facts['rarest_share']:.2g}% of the rows are {self.facts['rarest_class']!r}."]
        sentences += self._rare_class_recall()
        changes = {"run.threshold": ["f1"]}
        if self.measure in ("auc", "log_loss"):
            sentences.append("To find more, choose a decision threshold on the validation rows:")
        else:
            sentences.append("To find more, rank by AUC and choose a decision threshold on the validation rows:")
            changes = {"metric": ["auc"]} | changes
        yield Finding("Rare class", " ".join(sentences), self._rerun_command(changes), Priority.WARNING)

    def _leaks(self) -> Iterator[Finding]:
        for leak in self.facts.get("leaks", []):
            changes = {
                "group": {"group": [leak["column"]]},
                "time": {"run.time": [leak["column"]]},
                "drop": {"drop": [as_list([*self.config["options"]["drop"], leak["column"] or ""])]},
            }.get(leak["key"])
            yield Finding("Warning", leak["text"], self._rerun_command(changes) if changes else None)

    @property
    def _guess_score(self) -> float:
        """A sweep that was saved in format 1 records only the accuracy of guessing."""
        return float(self.facts["guess_score"] if "guess" in self.facts else self.facts["baseline_acc"])

    def _is_guessing(self, best: pd.Series) -> bool:
        """Whether this row of the summary fails to clearly beat a constant prediction."""
        metric = self.runs.metric
        column = f"test_{self.measure}" if self.facts["n_test"] else metric.name
        cautious_score = best[f"{column}_high" if metric.minimize else f"{column}_low"]  # the interval's worse end
        if math.isnan(cautious_score):
            cautious_score = best[f"{column}_mean"]
        return bool(metric.sign * (cautious_score - self._guess_score) <= metric.margin)

    def _no_better_than_guessing(self, best: pd.Series) -> Iterator[Finding]:
        facts, guessed = self.facts, self._guess_score
        if self._is_guessing(best):
            others_may = "data" in self.runs.varied or (self.runs.matrix.tiers == 1).any()
            who = "The winner does not clearly beat" if others_may else "No configuration clearly beats"
            guess = facts.get("guess") or f"the commonest class, {facts['commonest_class']}"
            where = " on the test rows" if facts["n_test"] else ""
            yield Finding(
                "Warning", f"{who} always guessing {guess}, which scores {self.runs.metric.format(guessed)}{where}."
            )

    def _imbalance(self) -> Iterator[Finding]:
        facts = self.facts
        if not self._is_imbalanced:
            return
        is_told_elsewhere = self._needs_threshold or "decision" in self.evaluation
        recall = [] if is_told_elsewhere else list(self._rare_class_recall())
        if self.measure != "acc":
            yield from (Finding("Rare class", sentence) for sentence in recall)
            return
        common, rare = f"{facts['commonest_share']:.0%}", f"{100 * facts['rarest_share']:.2g}%"
        sentences = [
            f"Accuracy can mislead here, because {common} of the rows are {facts['commonest_class']!r}"
            f" and only {rare} are {facts['rarest_class']!r}.",
            *recall,
            "If you will sort rows by their probability, use metric=auc.",
            "To count every class equally:",
        ]
        command = self._rerun_command({"metric": ["balanced_acc"]} | self.balancing())
        yield Finding("Warning", " ".join(sentences), command, short=f"{sentences[0]} {sentences[-1]}")

    def _rare_class_recall(self) -> Iterator[str]:
        """The recall and the precision of the rarest class that has enough held-out rows to tell."""
        if "classes" not in self.evaluation:
            return
        counts = confusion_of(self.evaluation)
        present = counts.sum(axis=1)
        rarest = int(np.where(present >= FEW_OF_A_CLASS, present, np.inf).argmin())
        if FEW_OF_A_CLASS <= present[rarest] <= present.max() / 2:
            split, name = self.evaluation["split"], self.evaluation["classes"][rarest]
            found = f"{counts[rarest, rarest]:,} of the {present[rarest]:,} {split} rows of {name!r}"
            false_alarms = counts[:, rarest].sum() - counts[rarest, rarest]
            also = f", with {counted(false_alarms, 'false alarm')}" if false_alarms else ""
            yield f"The saved winner finds {found}{also}."

    def _rerun_command(self, changes: Grid) -> str:
        """The command that repeats this sweep with `changes`. After a search, it repeats only the winner."""
        asked = changes
        if self.config["options"]["question"] == STUDY_QUESTION:  # so that it is answered again
            changes = changes | {"question": [STUDY_QUESTION]}
        command = self.commands.repeat(self.winner_settings, ({} if self.searched else self.swept_grid()) | changes)
        return command if self.searched else self.commands.or_shorter(command, asked)

    def _split_size(self, split: str) -> tuple[int, str]:
        """The number of independent units in a split, and their name: "row" or "group"."""
        facts = self.facts
        if "n_groups" in facts:
            return facts["n_groups"][split], "group"
        if split == "val" and "n_val" not in facts and self.runs.validation_set:  # a sweep saved in format 1
            return self.runs.validation_set.n, "row"
        return facts[f"n_{split}"], "row"

    def _sampling_error(self) -> str:
        """A sentence on how far the scores could move with another sample of held-out rows."""
        split = "test" if self.facts["n_test"] else "val"
        n, unit = self._split_size(split)
        rows = ValidationSet(n, self.measure, self.facts["n_classes"], self.facts.get("commonest_share", 0.5))
        score = np.array(self.best[f"{split}_{self.measure}"].mean())
        half_width = Z_95 * math.sqrt(rows.variance(score))
        qualifier = "about" if unit == "row" else "up to"
        by = f"{qualifier} {format_gap(self.runs, half_width)}"
        return f"Another {SPLITS[split]} set of {counted(n, unit)} could move every score by {by}."
