"""The advice for the built-in network: why configurations did poorly, and what to try next."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import numeric_values
from experiments.core.formatting import counted, listed
from experiments.core.space import INACTIVE
from experiments.findings.command_syntax import Grid
from experiments.findings.finding import Finding, Priority
from experiments.findings.lost_trials import mean_text
from experiments.findings.names import MAX_SHORT, full_name
from experiments.findings.range_extension import RangeEdge
from experiments.objectives.mlp.classification_diagnosis import LATE_IN_TRAINING
from experiments.objectives.mlp.gradient_diagnosis import CAUSES as GRADIENT_FAULTS
from experiments.objectives.mlp.remedies import Remedy, remedies_for
from experiments.objectives.mlp.study_answers import answer
from experiments.objectives.supervised.advisor import SupervisedAdvisor
from mlpcore.custom_activations import is_custom
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.spec import DEFAULTS, SCALED_INITS, Spec

SYMPTOMS = {
    "collapses": "collapsed on some seeds",
    "diverged": "diverged",
    "vanishing_gradients": "had vanishing gradients",
    "exploding_gradients": "had exploding gradients",
    "dead_units": "had dead units",
    "saturated": "had saturated units",
    "identical_units": "had identical units",
    "undertrained": "was undertrained",
    "unstable": "was unstable",
    "overfit": "overfitted",
}
# The keys for which a value beyond the swept range may be suggested.
EXTENDABLE = ("lr", "hidden", "init_scale", "epochs", "batch", "weight_decay", "dropout", "leak", "patience")
ROOM_TO_GROW = {"hidden": 100, "epochs": 20}  # below these values, four times as much is worth a try
CLOSE_FIT = 0.02  # a network may be too small if its training accuracy leads its held-out accuracy by less than this
PERFECT_FIT = 0.99  # a training accuracy that a larger network could hardly improve on


class MlpAdvisor(SupervisedAdvisor):
    """Turns the diagnoses of trials into findings.

    Each configuration gets one diagnosis. The ranking shows it, and the sentences count the same diagnoses.
    """

    def defaults(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in DEFAULTS.items()}

    def balancing(self) -> Grid:
        return {"class_weight": ["none", "balanced"]}

    def answers(self) -> Iterator[Finding]:
        yield from super().answers()
        if text := answer(self.config["options"]["question"], self.runs):
            yield Finding("Answer", text)

    def diagnoses(self) -> dict[int, tuple[str, int]]:
        counts = self._cases.groupby("configuration", observed=True).agg(cause=("cause", "first"), n=("cause", "size"))
        return {index: (cause, n) for index, cause, n in counts.itertuples()}

    def faults_of(self, rivals: list[int], most: int) -> dict[str, str]:
        found = {}
        for cause, cases in self._faults[:most]:
            for index in set(rivals) & set(cases["configuration"]):
                if not self._proven_cure(index, self._remedies(self._example(cases, index))):
                    found[self.runs.names[index]] = _symptom(cause, cases[cases["configuration"] == index])
        return found

    def causes(self, most: int) -> Iterator[Finding]:
        offered: set[str | None] = set()
        for cause, cases in self._faults[:most]:
            among = set(cases["configuration"])
            affected = [index for index in self.runs.ranking if index in among]
            example = self._example(cases, affected[0])
            text = (
                self.collapse_text(affected) if cause == "collapses" else self._count_sentence(cause, cases, affected)
            )
            evidence = example["evidence"]
            if example["layer"] and f"in {_with_article(example['layer'])}" not in text:
                evidence = evidence.replace("of its", f"of {_with_article(example['layer'])}'s")
            remedy, command = self._advice(example)
            if affected[1:] and cause != "collapses":
                text += f" The best of them is {full_name(self.runs, affected[0])}."
            if example["diagnosis"] != "healthy":
                text += f" One of its trials shows it: {evidence}."
            if command and command in offered:
                remedy, command = "The command above may fix this too.", None
            offered.add(command)
            short = f"{self._short_cause(cause, cases, affected)} {remedy}".strip()
            yield Finding("Why", f"{text} {remedy}".strip(), command, self._priority(cause, affected, command), short)

    def _short_cause(self, cause: str, cases: pd.DataFrame, affected: list[int]) -> str:
        symptom = _symptom(cause, cases) + (", stuck where the activation is flat" if cause == "saturated" else "")
        if affected[0] == self.runs.ranking[0]:
            return f"The winner {symptom}."
        subject = self.name_configurations(affected)
        subject = "The runner-up" if subject[0].isdigit() or len(subject) > MAX_SHORT else subject
        return f"{subject} fell behind: it {symptom}."

    def _priority(self, cause: str, affected: list[int], command: str | None) -> Priority:
        """A fault belongs in the short answer if it is the winner's or the runner-up's, and has an untried remedy."""
        rank = list(self.runs.ranking).index(affected[0])
        if self.searched or rank > 1:
            return Priority.DETAIL
        if rank == 0 and cause == "collapses":
            return Priority.WARNING
        return (Priority.NEXT, Priority.CONTEXT)[rank] if command else Priority.DETAIL

    def next_steps(self, comparisons: pd.DataFrame, credited: list[str]) -> Iterator[Finding]:
        # If even the winner's gradients are at fault, only their remedy is worth running.
        if self.diagnoses()[self.runs.ranking[0]][0] not in GRADIENT_FAULTS:
            yield from super().next_steps(comparisons, credited)

    def limits(self) -> Finding:
        finding, settings = super().limits(), self.winner_settings
        if settings["keep_best"] != "true" and not settings["patience"].isdigit():
            return finding
        rule = "lowest validation loss" if settings["keep_best"] == "true" else "best validation score"
        return replace(finding, text=f"{finding.text} The winner's runs are scored at their epoch with the {rule}.")

    def settings_of(self, trial: pd.Series) -> dict[str, str]:
        settings = super().settings_of(trial)
        chose_engine_itself = is_custom(settings["act"]) or is_custom(settings["out_act"])
        if chose_engine_itself and "engine" not in self.config["overridden"]:
            settings["engine"] = DEFAULTS["engine"]
        return settings

    def can_extend_to(self, key: str, value: float, edge: RangeEdge) -> bool:
        patience_sets_length = key == "epochs" and self.winner_settings["patience"] != "null"
        if key not in EXTENDABLE or patience_sets_length:
            return False
        try:
            Spec(**{key: value})  # type: ignore[arg-type]
        except InputError:
            return False
        return True

    def other_keys_to_sweep(self) -> Iterator[Finding]:
        runs, best = self.runs, self.best
        if runs.few_rows or runs.folds or "train_acc" not in best or self.diagnoses()[runs.ranking[0]][0] != "healthy":
            return
        split = runs.metric.name.partition("_")[0]
        trained = best["train_acc"].mean()
        held_out = best[f"{split}_acc"].mean()
        sizes = {key: self.winner_settings[key] for key in ROOM_TO_GROW if key not in runs.varied}
        small = {key: int(size) for key, size in sizes.items() if size.isdigit() and int(size) < ROOM_TO_GROW[key]}
        if small and trained < PERFECT_FIT and trained - held_out < CLOSE_FIT:
            more = listed({"hidden": "more hidden units", "epochs": "more epochs"}[key] for key in small)
            text = (
                f"The winner gets only {trained:.1%} of its training rows right, so it may be underfitting. Try {more}:"
            )
            grid = {key: [str(size), str(4 * size)] for key, size in small.items()}
            yield Finding("Next", text, self.commands.repeat(self.winner_settings, grid))

    @cached_property
    def _cases(self) -> pd.DataFrame:
        """The trials whose diagnosis is also their configuration's. Adds the columns `configuration` and `cause`."""
        table = self.runs.table.assign(configuration=self.runs.ids)
        cause = table["diagnosis"].mask(self.runs.collapsed, "collapses")
        votes = cause.groupby([table["configuration"], cause], observed=True).transform("size")
        # One collapsed or diverged trial decides. Otherwise the commonest wins, and a fault wins a tie with healthy.
        weight = votes + len(table) * (self.runs.collapsed | self.runs.diverged) - 0.5 * (cause == "healthy")
        weight += 0.25 * cause.isin(GRADIENT_FAULTS)  # these cause the other faults, so they win a tie with those
        chosen = cause[weight.groupby(table["configuration"], observed=True).idxmax()].to_numpy()
        return table.assign(cause=cause)[cause == chosen[self.runs.ids]]

    @cached_property
    def _faults(self) -> list[tuple[str, pd.DataFrame]]:
        """Each cause with its trials, in the order of the best configuration that it affects."""
        faults = self._cases[self._cases["cause"] != "healthy"]
        rank = np.argsort(self.runs.ranking)
        return sorted(faults.groupby("cause", observed=True), key=lambda fault: rank[fault[1]["configuration"]].min())

    def _count_sentence(self, cause: str, cases: pd.DataFrame, affected: list[int]) -> str:
        """A sentence on which configurations have this fault, and in how many of their trials."""
        trials = counted(int(self.runs.n_tried[affected].sum()), "trial")
        layer, *others = set(cases["layer"])
        where = f" in {_with_article(layer)}" if layer and not others else ""
        subject, symptom = self.name_configurations(affected), _symptom(cause, cases)
        symptom = symptom.replace("was ", "were ") if subject.endswith(" configurations") else symptom
        return f"{subject} {symptom}{where} ({len(cases):,} of {trials})."

    def _example(self, cases: pd.DataFrame, index: int) -> pd.Series:
        """The trial with the median score among one configuration's `cases`."""
        own = cases[cases["configuration"] == index].sort_values(self.runs.metric.name, kind="stable")
        return own.iloc[len(own) // 2]

    def _remedies(self, trial: pd.Series) -> list[Remedy]:
        cause = trial["diagnosis"]
        collapses = trial["cause"] == "collapses"
        if collapses and cause in ("healthy", "undertrained", "overfit"):
            cause = "unstable"  # a collapse is a sign of instability, whatever the end of the curve shows
        regression = not self.facts["n_classes"]
        settings = self.settings_of(trial[trial != INACTIVE])  # a key that does not apply had its default
        found = remedies_for(cause, trial["layer"], trial["evidence"], settings, regression)
        return found[:1] if collapses else found

    def _proven_cure(self, index: int, remedies: list[Remedy]) -> str:
        """A sentence on the best of these remedies that the sweep tried on this configuration. Empty if none helped."""
        runs = self.runs
        cures = {other: remedy.key for remedy in remedies for other in self._tried(index, remedy)}
        sound = [other for other in cures if not runs.n_lost[other] and not self.n_collapsed[other]]
        best = max(sound, key=runs.means.__getitem__, default=index)
        if runs.means[best] <= runs.means[index] + runs.metric.margin:
            return ""
        now, then = (mean_text(runs, one) for one in (index, best))
        return f"With {cures[best]}={runs.configurations[cures[best]][best]} its score improves from {now} to {then}."

    def _advice(self, example: pd.Series) -> tuple[str, str | None]:
        """A sentence of advice and its command. A remedy that the sweep has tried is reported instead of advised."""
        runs = self.runs
        index = example["configuration"]
        remedies = self._remedies(example)
        if cure := self._proven_cure(index, remedies):
            return cure, None
        failed = [remedy for remedy in remedies if self._has_failed(remedy, self._tried(index, remedy))]
        untried = [remedy for remedy in remedies if remedy not in failed]
        text = f"In this sweep {listed(remedy.name for remedy in failed)} did not help." if failed else ""
        if not untried:
            return text, None
        changes = {key: values for remedy in untried for key, values in remedy.changes.items()}
        if untried[0].key == "out_act" and "act" in runs.varied:
            changes["act"] = list(runs.table["act"].cat.categories)
        if "init" in changes and not set(changes["init"]) & set(SCALED_INITS):
            changes["init_scale"] = [as_text((DEFAULTS | self.config["recipe"].get("sets", {}))["init_scale"])]
        advice = f"{text} Try {listed(remedy.name for remedy in untried)}:".lstrip()
        return advice, self.commands.repeat(self.settings_of(example), changes)

    def _tried(self, index: int, remedy: Remedy) -> list[int]:
        """The configurations that differ from this one only in the remedy's key, and in its direction."""
        configurations = self.runs.configurations
        if remedy.key not in self.runs.varied:
            return []
        differs = configurations != configurations.loc[index]
        matches = differs[remedy.key] & (differs.sum(axis=1) == 1)
        if remedy.direction:
            values = numeric_values(configurations[remedy.key])
            matches &= values is not None and np.sign(values - values[index]) == remedy.direction
        return list(np.flatnonzero(matches))

    def _has_failed(self, remedy: Remedy, tried: list[int]) -> bool:
        """Whether these configurations, none of which did better, show that the remedy does not work."""
        if not remedy.direction:
            return any(self.runs.configurations[remedy.key][other] in remedy.changes[remedy.key] for other in tried)
        return any(not self.runs.all_diverged[other] or remedy.direction > 0 for other in tried)


def _symptom(cause: str, cases: pd.DataFrame) -> str:
    """The words for a cause. An undertrained network was either still improving, or had learnt nothing at all."""
    improving = cause == "undertrained" and cases["evidence"].str.contains(LATE_IN_TRAINING).all()
    return "was still improving" if improving else SYMPTOMS[cause]


def _with_article(layer: str) -> str:
    return f"the {layer}" if layer.endswith("layer") else layer
