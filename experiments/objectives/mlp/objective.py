"""The built-in network as an objective."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from experiments.core.formatting import listed
from experiments.core.metric import SECONDS, Metric
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.trainer import Trainer
from experiments.core.trial import Result, Settings, Trial, TrialRow
from experiments.objectives.mlp.classification_diagnosis import Diagnosis, diagnose, guessing_loss
from experiments.objectives.mlp.gradient_diagnosis import with_gradients
from experiments.objectives.mlp.parameters import MlpParameters
from experiments.objectives.mlp.regression_diagnosis import diagnose_regression
from experiments.objectives.mlp.trainer import PRELOADS, Folds, MlpTrainer, history_of
from experiments.objectives.mlp.validation import checked_data, custom_activations_of
from experiments.objectives.supervised.objective import SupervisedObjective
from mlpcore import NUMERICS
from mlpcore.custom_activations import Source, loaded
from mlpcore.errors import InputError
from mlpcore.metrics import LOWER_IS_BETTER
from mlpcore.scaling import Scaling
from mlpcore.spec import Spec


class MlpObjective(SupervisedObjective):
    kind = name = "mlp"
    parameters = MlpParameters()
    is_users_code = False

    def __init__(self) -> None:
        self._scalings: dict[Hashable, Scaling] = {}  # by trainer id. Under `folds`, each seed has its own instead
        self._guessing: dict[Hashable, tuple[float, float]] = {}  # by configuration, the accuracy and loss of guessing
        self._sources: dict[str, Source] = {}  # the user's own activations, by FILE.py:NAME

    def prepare(self, plan: Plan) -> list[str]:
        notes = [self._load_activation(name) for name in custom_activations_of(plan)]
        self.data = checked_data(plan)
        self.always_measured = ("loss", "rmse" if self.data.regression else "acc")
        measures = dict.fromkeys([*self.always_measured, self.data.measure])
        self.curve_columns = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in measures]
        Scoring.of(self, plan, [])  # it refuses a score that the network does not measure
        return [*self.data.describe(), *notes]

    def spec(self, settings: Settings) -> Spec:
        """The network that the settings mean on this data: inputs=auto is resolved, and a regression's keys are set."""
        spec = Spec(**settings).with_activations(lambda name: self._sources[name].id)
        if spec.inputs == "auto":
            is_images = self.data.sources[settings["data"]].image_shape
            spec = replace(spec, inputs="binary" if spec.data == "mnist" else "unit" if is_images else "standard")
        return spec.for_regression() if self.data.regression else spec

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        spec = replace(self.spec(settings).effective(), data=self.data.sources[settings["data"]].fingerprint)
        objective = {"numerics": NUMERICS, **self.data.identity()}
        if self.data.options.folds:
            spec = replace(spec, val=Spec.val)
        # The metric changes what is trained only if early stopping watches it.
        if spec.patience and self.data.measure not in self.always_measured:
            objective["metric"] = self.data.measure
        return [Trial(objective, spec.changes(), seed) for seed in seeds]

    def trial_for_missing_score(self, trial: Trial, stored: Result) -> Trial | None:
        if not stored.scores or self.data.metric.name in stored.scores:
            return None
        return replace(trial, objective=trial.objective | {"metric": self.data.measure})

    def preloads(self, trial: Trial) -> tuple[str, ...]:
        return () if trial.parameters.get("engine") == "numpy" else PRELOADS

    def trainer_id(self, trial: Trial) -> Hashable:
        return tuple(trial.parameters.get(key) for key in ("data", "inputs", "val", "dtype", "train_rows"))

    def trainer(self, trial: Trial) -> Trainer:
        activations = tuple(self._sources.values())
        if self.data.options.folds:
            return MlpTrainer(self._folds(trial), self.data.measure, activations)
        dataset = self._folds(trial).prepare(trial.seed)
        self._scalings[self.trainer_id(trial)] = dataset.scaling
        return MlpTrainer(dataset, self.data.measure, activations)

    def scaling(self, trial: Trial) -> Scaling:
        """The scaling of the inputs that the trial's network learnt with."""
        return self._scalings.get(self.trainer_id(trial)) or self._folds(trial).prepare(trial.seed).scaling

    def other_metric(self, name: str, minimize: bool | None, results: Collection[Result]) -> Metric:
        measures = dict.fromkeys([self.data.measure, *self.always_measured])
        column = f"{self.data.split}_{name}" if name in measures else name
        if column not in self.curve_columns and name != SECONDS:
            raise InputError(f"The network has no second score {name}. It has {listed([*measures, SECONDS])}.")
        if column == self.data.metric.name:
            return self.data.metric
        measure = column.partition("_")[2]
        is_lower_better = measure in ("", "loss", *LOWER_IS_BETTER) if minimize is None else minimize
        return Metric(column, column, is_lower_better, percent=measure == "acc")

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        diagnosis = self._diagnosis(row.settings, result)
        return {
            **({"engine": "numpy"} if self._sources and Spec(**row.settings).custom_activations else {}),
            **self.data.columns(row.trial.seed, result, self.always_measured),
            "seconds": round(result.seconds, 5),
            "diagnosis": diagnosis.cause,
            "layer": diagnosis.layer,
            "evidence": diagnosis.evidence,
            "chance": self.data.chance(row.settings["data"]),
        }

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        return {
            "objective": {"kind": self.kind, "name": self.name},
            "axis": "examples",
            **({"activations": {name: code.id for name, code in self._sources.items()}} if self._sources else {}),
            **super().config_entries(plan),
            "versions": {"numerics": NUMERICS, "numba": version("numba")},
        }

    def _load_activation(self, name: str) -> str:
        """Run and check FILE.py:NAME. Returns a note on how it will be trained."""
        source = self._sources[name] = Source.read(name)
        slope = "its own slope, which was checked" if loaded(source.load()).given_slope else "a numerical slope"
        return f"{name} trains on the numpy engine, with {slope}. That engine is slow for a small batch."

    def _folds(self, trial: Trial) -> Folds:
        spec = Spec(**trial.parameters)
        source = self.data.with_fingerprint(spec.data)
        arguments: dict[str, Any] = {"n_classes": len(source.classes), "n_test": source.n_test}
        arguments |= {"inputs": spec.inputs, "dtype": spec.dtype, "image_shape": source.image_shape}
        arguments["train_rows"] = spec.train_rows
        return Folds(source.raw, source.labels, self.data.splitter(source, spec.val), arguments)

    def _diagnosis(self, settings: Settings, result: Result) -> Diagnosis:
        if result.error or result.pruned:
            return Diagnosis("", "", result.error or "")
        source = self.data.sources[settings["data"]]
        n_held_out = self.data.n_validating(source, settings["val"]) or source.n_test
        history = history_of(result)
        if self.data.regression:
            return with_gradients(diagnose_regression(history, n_held_out, source.spread), history)
        configuration = tuple(settings.values())
        if configuration not in self._guessing:
            accuracy = source.counts.max() / source.n_fit
            self._guessing[configuration] = accuracy, guessing_loss(Spec(**settings), source.counts)
        return with_gradients(diagnose(history, n_held_out, *self._guessing[configuration]), history)
