"""Bringing what an earlier release stored up to date."""

import sqlite3
from typing import Any

from experiments.core.options import OPTION_DEFAULTS
from experiments.core.plan import PROGRAM

APPLICATION = int.from_bytes(b"MLPS")
STORE_STEPS = (  # step n turns format n into n + 1; format 0 is an empty file
    (
        "CREATE TABLE trials (key TEXT PRIMARY KEY, settings TEXT NOT NULL, status TEXT NOT NULL, error TEXT,"
        " history TEXT NOT NULL)",
        "CREATE TABLE winners (key TEXT PRIMARY KEY, model BLOB NOT NULL)",
        f"PRAGMA application_id = {APPLICATION}",
    ),
    ("ALTER TABLE trials ADD COLUMN log TEXT NOT NULL DEFAULT ''",),
)
STORE_FORMAT = len(STORE_STEPS)
FOLDER_FORMAT = 2


def upgrade_store(db: sqlite3.Connection, found: int) -> None:
    """Call it inside a transaction, so that a kill leaves the old format whole."""
    for number, statements in enumerate(STORE_STEPS[found:], found + 1):
        for statement in (*statements, f"PRAGMA user_version = {number}"):
            db.execute(statement)


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    """A folder's config.yaml as this release would have written it. The file itself is left alone."""
    config = config | {"options": OPTION_DEFAULTS | config["options"]}
    if config["format"] > 1:
        return config
    shares = config["settings"]["val"]
    held_out = (
        shares["low"] > 0 if isinstance(shares, dict) else 0 not in (shares if isinstance(shares, list) else [shares])
    )
    name, title = ("val_acc", "validation accuracy") if held_out else ("test_acc", "test accuracy")
    return config | {
        "program": list(PROGRAM),
        "objective": {"kind": "mlp", "name": "mlp"},
        "metric": {"name": name, "title": title, "percent": True, "margin": config["options"]["margin"]},
        "columns": ["val_acc", "test_acc"],
        "axis": "examples",
    }
