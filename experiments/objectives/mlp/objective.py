"""The built-in network, as the harness sees it."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import fields, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from experiments.core.metric import Metric
from experiments.core.objective import Objective, Trainer
from experiments.core.plan import Plan
from experiments.core.trial import Result, Row, Settings, Trial
from experiments.data.source import Source
from experiments.objectives.mlp.checks import describe, load_sources
from experiments.objectives.mlp.diagnosis import Diagnosis, diagnose
from experiments.objectives.mlp.trainer import MlpTrainer, history_of
from mlpcore import NUMERICS, keys
from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.scaling import Scaling
from mlpcore.spec import DEFAULTS, Spec

if TYPE_CHECKING:
    from experiments.analysis.advice import Advisor
    from experiments.analysis.report import Report
    from experiments.analysis.runs import Runs
    from experiments.running.runner import Runner
    from experiments.views.gallery import Drawing
    from experiments.views.ranking import Table

DECLARED = {declared.name: declared for declared in fields(Spec)}
SCORES = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in ("loss", "acc")]
MARGIN = 0.005


class Mlp(Objective):
    kind = name = "mlp"
    defaults = DEFAULTS
    refused = ("version", "metric", "minimize")
    length_key = "epochs"
    users_code = False
    curve_columns = SCORES

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}  # by the value of `data`
        self.scalings: dict[Hashable, Scaling] = {}  # by trainer

    def value(self, key: str, given: Any) -> Any:
        return keys.canonical(DECLARED[key], given)

    def is_whole(self, key: str) -> bool:
        return key in ("hidden", "epochs", "batch", "patience")

    def settle(self, values: Settings) -> Settings:
        return vars(Spec(**values))

    def text(self, value: Any) -> str:
        return keys.as_text(value)

    def open(self, plan: Plan) -> list[str]:
        self.options, specs = plan.options, [Spec(**settings) for settings in plan.configurations]
        if plan.options.margin is not None and plan.options.margin >= 1:
            raise InputError(
                f"margin={plan.options.margin:g} is not allowed. An accuracy runs from 0 to 1: 0.01 is a point."
            )
        self.split = "val" if all(spec.val for spec in specs) else "test"
        self.sources = load_sources(specs, plan.options, plan.given, len(specs) * len(plan.seeds))
        return [describe(name, source) for name, source in self.sources.items()]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        spec, source = Spec(**settings), self.sources[settings["data"]]
        automatic = "binary" if spec.data == "mnist" else "unit" if source.image_shape else "standard"
        inputs = automatic if spec.inputs == "auto" else spec.inputs
        parameters = replace(spec.effective(), data=source.fingerprint, inputs=inputs).changes()
        return [Trial({"numerics": NUMERICS}, parameters, seed) for seed in seeds]

    def trainer_key(self, trial: Trial) -> Hashable:
        return tuple(trial.parameters.get(name) for name in ("data", "inputs", "val", "dtype"))

    def trainer(self, trial: Trial) -> Trainer:
        spec = Spec(**trial.parameters)
        source = next(source for source in self.sources.values() if source.fingerprint == spec.data)
        dataset = prepare(
            source.raw,
            source.labels,
            n_classes=len(source.classes),
            n_test=source.n_test,
            val=spec.val,
            inputs=spec.inputs,
            dtype=spec.dtype,
            image_shape=source.image_shape,
        )
        self.scalings[self.trainer_key(trial)] = dataset.scaling
        return MlpTrainer(dataset)

    def metric(self, results: Collection[Result]) -> Metric:
        title = "validation accuracy" if self.split == "val" else "test accuracy"
        margin = MARGIN if self.options.margin is None else self.options.margin
        chance = 1 / len(next(iter(self.sources.values())).classes)
        return Metric(f"{self.split}_acc", title, percent=True, margin=margin, diverged=chance)

    def columns(self, row: Row, result: Result) -> dict[str, Any]:
        source, val = self.sources[row.settings["data"]], row.settings["val"]
        if result.error:
            found = Diagnosis("", "", result.error)
        else:
            n_watched = max(1, round(val * (len(source.raw) - source.n_test))) if val else source.n_test
            found = diagnose(history_of(result), n_watched, source.baseline)
        return {
            **{name: float(f"{result.scores.get(name, float('nan')):.7g}") for name in SCORES},
            "seconds": round(result.seconds, 5),
            "diagnosis": found.cause,
            "layer": found.layer,
            "evidence": found.evidence,
            "chance": 1 / len(source.classes),
        }

    def record(self, plan: Plan) -> dict[str, Any]:
        (_, first), *others = [(name, source.facts()) for name, source in self.sources.items()]
        return {
            "objective": {"kind": self.kind, "name": self.name},
            "axis": "examples",
            "data": first,
            **({"other_data": dict(others)} if others else {}),
            "versions": {"numerics": NUMERICS, "numba": version("numba")},
        }

    def winner(self, runs: "Runs", rows: list[Row], runner: "Runner") -> dict[str, bytes]:
        from experiments.objectives.mlp.winner import winner_files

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
        from experiments.objectives.mlp.figures import mistakes_table

        return mistakes_table(report)
