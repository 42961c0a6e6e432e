"""A scikit-learn estimator or pipeline as an objective, on the same data, splits and metrics as the network."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from experiments.core.plain_values import is_plain
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.trial import Result, Settings, Trial, TrialRow
from experiments.objectives.sklearn import estimator_setup
from experiments.objectives.sklearn.parameters import DATA_KEYS, EstimatorParameters
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from experiments.objectives.supervised.data import SupervisedData
from experiments.objectives.supervised.objective import SupervisedObjective
from experiments.objectives.user_code.config_yaml_entry import objective_entry
from experiments.objectives.user_code.fingerprint import fingerprint
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot
from experiments.objectives.user_code.serialization import UserCode, call_arguments
from mlpcore.errors import InputError


class EstimatorObjective(SupervisedObjective):
    kind = "estimator"
    parameters: EstimatorParameters

    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.name = code.name
        self.parameters = EstimatorParameters(code)
        self.needs_worker = code.import_path is not None

    def prepare(self, plan: Plan) -> list[str]:
        if plan.options.prune:
            raise InputError("prune stops runs between epochs, and an estimator is fitted in one go. Leave it out.")
        objects = {
            key: value for key, value in plan.objects.items() if key in self.parameters.defaults and key != "data"
        }
        self.identity = self.code.identify(plan, objects)
        if self.code.is_computed:  # its parameters may come from a file, which the digest of the source does not cover
            self.identity["(defaults)"] = fingerprint(estimator_setup.instantiate(self.code.target), ModuleSnapshot())
        estimators = [self._unfitted(settings) for settings in plan.configurations]
        self.data = SupervisedData(plan, as_frame=any(map(estimator_setup.takes_raw_columns, estimators)))
        self.hashed_files = {Path(settings["data"]).expanduser() for settings in plan.configurations}
        for estimator in estimators:
            estimator_setup.check_suits_task(estimator, self.name, self.data.regression, self.data.measure)
            if plan.options.threshold and not hasattr(estimator, "predict_proba"):
                raise InputError(f"threshold needs probabilities, and {self.name} gives none. Leave it out.")
        Scoring.of(self, plan, [])  # it refuses a second score that is not measured
        gets_frame = any(source.frame is not None for source in self.data.sources.values())
        inputs = "the columns as they are" if gets_frame else "numbers that are not scaled"
        return [*self.data.describe(), f"  {self.name} gets {inputs}"]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        parameters = self._trial_parameters(settings) | self.data.trial_parameters(settings)
        objective = self.identity | self.data.identity() | {"(metric)": self.data.measure}
        return [Trial(objective, parameters, seed) for seed in seeds]

    def trainer_id(self, trial: Trial) -> Hashable:
        return trial.parameters["data"], trial.parameters.get("val")

    def trainer(self, trial: Trial) -> EstimatorTrainer:
        source = self.data.with_fingerprint(trial.parameters["data"])
        has_missing = source.frame is None and bool(np.isnan(source.raw).any())
        splitter = self.data.splitter(source, trial.parameters.get("val", 0))
        return EstimatorTrainer.on(source, partial(_new_estimator, self.code, has_missing), splitter, self.data.measure)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        return estimator_columns(self.data, row, result) | {"chance": self.data.chance(row.settings["data"])}

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        entry = objective_entry(self.kind, self.parameters, plan, notes=[])
        return {"objective": entry, "axis": "epoch", **super().config_entries(plan)}

    def trial_to_refit(self, settings: Settings) -> Trial:
        """That configuration on the sweep's lowest seed."""
        return self.trials(settings, [min(self.data.seeds)])[0]

    def refit(self, settings: Settings) -> Any:
        """That configuration, fitted on every row but the test rows."""
        trial = self.trial_to_refit(settings)
        trainer, source = self.trainer(trial), self.data.with_fingerprint(trial.parameters["data"])
        return estimator_setup.fit_for_user(trainer.make(trial), trainer, source)

    def _trial_parameters(self, settings: Settings) -> Settings:
        own = {key: value for key, value in settings.items() if key not in DATA_KEYS}
        # Defaults are usually left out. But a step that is swapped for another has other defaults,
        # and a random_state that the user set must not be replaced by the seed.
        keep_defaults = any(not is_plain(self.parameters.defaults[key]) or "random_state" in key for key in own)
        keep_defaults |= any(key.startswith(f"{step}__") for key in own for step in own)
        return self.code.to_json(own if keep_defaults else self.parameters.non_default(own))

    def _unfitted(self, settings: Settings) -> Any:
        try:
            return _new_estimator(self.code, False, Trial({}, self._trial_parameters(settings), 0))
        except (ValueError, AttributeError) as error:
            raise InputError(f"{self.name} cannot take these keys together: {str(error).splitlines()[0]}") from None


def estimator_columns(data: SupervisedData, row: TrialRow, result: Result) -> dict[str, Any]:
    """The scores of a fitted estimator. It has none for the training rows, which can take longer than the fit."""
    scores = data.columns(row.trial.seed, result)
    del scores[f"train_{data.measure}"]
    return scores | {"seconds": round(result.seconds, 5), "evidence": result.error or ""}


def _new_estimator(code: UserCode, has_missing: bool, trial: Trial) -> Any:
    parameters = {key: value for key, value in trial.parameters.items() if key not in DATA_KEYS}
    estimator = estimator_setup.configured_clone(code.target, call_arguments(code, parameters), trial.seed)
    return estimator_setup.with_imputer(estimator) if has_missing else estimator
