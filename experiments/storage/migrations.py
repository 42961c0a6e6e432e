"""Migrations that let this release open the stores and folders of earlier ones."""

import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.core.plan import PROGRAM
from experiments.core.run_keys import Options

if TYPE_CHECKING:
    import pandas as pd

APPLICATION = int.from_bytes(b"MLPS")  # SQLite's application_id, which marks a file as our store
STORE_STEPS = (  # step n turns format n into n + 1; format 0 is an empty file
    (
        "CREATE TABLE trials (key TEXT PRIMARY KEY, settings TEXT NOT NULL, status TEXT NOT NULL, error TEXT,"
        " history TEXT NOT NULL)",
        "CREATE TABLE winners (key TEXT PRIMARY KEY, model BLOB NOT NULL)",
        f"PRAGMA application_id = {APPLICATION}",
    ),
    (
        "ALTER TABLE trials ADD COLUMN log TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE trials ADD COLUMN versions TEXT",
        "ALTER TABLE trials ADD COLUMN checksum INTEGER",
    ),
    (
        "ALTER TABLE trials ADD COLUMN stored_at REAL",
        "CREATE TABLE search_rounds (search TEXT NOT NULL, number INTEGER NOT NULL, content TEXT NOT NULL,"
        " PRIMARY KEY (search, number))",
    ),
)
STORE_FORMAT = len(STORE_STEPS)
FOLDER_FORMAT = 2
FORMAT1_SCORES = ["train_loss", "train_acc", "val_loss", "val_acc", "test_loss", "test_acc"]


def upgrade_store(execute: Callable[[str], object], found: int) -> None:
    """Migrate a store from the format `found`. Call it in a transaction, so that a kill leaves the old format whole."""
    for number, statements in enumerate(STORE_STEPS[found:], found + 1):
        for statement in (*statements, f"PRAGMA user_version = {number}"):
            execute(statement)


def is_format1_history(text: str) -> bool:
    """Whether a trial stored by format 1 looks undamaged. That format had no checksum, so only the shape can tell."""
    try:
        history = json.loads(text)
        scores, curve = history["scores"], history["curve"]
        health = [*history["health_before"], *history["health_after"]]
        tables = [[*scores.values(), history["seconds"], history["examples"]]], list(curve.values()), health
        are_numbers = all(np.array(table).dtype.kind in "if" for table in tables)
        is_scored = history["diverged"] or ("test_acc" in scores and "examples" in curve)
        is_known = {*scores, *curve} <= {*FORMAT1_SCORES, "examples"}
        return are_numbers and is_scored and is_known and all(len(layer) == 3 for layer in health)
    except (ValueError, TypeError, KeyError, AttributeError):
        return False


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    """A folder's config.yaml as this release would have written it. The file itself is left alone."""
    config = {"other_metrics": [], "requirements": [], "column_names": {}} | config
    config["options"] = vars(Options()) | config["options"]
    if config["format"] > 1:
        return config
    shares = config["settings"]["val"]
    if isinstance(shares, dict):  # an interval
        held_out = shares["low"] > 0
    else:
        held_out = 0 not in (shares if isinstance(shares, list) else [shares])
    name, title = ("val_acc", "validation accuracy") if held_out else ("test_acc", "test accuracy")
    return config | {
        "program": list(PROGRAM),
        "objective": {"kind": "mlp", "name": "mlp"},
        "metric": {"name": name, "title": title, "percent": True, "margin": config["options"]["margin"]},
        "columns": ["val_acc", "test_acc"],
        "axis": "examples",
    }


def format1_shapes(config: dict[str, Any], trials: "pd.DataFrame", curves: "pd.DataFrame") -> dict[str, Any]:
    """The entry `tables` that format 1's config.yaml lacks, worked out from the rest. Each `rows` is a minimum."""
    factors, n_seeds = config["factors"], len(config["seeds"])
    if not config["complete"]:
        rows = 1
    elif config["options"]["search"] == "grid":
        rows = n_seeds * math.prod(len(config["settings"][name]) for name in factors)
    else:  # its finalists come last, each on every seed
        finalists = curves.loc[curves["stage"] == "confirm", ["stage", *factors]].drop_duplicates()
        rows = sum(trials["stage"] != "confirm") + n_seeds * max(1, len(finalists))
    n_curves = sum(trials["status"] == "ok")
    text = [*config["settings"], "status", "diagnosis", "layer", "evidence"]
    return {
        "trials.csv": {"rows": rows, "text": text, "numbers": ["seed", *FORMAT1_SCORES, "seconds", "chance"]},
        "curves.csv": {"rows": n_curves, "text": factors, "numbers": ["seed", "examples", *FORMAT1_SCORES]},
    }
