"""The network that a sweep leaves, and how it does on the test rows."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.analysis.runs import Runs
from experiments.core.plan import IN_MEMORY
from experiments.core.trial import Row
from experiments.data.loading import NAMED
from experiments.data.source import Source
from experiments.running.runner import Runner
from mlpcore.model import Model
from mlpcore.network import Network
from mlpcore.spec import Spec

if TYPE_CHECKING:
    from experiments.objectives.mlp.objective import Mlp

MISTAKES = 24


def winner_files(mlp: "Mlp", runs: Runs, rows: list[Row], runner: Runner) -> dict[str, bytes]:
    """Of the best configuration's best seed."""
    finished = runs.table.assign(rank=np.argsort(runs.ranking)[runs.ids]).query("status == 'ok'")
    if finished.empty:
        return {}
    order = ["rank", runs.metric.name, f"{mlp.split}_loss"]
    row = rows[finished.sort_values(order, ascending=[True, runs.metric.minimize, True]).index[0]]
    if (model := _model(mlp, row, runner)) is None:
        return {}
    source, options = mlp.sources[row.settings["data"]], mlp.options
    origin = {
        "seed": row.trial.seed,
        "fingerprint": source.fingerprint,
        "table": source.table,
        "brightest": float(source.raw.max()) if source.image_shape else None,
        "source": {
            "data": _anchored(row.settings["data"]),
            "label": options.label,
            "test_data": options.test_data and _anchored(options.test_data),
            "encoding": options.encoding,
            "decimal": options.decimal,
        },
    }
    model = replace(model, origin=origin)
    return {"best.npz": model.to_bytes(), "inspection.json": json.dumps(_inspection(model, source)).encode()}


def saved_model(files: Mapping[str, bytes]) -> Model | None:
    return Model.from_bytes(files["best.npz"], "best.npz") if "best.npz" in files else None


def _model(mlp: "Mlp", row: Row, runner: Runner) -> Model | None:
    """None if it had to be trained again, and that failed."""
    trial, source, store = row.trial, mlp.sources[row.settings["data"]], runner.store
    spec = Spec(**row.settings | {"inputs": trial.parameters["inputs"]})
    if stored := store.winner(trial):
        model = Model.from_bytes(stored, f"A network in {store.path}")
        return replace(model, network=replace(model.network, spec=spec))
    if not (layers := runner.weights(trial)):
        return None
    network = Network(spec, len(source.classes), list(layers))
    model = Model(network, mlp.scalings[mlp.trainer_key(trial)], source.classes, source.image_shape)
    store.add_winner(trial, model.to_bytes())
    return model


def _anchored(data: str) -> str:
    return data if data in (*NAMED, IN_MEMORY) else str(Path(data).expanduser().resolve())


def _inspection(model: Model, source: Source) -> dict[str, Any]:
    raw, labels = source.test_rows
    outputs = model.outputs(raw)
    guesses, confidence = model.predictions(outputs), model.probabilities(outputs).max(axis=1)
    pairs, counts = np.unique(np.column_stack([labels, guesses]), axis=0, return_counts=True)
    mistakes = [
        {"index": int(at), "label": int(labels[at]), "guess": int(guesses[at]), "confidence": float(confidence[at])}
        | ({"pixels": raw[at].tolist()} if source.image_shape else {})
        for at in model.mistakes(outputs, labels)[:MISTAKES]
    ]
    return {"confusion": np.column_stack([pairs, counts]).tolist(), "mistakes": mistakes}
