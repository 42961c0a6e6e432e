"""Saving the winning network as best.npz, and its evaluation on held-out rows as inspection.json."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.analysis.runs import Runs
from experiments.core.plan import IN_MEMORY
from experiments.core.trial import TrialRow
from experiments.data.loading import is_named
from experiments.data.raw_data import RawData
from experiments.executors.runner import Runner
from experiments.objectives.mlp.objective import MlpObjective
from experiments.objectives.supervised.data import READ_KEYS
from experiments.objectives.supervised.evaluation import Predictions, evaluate
from experiments.storage.folder_publishing import Files
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.network import Network


def best_model_files(mlp: MlpObjective, runs: Runs, rows: list[TrialRow], runner: Runner) -> Files:
    """Save the best configuration's best seed. Under `folds`, save the average of one network from each fold."""
    finished = runs.table.assign(rank=np.argsort(runs.ranking)[runs.ids]).query("status == 'ok'")
    if finished.empty:
        return {}
    order = ["rank", runs.metric.name, f"{mlp.data.split}_loss"]
    best = rows[finished.sort_values(order, ascending=[True, runs.metric.minimize, True]).index[0]]
    members = {row.trial.seed: model for row in _to_average(mlp, best, runner) if (model := _model(mlp, row, runner))}
    if not members:
        return {}
    source = mlp.data.sources[best.settings["data"]]
    origin = _origin(mlp, best.settings["data"], source) | {"seed": min(members)}
    model = replace(Model.average(list(members.values())), origin=origin)
    if source.n_test:
        held_out = [(model, np.arange(source.n_fit, len(source.raw)))]
    else:  # each network predicts the rows that validated it
        splitter = mlp.data.splitter(source, best.settings["val"])
        held_out = [(member, np.flatnonzero(splitter.held(seed))) for seed, member in members.items()]
    evaluation = evaluate(source, _predictions(source, held_out), mlp.data.measure) | {"networks": len(members)}
    return {"best.npz": model.to_bytes(), "inspection.json": json.dumps(evaluation).encode()}


def _to_average(mlp: MlpObjective, best: TrialRow, runner: Runner) -> list[TrialRow]:
    """The trials whose networks make up the saved model."""
    if not (folds := mlp.data.options.folds):
        return [best]
    rows = [replace(best, trial=trial) for trial in mlp.trials(best.settings, list(range(folds)))]
    runner.run(rows)  # a search, or a sweep with few seeds, may have left some folds out
    return [row for row in rows if runner.results[row.trial.digest].status == "ok"] or [best]


def _model(mlp: MlpObjective, row: TrialRow, runner: Runner) -> Model | None:
    """One trial's network, from the store or from the runner. None if it had to be retrained, and that failed."""
    source, spec = mlp.data.sources[row.settings["data"]], mlp.spec(row.settings)
    if stored := runner.store.winner(row.trial):
        with suppress(InputError):  # a damaged one is trained again
            model = Model.from_bytes(stored, "")
            return replace(model, network=replace(model.network, spec=spec))
    if not (layers := runner.weights(row)):
        return None
    network = Network(spec, len(source.classes), list(layers))
    model = Model(network, mlp.scaling(row.trial), source.classes, source.image_shape)
    runner.store.add_winner(row.trial, model.to_bytes())
    return model


def _origin(mlp: MlpObjective, data: str, source: RawData) -> dict[str, Any]:
    """What `mlp-sweep predict` needs to prepare new rows, and to find the test rows again."""
    options = mlp.data.options
    paths = {"data": _absolute(data), "test_data": options.test_data and _absolute(options.test_data)}
    class_values = [value if isinstance(value, int | float | str) else str(value) for value in source.class_values]
    return {
        "fingerprint": source.fingerprint,
        "table": source.table,
        "class_values": class_values,
        "brightest": float(source.raw.max()) if source.image_shape else None,
        "source": paths | {key: getattr(options, key) for key in READ_KEYS},
    }


def _absolute(data: str) -> str:
    return data if is_named(data) or data == IN_MEMORY else str(Path(data).expanduser().resolve())


def _predictions(source: RawData, held_out: list[tuple[Model, Array]]) -> Predictions:
    """Each model's predictions for its own rows, joined."""
    outputs = np.concatenate([model.outputs(source.raw[rows]) for model, rows in held_out])
    all_rows = np.concatenate([rows for _, rows in held_out])
    first_model = held_out[0][0]
    return Predictions(all_rows, first_model.predictions(outputs), first_model.probabilities(outputs))
