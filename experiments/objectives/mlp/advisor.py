"""What the network's diagnoses add to the findings."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from experiments.analysis.advice import Advisor
from experiments.analysis.commands import around
from experiments.analysis.runs import Runs
from experiments.analysis.saved import SavedSweep
from experiments.analysis.wording import Finding, counted, score
from experiments.objectives.mlp.remedies import remedy
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.spec import DEFAULTS, SCALED_INITS, Spec

SYMPTOMS = {
    "diverged": "diverged",
    "dead_units": "had dead units",
    "saturated": "saturated",
    "identical_units": "had identical units",
    "undertrained": "was still improving",
    "unstable": "was unstable",
    "overfit": "overfitted",
}
EXTENDABLE = ("lr", "hidden", "init_scale", "epochs", "batch", "weight_decay", "dropout", "leak", "patience")


class MlpAdvisor(Advisor):
    def __init__(self, sweep: SavedSweep, runs: Runs) -> None:
        super().__init__(sweep, runs)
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

    def defaults(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in DEFAULTS.items()}

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        yield from super().warnings(summary)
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
            if "init" in changes and not set(changes["init"]) & set(SCALED_INITS):
                changes["init_scale"] = [
                    as_text(self.config["recipe"].get("sets", {}).get("init_scale", DEFAULTS["init_scale"]))
                ]
            total = int(runs.counts[affected].sum())
            where = f" in the {layer}" if layer.endswith("layer") else f" in {layer}" if layer else ""
            which = f"At the best of them, {runs.names[affected[0]]}, " if len(affected) > 1 else ""
            evidence = f"{which}{example['evidence']}"
            tally = f"{len(cases):,} of {counted(total, 'exploring trial' if self._searched else 'trial')}"
            text = f"{self._describe(affected)} {SYMPTOMS[cause]}{where} ({tally})."
            command = self.commands.of(self._settings(example), changes)
            yield Finding("Why", f"{text} {evidence[0].upper()}{evidence[1:]}. {advice}:", command)

    def beyond(self, key: str, settings: dict[str, str], upward: bool) -> list[str]:
        def allowed(value: Any) -> bool:
            try:
                Spec(**{key: value})
            except InputError:
                return False
            return True

        if key not in EXTENDABLE or (key == "epochs" and settings["patience"] != "null"):  # patience sets the length
            return []
        return around(float(settings[key]), key in ("hidden", "epochs", "batch", "patience"), upward, allowed)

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

    def _facts(self) -> dict[str, Any]:
        data = self.runs.table["data"][self.runs.ids == self.runs.ranking[0]].iloc[0]
        facts: dict[str, Any] = self.config.get("other_data", {}).get(data, self.config["data"])
        return facts
