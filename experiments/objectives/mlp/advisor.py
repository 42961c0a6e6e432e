"""What the network's diagnoses add to the findings."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import numeric_values
from experiments.core.formatting import counted, listed
from experiments.findings.command_syntax import Grid
from experiments.findings.finding import Finding
from experiments.findings.range_extension import Edge
from experiments.objectives.mlp.remedies import Lever, levers
from experiments.objectives.mlp.study_answers import answer
from experiments.objectives.supervised.advisor import SupervisedAdvisor
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.spec import DEFAULTS, SCALED_INITS, Spec

SYMPTOMS = {
    "collapses": "collapses on some seeds",
    "diverged": "diverged",
    "dead_units": "had dead units",
    "saturated": "saturated",
    "identical_units": "had identical units",
    "undertrained": "was undertrained",
    "unstable": "was unstable",
    "overfit": "overfitted",
}
EXTENDABLE = ("lr", "hidden", "init_scale", "epochs", "batch", "weight_decay", "dropout", "leak", "patience")
ROOM_TO_GROW = {"hidden": 100, "epochs": 20}  # below which four times as much is worth a try
CLOSE_FIT = 0.02  # by which training accuracy may lead, in a network that is too small rather than too large


class MlpAdvisor(SupervisedAdvisor):
    """A configuration has one diagnosis, which the ranking shows, and the sentences count the same ones."""

    def defaults(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in DEFAULTS.items()}

    def balancing(self) -> Grid:
        return {"class_weight": ["none", "balanced"]}

    def answers(self) -> Iterator[Finding]:
        if text := answer(self.config["options"]["question"], self.runs):
            yield Finding("Answer", text)

    def diagnoses(self) -> dict[int, tuple[str, int]]:
        counts = self._cases.groupby("configuration").agg(cause=("cause", "first"), n=("cause", "size"))
        return {at: (cause, n) for at, cause, n in counts.itertuples()}

    def unfair(self, rivals: list[int], most: int) -> dict[str, str]:
        found = {}
        for cause, cases in self._faults[:most]:
            for at in set(rivals) & set(cases["configuration"]):
                if not self._cure(at, self._levers(self._example(cases, at))):
                    found[self.runs.names[at]] = _symptom(cause, cases[cases["configuration"] == at])
        return found

    def causes(self, most: int) -> Iterator[Finding]:
        offered: set[str | None] = set()
        for cause, cases in self._faults[:most]:
            among = set(cases["configuration"])
            affected = [at for at in self.runs.ranking if at in among]
            example = self._example(cases, affected[0])
            if cause == "collapses":
                text, which = self._collapse(affected), ""
            else:
                text = self._tally(cause, cases, affected)
                which = f" of the best of them, {self.runs.names[affected[0]]}" if affected[1:] else ""
            evidence = example["evidence"]
            if example["layer"] and f"in {_named(example['layer'])}" not in text:
                evidence = evidence.replace("of its", f"of {_named(example['layer'])}'s")
            if example["diagnosis"] != "healthy":
                text += f" On seed {example['seed']}{which}, {evidence}."
            remedy, command = self._remedy(example)
            if command and command in offered:
                remedy, command = "The remedy is the one above.", None
            offered.add(command)
            yield Finding("Why", f"{text} {remedy}", command)

    def allows(self, key: str, value: float, edge: Edge) -> bool:
        if key not in EXTENDABLE or (
            key == "epochs" and self.winning["patience"] != "null"
        ):  # patience sets the length
            return False
        try:
            Spec(**{key: value})  # type: ignore[arg-type]
        except InputError:
            return False
        return True

    def growth(self) -> Iterator[Finding]:
        runs, best = self.runs, self.best
        if runs.few_rows or runs.folds or "train_acc" not in best or self.diagnoses()[runs.ranking[0]][0] != "healthy":
            return
        trained, held_out = best["train_acc"].mean(), best[runs.metric.name.partition("_")[0] + "_acc"].mean()
        sizes = {key: self.winning[key] for key in ROOM_TO_GROW if key not in runs.varied}
        small = {key: int(size) for key, size in sizes.items() if size.isdigit() and int(size) < ROOM_TO_GROW[key]}
        if small and trained < 0.99 and trained - held_out < CLOSE_FIT:
            more = listed({"hidden": "more nodes", "epochs": "more epochs"}[key] for key in small)
            text = f"The winner gets {trained:.1%} of its own training rows right, so {more} may help:"
            grid = {key: [str(size), str(4 * size)] for key, size in small.items()}
            yield Finding("Next", text, self.commands.of(self.winning, grid))

    @cached_property
    def _cases(self) -> pd.DataFrame:
        """The trials that show their configuration's diagnosis, which is in `cause`."""
        table = self.runs.table.assign(configuration=self.runs.ids)
        cause = table["diagnosis"].mask(self.runs.collapsed, "collapses")
        votes = cause.groupby([table["configuration"], cause]).transform("size")
        # One collapse outweighs all else. Otherwise it is the commonest, and in a tie a fault rather than none.
        weight = votes + len(table) * self.runs.collapsed - 0.5 * (cause == "healthy")
        chosen = cause[weight.groupby(table["configuration"]).idxmax()].to_numpy()
        return table.assign(cause=cause)[cause == chosen[self.runs.ids]]

    @cached_property
    def _faults(self) -> list[tuple[str, pd.DataFrame]]:
        """Each cause with its trials, in the order of the best configuration that it affects."""
        faults, place = self._cases[self._cases["cause"] != "healthy"], np.argsort(self.runs.ranking)
        return sorted(faults.groupby("cause"), key=lambda fault: place[fault[1]["configuration"]].min())

    def _tally(self, cause: str, cases: pd.DataFrame, affected: list[int]) -> str:
        trials = counted(int(self.runs.counts[affected].sum()), "exploring trial" if self._searched else "trial")
        layer, *others = set(cases["layer"])
        where = f" in {_named(layer)}" if layer and not others else ""
        return f"{self._describe(affected)} {_symptom(cause, cases)}{where} ({len(cases):,} of {trials})."

    def _example(self, cases: pd.DataFrame, at: int) -> pd.Series:
        """A middling one of a configuration's `cases`."""
        own = cases[cases["configuration"] == at].sort_values(self.runs.metric.name, kind="stable")
        return own.iloc[len(own) // 2]

    def _levers(self, trial: pd.Series) -> list[Lever]:
        cause, collapses = trial["diagnosis"], trial["cause"] == "collapses"
        if collapses and cause in ("healthy", "undertrained", "overfit"):
            cause = "unstable"  # it fell, whatever it was doing at the end
        found = levers(cause, trial["layer"], trial["evidence"], self._settings(trial), not self.facts["n_classes"])
        return found[:1] if collapses else found

    def _cure(self, at: int, possible: list[Lever]) -> str:
        """What one of these levers has done for this configuration, if the sweep tried it and it helped."""
        runs = self.runs
        cures = {other: lever.key for lever in possible for other in self._tried(at, lever)}
        sound = [other for other in cures if not runs.all_diverged[other] and not self._collapses[other]]
        best = max(sound, key=runs.means.__getitem__, default=at)
        if runs.means[best] <= runs.means[at] + runs.metric.margin:
            return ""
        now, then = (runs.metric.format(runs.sign * runs.means[one]) for one in (at, best))
        return f"With {cures[best]}={runs.configurations[cures[best]][best]} it averages {then} in place of {now}."

    def _remedy(self, example: pd.Series) -> tuple[str, str | None]:
        """A sentence and its command. What the table has tried already is reported, and not advised."""
        runs, at, possible = self.runs, example["configuration"], self._levers(example)
        if cure := self._cure(at, possible):
            return cure, None
        spent = [lever for lever in possible if self._is_spent(lever, self._tried(at, lever))]
        left = [lever for lever in possible if lever not in spent]
        text = f"In this sweep {listed(lever.name for lever in spent)} did not help." if spent else ""
        if not left:
            return text, None
        changes = {key: values for lever in left for key, values in lever.changes.items()}
        if left[0].key == "out_act" and "act" in runs.varied:
            changes["act"] = list(runs.table["act"].cat.categories)
        if "init" in changes and not set(changes["init"]) & set(SCALED_INITS):
            changes["init_scale"] = [as_text((DEFAULTS | self.config["recipe"].get("sets", {}))["init_scale"])]
        return f"{text} Try {listed(lever.name for lever in left)}:".lstrip(), self.commands.of(
            self._settings(example), changes
        )

    def _tried(self, at: int, lever: Lever) -> list[int]:
        """The configurations that differ from this one only in the lever's key, and in its direction."""
        configurations = self.runs.configurations
        if lever.key not in self.runs.varied:
            return []
        differs = configurations != configurations.loc[at]
        moved = differs[lever.key] & (differs.sum(axis=1) == 1)
        if lever.direction:
            values = numeric_values(configurations[lever.key])
            moved &= values is not None and np.sign(values - values[at]) == lever.direction
        return list(np.flatnonzero(moved))

    def _is_spent(self, lever: Lever, tried: list[int]) -> bool:
        """Whether these configurations, none of which did better, show that the lever does not work."""
        if not lever.direction:
            return any(self.runs.configurations[lever.key][other] in lever.changes[lever.key] for other in tried)
        return any(not self.runs.all_diverged[other] or lever.direction > 0 for other in tried)


def _symptom(cause: str, cases: pd.DataFrame) -> str:
    """An undertrained network may also have learnt nothing at all."""
    improving = cause == "undertrained" and cases["evidence"].str.startswith("in the last stretch").all()
    return "was still improving" if improving else SYMPTOMS[cause]


def _named(layer: str) -> str:
    return f"the {layer}" if layer.endswith("layer") else layer
