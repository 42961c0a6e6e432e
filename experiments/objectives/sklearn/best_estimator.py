"""Fitting the winning estimator once more, to save it as best.skops and its evaluation as inspection.json."""

import json
import time
import zlib
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Settings, Trial
from experiments.data.raw_data import RawData
from experiments.executors.base import Task
from experiments.executors.local import kept_pools
from experiments.executors.registry import executor_for
from experiments.executors.runner import Runner
from experiments.objectives.sklearn.objective import EstimatorObjective
from experiments.objectives.sklearn.saved_estimator import FILE_NAME, SavedEstimator
from experiments.objectives.sklearn.trainer import EstimatorTrainer, answers
from experiments.objectives.supervised.column_importance import HeldOut
from experiments.objectives.supervised.evaluation import inspect_winner, saved_threshold, unsaved
from experiments.storage.folder_publishing import Files


def best_estimator_files(objective: EstimatorObjective, settings: Settings, runner: Runner, deadline: float) -> Files:
    """The files of the configuration with these settings. They come from the store, or else from a worker."""
    trial = objective.trial_to_refit(settings)
    options, origin = objective.data.options, objective.data.origin(settings["data"])
    saving = {"(saved)": [origin, options.threshold, version("scikit-learn")]}
    stored_under = replace(trial, objective=trial.objective | saving)
    if files := _unpacked(runner.store.winner(stored_under) or b""):
        return files
    if time.time() >= deadline:
        return unsaved()
    source = objective.data.sources[settings["data"]]
    saver = _Saver(objective.trainer(trial), source, origin, options.threshold)
    timeout = options.timeout and options.timeout * ((options.folds or 1) + 3)  # it takes the time of several trials
    with ExitStack() as stack:
        executor = stack.enter_context(closing(executor_for(objective, replace(options, timeout=timeout), None)))
        executor.start(1, ())
        executor.add_trainer(None, saver)
        results = [one.result for batch in executor.run([Task(None, trial)], deadline) for one in batch]
        if runner.keep_workers and kept_pools.keep(executor):
            stack.pop_all()
    if not results or results[0].error:
        return unsaved(results[0].error if results else None)
    runner.store.add_winner(stored_under, packed := results[0].details["packed"])
    return _unpacked(packed)


@dataclass(frozen=True)
class _Saver(Trainer):
    """Fits a trial's estimator on all but the test rows. Further fits, one for each fold, predict the other rows."""

    trainer: EstimatorTrainer
    source: RawData
    origin: dict[str, Any]
    threshold: str | float | None

    def warm_up(self, trial: Trial, context: TrialContext) -> None:
        import skops.io  # noqa: F401  (slow to import)

        self.trainer.warm_up(trial, context)

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        trainer, source, splitter = self.trainer, self.source, self.trainer.splitter
        final = trainer.fit(trainer.make(trial), np.arange(source.n_fit))
        validated = []
        are_needed = source.table or self.threshold or not source.n_test
        for seed in range((splitter.folds or bool(splitter.share)) if are_needed else 0):
            fitted = trainer.fit(trainer.make(replace(trial, seed=seed)), np.flatnonzero(splitter.training(seed)))
            validated.append(HeldOut(partial(answers, fitted, trainer.classes), np.flatnonzero(splitter.held(seed))))
        predict = partial(answers, final, trainer.classes)
        evaluation = inspect_winner(source, predict, validated, trainer.measure, self.threshold)
        evaluation["has_probabilities"] = hasattr(final, "predict_proba")
        about = {"classes": source.classes, "image_shape": source.image_shape, "n_features": source.raw.shape[1]}
        try:
            model = SavedEstimator(final, about | {"origin": self.origin | saved_threshold(evaluation)}).to_bytes()
            evaluation["unimportable"] = SavedEstimator.unimportable(model)
        except Exception as error:  # a user's estimator may hold anything
            model, evaluation["unsaved"] = b"", f"skops cannot store it ({error})"
        packed = zlib.compress(json.dumps(evaluation).encode() + b"\n" + model, 1)  # zlib adds a checksum
        return FinishedTrial(trial, Result({"saved": 1}, details={"packed": packed}))


def _unpacked(packed: bytes) -> Files:
    """Empty if the bytes are missing or damaged."""
    try:
        evaluation, _, model = zlib.decompress(packed).partition(b"\n")
    except zlib.error:
        return {}
    return {"inspection.json": evaluation} | ({FILE_NAME: model} if model else {})
