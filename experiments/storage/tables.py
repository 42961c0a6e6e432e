"""A runner's results as the files from which every report is made."""

import json
import platform
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from experiments.analysis.runs import Runs
from experiments.analysis.saved import SCORES
from experiments.config.planning import Plan
from experiments.core.trial import Entry
from experiments.data.loading import IN_MEMORY, NAMED
from experiments.data.source import Source
from experiments.objectives.mlp.diagnosis import Diagnosis, diagnose
from experiments.running.runner import Runner
from experiments.storage import folder
from experiments.storage.spreadsheet import to_csv
from mlpcore import NUMERICS, __version__
from mlpcore.keys import as_text
from mlpcore.model import Model
from mlpcore.spec import DEFAULTS

MISTAKES = 24


def tables(plan: Plan, runner: Runner, entries: list[Entry], complete: bool) -> folder.Files:
    trials = pd.DataFrame([_row(runner, entry) for entry in entries])
    trials[SCORES] = trials[SCORES].astype(float)
    tags = [name for name in ("stage", "step") if name in trials]
    if "step" in trials:
        trials["step"] = trials["step"].astype("Int64")
    curves = [runner.results[entry.trial.key].history.curve for entry in entries]
    lengths = [len(curve.get("examples", ())) for curve in curves]
    points = trials.loc[trials.index.repeat(lengths), [*plan.space, *tags, "seed"]]
    for name in ("examples", *SCORES):
        values = [value for curve, n in zip(curves, lengths, strict=True) for value in curve.get(name, [np.nan] * n)]
        points[name] = np.round(values, 6)
    config = yaml.safe_dump(_config(plan, runner, complete), sort_keys=False, allow_unicode=True, width=1000)
    return {"trials.csv": to_csv(trials), "curves.csv": to_csv(points), "config.yaml": config.encode()}


def winner(runs: Runs, runner: Runner) -> folder.Files:
    """The best configuration's best seed, and how it does on the test rows."""
    finished = runs.table.assign(rank=np.argsort(runs.ranking)[runs.ids]).query("status == 'ok'")
    if finished.empty:
        return {}
    order = ["rank", runs.metric.name, runs.metric.name.replace("acc", "loss")]
    entry = runner.entries[finished.sort_values(order, ascending=[True, False, True]).index[0]]
    if (model := runner.model(entry)) is None:
        return {}
    source, options = runner.sources[entry.spec.data], runner.options
    origin = {
        "seed": entry.trial.seed,
        "fingerprint": source.fingerprint,
        "table": source.table,
        "brightest": float(source.raw.max()) if source.image_shape else None,
        "source": {
            "data": _anchored(entry.spec.data),
            "label": options.label,
            "test_data": options.test_data and _anchored(options.test_data),
            "encoding": options.encoding,
            "decimal": options.decimal,
        },
    }
    model = replace(model, origin=origin)
    return {"best.npz": model.to_bytes(), "inspection.json": json.dumps(_inspection(model, source)).encode()}


def _row(runner: Runner, entry: Entry) -> dict[str, Any]:
    result, source = runner.results[entry.trial.key], runner.sources[entry.spec.data]
    n_watched = max(1, round(entry.spec.val * (len(source.raw) - source.n_test))) if entry.spec.val else source.n_test
    found = Diagnosis("", "", result.error) if result.error else diagnose(result.history, n_watched, source.baseline)
    scores = {name: float(f"{value:.7g}") for name, value in result.history.scores.items()}
    return {
        **entry.tags,
        **{name: as_text(value) for name, value in vars(entry.spec).items()},
        "seed": entry.trial.seed,
        "status": result.status,
        **dict.fromkeys(SCORES) | scores,
        "seconds": round(result.history.seconds, 5),
        "diagnosis": found.cause,
        "layer": found.layer,
        "evidence": found.evidence,
        "chance": 1 / len(source.classes),
    }


def _config(plan: Plan, runner: Runner, complete: bool) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        return (value[0] if len(value) == 1 else list(value)) if isinstance(value, tuple) else value

    specs = plan.specs
    settings: dict[str, Any] = {}
    for name in DEFAULTS:
        values = [plain(value) for value in dict.fromkeys(getattr(spec, name) for spec in specs)]
        settings[name] = values[0] if len(values) == 1 else values
    for name, swept in plan.space.items():
        settings[name] = list(map(plain, swept)) if isinstance(swept, list) else asdict(swept)
    (_, first), *others = [(name, source.facts()) for name, source in runner.sources.items()]
    given = {"data": specs[0].data, "test_data": plan.options.test_data}
    return {
        "format": folder.FORMAT,
        "command": plan.command,
        "complete": complete,
        "factors": list(plan.space),
        "settings": settings,
        "seeds": plan.seeds,
        "options": vars(plan.options),
        "overridden": plan.overridden,
        "recipe": plan.recipe and plan.recipe | {"sets": {name: plain(v) for name, v in plan.recipe["sets"].items()}},
        "in_memory": [name for name, value in given.items() if value == IN_MEMORY],
        "data": first,
        **({"other_data": dict(others)} if others else {}),
        "versions": {"mlp-sweep": __version__, "numerics": NUMERICS, "python": platform.python_version()}
        | {library: version(library) for library in ("numpy", "numba", "hydra-core", "pandas")},
    }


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
