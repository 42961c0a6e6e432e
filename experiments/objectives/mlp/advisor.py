"""What the network's diagnoses add to the findings."""

from collections.abc import Iterator
from typing import Any

from experiments.analysis.commands import Grid, around
from experiments.analysis.runs import Runs
from experiments.analysis.saved import SavedSweep
from experiments.analysis.wording import Finding, counted
from experiments.objectives.mlp.remedies import remedy
from experiments.objectives.table_advice import SupervisedAdvisor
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


class MlpAdvisor(SupervisedAdvisor):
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

    def balancing(self) -> Grid:
        return {"class_weight": ["none", "balanced"]}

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
