"""The baseline models, a linear model and boosted trees, as an objective on the splits of another."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from experiments.core.trainer import TrialContext
from experiments.core.trial import FinishedTrial, Result, Settings, Trial, TrialRow
from experiments.objectives.sklearn.objective import estimator_columns
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from experiments.objectives.supervised.data import SupervisedData
from experiments.objectives.supervised.objective import SupervisedObjective

BASELINES = ("linear", "boosting")


class BaselineObjective(SupervisedObjective):
    """Its settings are the winner's, with one of `BASELINES` under the key `baseline`. Only a runner sees it."""

    def __init__(self, data: SupervisedData) -> None:
        self.data = data

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        parameters = {"baseline": settings["baseline"]} | self.data.trial_parameters(settings)
        if settings.get("class_weight") == "balanced":
            parameters["class_weight"] = "balanced"
        ignores_seed = settings["baseline"] == "linear" and not self.data.options.folds
        objective = self.data.identity() | {"(metric)": self.data.measure}
        return [Trial(objective, parameters, 0 if ignores_seed else seed) for seed in seeds]

    def trainer_id(self, trial: Trial) -> Hashable:
        return trial.parameters["data"], trial.parameters.get("val")

    def trainer(self, trial: Trial) -> EstimatorTrainer:
        source = replace(self.data.with_fingerprint(trial.parameters["data"]), frame=None)
        splitter = self.data.splitter(source, trial.parameters.get("val", 0))
        return _SingleThreaded.on(source, partial(_new_baseline, self.data.regression), splitter, self.data.measure)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        return estimator_columns(self.data, row, result)


class _SingleThreaded(EstimatorTrainer):
    """On a busy machine the trees' threads wait for one another, and a fit of one second takes a minute."""

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        self.warm_up(trial, context)  # only libraries that are loaded can be limited
        with threadpool_limits(1):
            return super().run(trial, context)


def _new_baseline(regression: bool, trial: Trial) -> Any:
    """It has scikit-learn's default settings, but weights the classes if the winner does."""
    from sklearn import ensemble, impute, linear_model, pipeline, preprocessing  # slow to import

    weighting = {"class_weight": trial.parameters["class_weight"]} if "class_weight" in trial.parameters else {}
    if trial.parameters["baseline"] == "boosting":
        trees = ensemble.HistGradientBoostingRegressor if regression else ensemble.HistGradientBoostingClassifier
        return trees(random_state=trial.seed, **weighting)
    linear = linear_model.Ridge() if regression else linear_model.LogisticRegression(max_iter=1000, **weighting)
    return pipeline.make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler(), linear)
