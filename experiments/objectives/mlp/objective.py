"""The built-in network, as the harness sees it."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import fields, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from experiments.core.metric import Metric
from experiments.core.objective import Objective, Trainer
from experiments.core.plan import Plan
from experiments.core.trial import Result, Settings, Trial, TrialRow
from experiments.objectives.mlp.diagnosis import Diagnosis, diagnose, guessing_loss
from experiments.objectives.mlp.glossary import TERMS
from experiments.objectives.mlp.regression_diagnosis import diagnose_regression
from experiments.objectives.mlp.trainer import PRELOADS, Folds, MlpTrainer, history_of
from experiments.objectives.mlp.validation import checked_data
from mlpcore import NUMERICS, keys
from mlpcore.scaling import Scaling
from mlpcore.spec import DEFAULTS, Spec

if TYPE_CHECKING:
    from experiments.analysis.runs import Runs
    from experiments.executors.runner import Runner
    from experiments.findings.advisor import Advisor
    from experiments.findings.report import Report
    from experiments.reporting.plots.report_figures import Drawing
    from experiments.reporting.ranking_table import Table

DECLARED = {declared.name: declared for declared in fields(Spec)}


class Mlp(Objective):
    kind = name = "mlp"
    defaults = DEFAULTS
    refused = ("version",)
    length_key = "epochs"
    users_code = False
    terms = TERMS

    def __init__(self) -> None:
        self.scalings: dict[Hashable, Scaling] = {}  # by trainer, where every seed has the same
        self.guesses: dict[Hashable, tuple[float, float]] = {}  # by configuration, the accuracy and loss of guessing

    def value(self, key: str, given: Any) -> Any:
        return keys.canonical(DECLARED[key], given)

    def is_whole(self, key: str) -> bool:
        return key in ("hidden", "epochs", "batch", "patience")

    def settle(self, values: Settings) -> Settings:
        return vars(Spec(**values))

    def text(self, value: Any) -> str:
        return keys.as_text(value)

    def open(self, plan: Plan) -> list[str]:
        self.data = checked_data(plan)
        self.always = ("loss", "rmse" if self.data.regression else "acc")  # what every trial measures
        measured = dict.fromkeys([*self.always, self.data.measure])
        self.curve_columns = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in measured]
        return self.data.describe()

    def spec(self, settings: Settings) -> Spec:
        """What is really trained, now that the data is known."""
        spec, source = Spec(**settings), self.data.sources[settings["data"]]
        automatic = "binary" if spec.data == "mnist" else "unit" if source.image_shape else "standard"
        spec = replace(spec, inputs=automatic) if spec.inputs == "auto" else spec
        return spec.for_regression() if self.data.regression else spec

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        spec = replace(self.spec(settings).effective(), data=self.data.sources[settings["data"]].fingerprint)
        objective = {"numerics": NUMERICS, **self.data.identity()}
        if self.data.options.folds:
            spec = replace(spec, val=Spec.val)
        if spec.patience and self.data.measure not in self.always:  # only then does the metric change the network
            objective["metric"] = self.data.measure
        return [Trial(objective, spec.changes(), seed) for seed in seeds]

    def refiled(self, trial: Trial, stored: Result) -> Trial | None:
        if stored.status == "diverged" or self.data.metric.name in stored.scores:
            return None
        return replace(trial, objective=trial.objective | {"metric": self.data.measure})

    def preloads(self, trial: Trial) -> tuple[str, ...]:
        return () if trial.parameters.get("engine") == "numpy" else PRELOADS

    def trainer_key(self, trial: Trial) -> Hashable:
        return tuple(trial.parameters.get(name) for name in ("data", "inputs", "val", "dtype"))

    def trainer(self, trial: Trial) -> Trainer:
        if self.data.options.folds:
            return MlpTrainer(self._folds(trial), self.data.measure)
        dataset = self._folds(trial).prepare(trial.seed)
        self.scalings[self.trainer_key(trial)] = dataset.scaling
        return MlpTrainer(dataset, self.data.measure)

    def scaling(self, trial: Trial) -> Scaling:
        """That which the trial's network learnt with."""
        return self.scalings.get(self.trainer_key(trial)) or self._folds(trial).prepare(trial.seed).scaling

    def _folds(self, trial: Trial) -> Folds:
        spec = Spec(**trial.parameters)
        source = next(source for source in self.data.sources.values() if source.fingerprint == spec.data)
        preparing: dict[str, Any] = {"n_classes": len(source.classes), "n_test": source.n_test}
        preparing |= {"inputs": spec.inputs, "dtype": spec.dtype, "image_shape": source.image_shape}
        return Folds(source.raw, source.labels, self.data.splitter(source, spec.val), preparing)

    def metric(self, results: Collection[Result]) -> Metric:
        return self.data.metric

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        found = self._diagnosis(row.settings, result)
        return {
            **self.data.columns(row.trial.seed, result, self.always),
            "seconds": round(result.seconds, 5),
            "diagnosis": found.cause,
            "layer": found.layer,
            "evidence": found.evidence,
            "chance": self.data.chance(row.settings["data"]),
        }

    def _diagnosis(self, settings: Settings, result: Result) -> Diagnosis:
        if result.error:
            return Diagnosis("", "", result.error)
        source = self.data.sources[settings["data"]]
        n_watched = self.data.n_validating(source, settings["val"]) or source.n_test
        if self.data.regression:
            return diagnose_regression(history_of(result), n_watched, source.spread)
        if (values := tuple(settings.values())) not in self.guesses:
            self.guesses[values] = source.counts.max() / source.n_fit, guessing_loss(Spec(**settings), source.counts)
        return diagnose(history_of(result), n_watched, *self.guesses[values])

    def record(self, plan: Plan) -> dict[str, Any]:
        return {
            "objective": {"kind": self.kind, "name": self.name},
            "axis": "examples",
            **self.data.record(),
            "versions": {"numerics": NUMERICS, "numba": version("numba")},
        }

    def winner(self, runs: "Runs", rows: list[TrialRow], runner: "Runner") -> dict[str, bytes]:
        from experiments.objectives.mlp.best_model import winner_files

        return winner_files(self, runs, rows, runner)

    @classmethod
    def advisor(cls) -> "type[Advisor]":
        from experiments.objectives.mlp.advisor import MlpAdvisor

        return MlpAdvisor

    @classmethod
    def figures(cls, report: "Report") -> "Iterator[Drawing]":
        from experiments.objectives.mlp.figures import of_winner

        return of_winner(report)

    @classmethod
    def tables(cls, report: "Report") -> "Iterator[Table]":
        from experiments.objectives.mlp.figures import tables_of_winner

        return tables_of_winner(report)
