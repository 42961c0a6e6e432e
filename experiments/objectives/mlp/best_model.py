"""Saving the winning network as best.npz, and its evaluation on held-out rows as inspection.json."""

import json
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from experiments.analysis.runs import Runs
from experiments.core.trial import TrialRow
from experiments.executors.runner import Runner
from experiments.objectives.mlp.objective import MlpObjective
from experiments.objectives.mlp.predictor import predictor
from experiments.objectives.supervised.column_importance import HeldOut
from experiments.objectives.supervised.evaluation import inspect_winner, saved_threshold, unsaved
from experiments.storage.folder_publishing import Files
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.network import Network


def best_model_files(mlp: MlpObjective, runs: Runs, rows: list[TrialRow], runner: Runner, deadline: float) -> Files:
    """Save the best configuration's best seed. Under `folds`, save the average of one network from each fold.

    A network that is not in memory or in the store is trained again, if that ends before `deadline`.
    """
    finished = runs.table.assign(rank=np.argsort(runs.ranking)[runs.ids]).query("status == 'ok'")
    if finished.empty:
        return {}
    order = ["rank", runs.metric.name, f"{mlp.data.split}_loss"]
    best = rows[finished.sort_values(order, ascending=[True, runs.metric.minimize, True]).index[0]]
    wanted = _to_average(mlp, best, runner, deadline)
    members = {row.trial.seed: model for row in wanted if (model := _model(mlp, row, runner, deadline))}
    if not members:
        return unsaved() if time.time() >= deadline else {}
    source, options = mlp.data.sources[best.settings["data"]], mlp.data.options
    model = Model.average(list(members.values()))
    splitter = mlp.data.splitter(source, best.settings["val"])
    held_out = [HeldOut(predictor(member), np.flatnonzero(splitter.held(seed))) for seed, member in members.items()]
    validated = [part for part in held_out if len(part.rows)]
    evaluation = inspect_winner(source, predictor(model), validated, mlp.data.measure, options.threshold, deadline)
    evaluation["networks"] = len(members)
    if time.time() >= deadline and len(members) < (options.folds or 1):
        evaluation["folds_left_out"] = (options.folds or 1) - len(members)
    origin = mlp.data.origin(best.settings["data"]) | {"seed": min(members)} | saved_threshold(evaluation)
    return {"best.npz": replace(model, origin=origin).to_bytes(), "inspection.json": json.dumps(evaluation).encode()}


def _to_average(mlp: MlpObjective, best: TrialRow, runner: Runner, deadline: float) -> list[TrialRow]:
    """The trials whose networks make up the saved model."""
    if not (folds := mlp.data.options.folds):
        return [best]
    first = min(mlp.data.seeds) // folds * folds  # each shuffle of the rows has `folds` seeds
    rows = [replace(best, trial=trial) for trial in mlp.trials(best.settings, list(range(first, first + folds)))]
    runner.run(rows, deadline)  # a search, or a sweep with few seeds, may have left some folds out
    rows = [row for row in rows if row.trial.digest in runner.results]
    return [row for row in rows if runner.results[row.trial.digest].status == "ok"] or [best]


def _model(mlp: MlpObjective, row: TrialRow, runner: Runner, deadline: float) -> Model | None:
    """One trial's network, from the store or from the runner. None if retraining it failed or came too late."""
    source, spec = mlp.data.sources[row.settings["data"]], mlp.spec(row.settings)
    if stored := runner.store.winner(row.trial):
        with suppress(InputError):  # a damaged one is trained again
            model = Model.from_bytes(stored, "")
            return replace(model, network=replace(model.network, spec=spec))
    if not (layers := runner.weights(row, deadline)):
        return None
    network = Network(spec, len(source.classes), list(layers))
    model = Model(network, mlp.scaling(row.trial), source.classes, source.image_shape)
    runner.store.add_winner(row.trial, model.to_bytes())
    return model
