"""The network that a sweep leaves, and how it does on the test rows."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.analysis.runs import Runs
from experiments.core.plan import IN_MEMORY
from experiments.core.trial import Settings, Trial, TrialRow
from experiments.data.loading import is_named
from experiments.data.raw_data import RawData
from experiments.executors.runner import Runner
from experiments.objectives.supervised.data import READING
from experiments.objectives.supervised.evaluation import Answers, inspect
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.network import Network

if TYPE_CHECKING:
    from experiments.objectives.mlp.objective import Mlp


def winner_files(mlp: "Mlp", runs: Runs, rows: list[TrialRow], runner: Runner) -> dict[str, bytes]:
    """Of the best configuration: its best seed or, under `folds`, the networks of the first shuffle, averaged."""
    finished = runs.table.assign(rank=np.argsort(runs.ranking)[runs.ids]).query("status == 'ok'")
    if finished.empty:
        return {}
    order = ["rank", runs.metric.name, f"{mlp.data.split}_loss"]
    row = rows[finished.sort_values(order, ascending=[True, runs.metric.minimize, True]).index[0]]
    source, folds = mlp.data.sources[row.settings["data"]], mlp.data.options.folds
    trials = mlp.trials(row.settings, list(range(folds))) if folds else [row.trial]
    runner.run(trials)  # a search, or a few seeds, may have left some folds out
    trials = [trial for trial in trials if runner.results[trial.key].status == "ok"] or [row.trial]
    members = {trial.seed: model for trial in trials if (model := _model(mlp, row.settings, trial, runner))}
    if not members:
        return {}
    origin = _origin(mlp, row.settings["data"], source) | {"seed": min(members)}
    model = replace(Model.average(list(members.values())), origin=origin)
    if source.n_test:
        parts = [(model, np.arange(source.n_fit, len(source.raw)))]
    else:
        splitter = mlp.data.splitter(source, row.settings["val"])
        parts = [(member, np.flatnonzero(splitter.held(seed))) for seed, member in members.items()]
    seen = inspect(source, _answers(source, parts), mlp.data.measure) | {"networks": len(members)}
    return {"best.npz": model.to_bytes(), "inspection.json": json.dumps(seen).encode()}


def saved_model(files: Mapping[str, bytes]) -> Model | None:
    return Model.from_bytes(files["best.npz"], "best.npz") if "best.npz" in files else None


def _model(mlp: "Mlp", settings: Settings, trial: Trial, runner: Runner) -> Model | None:
    """None if it had to be trained again, and that failed."""
    source, spec, store = mlp.data.sources[settings["data"]], mlp.spec(settings), runner.store
    if stored := store.winner(trial):
        with suppress(InputError):  # a damaged one is trained again
            model = Model.from_bytes(stored, "")
            return replace(model, network=replace(model.network, spec=spec))
    if not (layers := runner.weights(trial)):
        return None
    network = Network(spec, len(source.classes), list(layers))
    model = Model(network, mlp.scaling(trial), source.classes, source.image_shape)
    store.add_winner(trial, model.to_bytes())
    return model


def _origin(mlp: "Mlp", data: str, source: RawData) -> dict[str, Any]:
    """What `predict` needs to prepare new rows, and to find the test rows again."""
    options = mlp.data.options
    paths = {"data": _anchored(data), "test_data": options.test_data and _anchored(options.test_data)}
    values = [value if isinstance(value, int | float | str) else str(value) for value in source.class_values]
    return {
        "fingerprint": source.fingerprint,
        "table": source.table,
        "class_values": values,
        "brightest": float(source.raw.max()) if source.image_shape else None,
        "source": paths | {key: getattr(options, key) for key in READING},
    }


def _anchored(data: str) -> str:
    return data if is_named(data) or data == IN_MEMORY else str(Path(data).expanduser().resolve())


def _answers(source: RawData, parts: list[tuple[Model, Array]]) -> Answers:
    """Each model's, for its own rows."""
    model = parts[0][0]
    outputs = np.concatenate([member.outputs(source.raw[rows]) for member, rows in parts])
    rows = np.concatenate([rows for _, rows in parts])
    return Answers(rows, model.predictions(outputs), model.probabilities(outputs))
