"""A linear model and boosted trees on the winner's own splits, to say whether the sweep was worth it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments.analysis.runs import Runs
from experiments.core.objective import Objective
from experiments.core.trial import FinishedTrial, Settings, Trial, TrialRow
from experiments.executors.runner import Runner
from experiments.objectives.mlp.objective import Mlp
from experiments.objectives.sklearn.objective import Estimator
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from experiments.objectives.supervised.data import Supervised
from experiments.storage.safe_csv import to_csv
from experiments.storage.sweep_folder import Files

NAMES = ("linear", "boosting")


class _OnOneThread(EstimatorTrainer):
    """On a busy machine, the trees' threads wait for one another, and a second's fit takes a minute."""

    def run(self, trial: Trial, threads: int) -> FinishedTrial:
        self.warm_up(trial)  # which loads the libraries that are to be limited
        with threadpool_limits(1):
            return super().run(trial, threads)


class Baselines(Estimator):
    """Estimators with no keys and no code of the user's. Only a runner sees them, so they need no plan."""

    def __init__(self, data: Supervised) -> None:
        self.data = data

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        folds = self.data.options.folds
        parameters = {"baseline": settings["baseline"], "data": self.data.sources[settings["data"]].fingerprint}
        parameters |= {} if folds else {"val": settings["val"]}
        parameters |= {"class_weight": "balanced"} if settings.get("class_weight") == "balanced" else {}
        same_each_time = settings["baseline"] == "linear" and not folds
        objective = self.data.identity() | {"(metric)": self.data.measure}
        return [Trial(objective, parameters, 0 if same_each_time else seed) for seed in seeds]

    def trainer(self, trial: Trial) -> EstimatorTrainer:
        source = replace(self._source(trial), frame=None)
        splitter = self.data.splitter(source, trial.parameters.get("val", 0))
        return _OnOneThread.on(source, partial(baseline, self.data.regression), splitter, self.data.measure)


def baseline(regression: bool, trial: Trial) -> Any:
    """With scikit-learn's default settings, but weighting the classes if the winner does."""
    from sklearn import ensemble, impute, linear_model, pipeline, preprocessing

    weighting = {"class_weight": trial.parameters["class_weight"]} if "class_weight" in trial.parameters else {}
    if trial.parameters["baseline"] == "boosting":
        trees = ensemble.HistGradientBoostingRegressor if regression else ensemble.HistGradientBoostingClassifier
        return trees(random_state=trial.seed, **weighting)
    linear = linear_model.Ridge() if regression else linear_model.LogisticRegression(max_iter=1000, **weighting)
    return pipeline.make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler(), linear)


def baseline_files(swept: Objective, runs: Runs, rows: list[TrialRow], runner: Runner) -> Files:
    """A row for each baseline and each seed of the winner. They run where `runner` would, and count as its own."""
    assert isinstance(swept, Mlp | Estimator)
    best = [rows[at] for at in runs.of_winner.index]
    winner, seeds = best[0].settings, [row.trial.seed for row in best]
    objective, lines = Baselines(swept.data), []
    trials = {name: objective.trials(winner | {"baseline": name}, seeds) for name in NAMES}
    runner.stop_workers()
    with Runner(objective, runner.options, runner.progress) as own:
        own.run([trial for name in NAMES for trial in trials[name]])
    runner.results |= own.results
    runner.n_trained += own.n_trained
    for name in NAMES:
        for seed, trial in zip(seeds, trials[name], strict=True):
            result = own.results[trial.key]
            columns = objective.columns(TrialRow(winner, replace(trial, seed=seed), {}), result)
            lines.append({"baseline": name, "seed": seed, "status": result.status} | columns)
    return {"baselines.csv": to_csv(pd.DataFrame(lines).drop(columns="chance"))}
