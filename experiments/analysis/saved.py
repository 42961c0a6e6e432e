"""A sweep, read back from the files of its folder. Every report is made from this."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import yaml

from experiments.analysis.runs import Runs, levels
from experiments.core.metric import Metric
from experiments.storage import folder
from experiments.storage.spreadsheet import from_csv
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.model import Model
from mlpcore.spec import DEFAULTS

SCORES = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in ("loss", "acc")]


@dataclass(frozen=True)
class SavedSweep:
    files: folder.Files

    @classmethod
    def checked(cls, files: folder.Files, where: str) -> "SavedSweep":
        """For files from disk, which may have been edited or cut short."""
        sweep = cls(files)
        try:
            (sweep.runs, sweep.curves["examples"], sweep.inspection, sweep.config["data"], sweep.config["versions"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, yaml.YAMLError):
            raise InputError(
                f"The files in {where} are damaged, or are not a sweep's.\n"
                "Run its sweep again to rewrite them; stored trials are not repeated."
            ) from None
        return sweep

    @cached_property
    def config(self) -> dict[str, Any]:
        config: dict[str, Any] = yaml.safe_load(self.files["config.yaml"])
        if config["format"] > folder.FORMAT:
            raise InputError("This sweep's folder was written by a newer release. Upgrade mlp-sweep to open it.")
        return config

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Settings stay text, as they are typed. A diverged trial's accuracies are those of guessing."""
        texts = [*DEFAULTS, *self.config["factors"], "diagnosis", "layer", "evidence"]
        trials = from_csv(self.files["trials.csv"], texts)
        # A key that came after the sweep was saved had its default.
        trials = trials.assign(**{name: as_text(value) for name, value in DEFAULTS.items() if name not in trials})
        guessed = trials["chance"].where(trials["status"] == "diverged")
        for column in ("train_acc", "test_acc"):
            trials[column] = trials[column].fillna(guessed)
        trials["val_acc"] = trials["val_acc"].fillna(guessed.where(trials["val"] != "0"))
        return trials.fillna({"layer": ""})

    @cached_property
    def curves(self) -> pd.DataFrame:
        return from_csv(self.files["curves.csv"], self.config["factors"])

    @property
    def model(self) -> Model | None:
        return Model.from_bytes(self.files["best.npz"], "best.npz") if "best.npz" in self.files else None

    @property
    def inspection(self) -> dict[str, Any] | None:
        return json.loads(self.files["inspection.json"]) if "inspection.json" in self.files else None

    @property
    def metric(self) -> Metric:
        split, title = ("test", "test") if (self.trials["val"] == "0").any() else ("val", "validation")
        return Metric(f"{split}_acc", f"{title} accuracy", percent=True, margin=self.config["options"]["margin"])

    @cached_property
    def runs(self) -> Runs | None:
        """What is ranked: a grid's trials, or a search's finalists. None if nothing has a score."""
        return self._runs("confirm") or self.explored

    @cached_property
    def explored(self) -> Runs | None:
        """The configurations that a search tried, each as far as it got."""
        return self._runs("explore", "stopped") if "stage" in self.trials else None

    def _runs(self, *stages: str) -> Runs | None:
        table, factors = self.trials[self.trials["status"] != "failed"], self.config["factors"]
        if "stage" in table:
            table = table[table["stage"].isin(stages)]
        if table.empty:
            return None
        table = table.assign(**{factor: levels(table[factor], self.config["settings"][factor]) for factor in factors})
        return Runs(table, factors, self.metric)
