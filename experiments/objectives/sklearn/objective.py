"""A scikit-learn estimator or pipeline as an objective, on the same data, splits and metrics as the network."""

from collections.abc import Collection, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.core.metric import Metric
from experiments.core.plan import Plan
from experiments.core.trial import Result, Settings, Trial, TrialRow
from experiments.core.values import is_plain
from experiments.data.raw_data import RawData
from experiments.objectives.mlp.objective import DECLARED
from experiments.objectives.sklearn import estimators
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from experiments.objectives.supervised.data import Supervised
from experiments.objectives.user_code.parameters import UsersCode
from experiments.objectives.user_code.serialization import Code, arguments
from mlpcore import keys
from mlpcore.errors import InputError

if TYPE_CHECKING:
    from experiments.findings.advisor import Advisor

DATA_KEYS = {name: DECLARED[name] for name in ("data", "val")}  # shared with the network


class Estimator(UsersCode):
    kind = "estimator"
    refused = ("recipe",)

    def __init__(self, code: Code) -> None:
        try:
            parameters = estimators.instance(code.target).get_params()
        except TypeError as error:
            raise InputError(
                f"objective={code.name} cannot be made: {error}.\nGive an estimator, not its class."
            ) from None
        super().__init__(code.name, {name: one.default for name, one in DATA_KEYS.items()} | parameters)
        self.code = code
        self.needs_worker = code.entry is not None

    def value(self, key: str, given: Any) -> Any:
        return keys.canonical(DATA_KEYS[key], given) if key in DATA_KEYS else super().value(key, given)

    def settle(self, values: Settings) -> Settings:
        """An estimator has dozens of parameters, so the tables show only those that were set."""
        return {key: value for key, value in super().settle(values).items() if key in values or key in DATA_KEYS}

    def open(self, plan: Plan) -> list[str]:
        self.identity = self.code.adopt(plan, lambda key: key in self.defaults and key != "data", plan.options.version)
        made = [self._made(settings) for settings in plan.configurations]
        raw = any(map(estimators.takes_raw_columns, made))
        self.data = Supervised(plan, as_frame=raw)
        for estimator in made:
            estimators.check(estimator, self.name, self.data.regression, self.data.measure)
        is_frame = any(source.frame is not None for source in self.data.sources.values())
        given = "the columns as they are" if is_frame else "numbers that are not scaled"
        return [*self.data.describe(), f"  {self.name} gets {given}"]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        parameters = self._parameters(settings) | {"data": self.data.sources[settings["data"]].fingerprint}
        parameters |= {} if self.data.options.folds else {"val": settings["val"]}
        objective = self.identity | self.data.identity() | {"(metric)": self.data.measure}
        return [Trial(objective, parameters, seed) for seed in seeds]

    def trainer_key(self, trial: Trial) -> Hashable:
        return trial.parameters["data"], trial.parameters.get("val")

    def trainer(self, trial: Trial) -> EstimatorTrainer:
        source = self._source(trial)
        make = partial(_make, self.code, source.frame is None and bool(np.isnan(source.raw).any()))
        splitter = self.data.splitter(source, trial.parameters.get("val", 0))
        return EstimatorTrainer.on(source, make, splitter, self.data.measure)

    def metric(self, results: Collection[Result]) -> Metric:
        return self.data.metric

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        scores = self.data.columns(row.trial.seed, result)
        del scores[f"train_{self.data.measure}"]  # scoring those rows can take longer than the fit
        chance = self.data.chance(row.settings["data"])
        return scores | {"seconds": round(result.seconds, 5), "evidence": result.error or "", "chance": chance}

    def record(self, plan: Plan) -> dict[str, Any]:
        return {"objective": self.about(plan), "axis": "epoch", **self.data.record()}

    def refitted(self, settings: Settings) -> Any:
        """That configuration on seed 0, fitted on every row but the test rows."""
        (trial,) = self.trials(settings, [0])
        trainer, source = self.trainer(trial), self._source(trial)
        return estimators.fitted_for_users(trainer.make(trial), trainer, source)

    @classmethod
    def advisor(cls) -> "type[Advisor]":
        from experiments.objectives.user_code.advisor import EstimatorAdvisor

        return EstimatorAdvisor

    def _parameters(self, settings: Settings) -> Settings:
        own = {key: value for key, value in settings.items() if key not in DATA_KEYS}
        # A step that is swapped for another brings defaults of its own. And a random_state that is set must stay set.
        keep_all = any(not is_plain(self.defaults[key]) or "random_state" in key for key in own)
        return self.code.as_json(own if keep_all else self.changes(own))

    def _made(self, settings: Settings) -> Any:
        try:
            return _make(self.code, False, Trial({}, self._parameters(settings), 0))
        except (ValueError, AttributeError) as error:
            raise InputError(f"{self.name} cannot take these keys together: {str(error).splitlines()[0]}") from None

    def _source(self, trial: Trial) -> RawData:
        return next(source for source in self.data.sources.values() if source.fingerprint == trial.parameters["data"])


def _make(code: Code, has_gaps: bool, trial: Trial) -> Any:
    parameters = {key: value for key, value in trial.parameters.items() if key not in DATA_KEYS}
    estimator = estimators.configured(code.target, arguments(code, parameters), trial.seed)
    return estimators.filling_gaps(estimator) if has_gaps else estimator
