"""Reading a sweep's folder into a `SweepRecord`, and refusing one that is damaged."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import yaml

from experiments.analysis.sweep_record import SweepRecord
from experiments.core.failures import MAX_LOGS, by_cause
from experiments.storage.folder_publishing import Files, read_logs, read_record
from experiments.storage.migrations import FOLDER_FORMAT, format1_shapes, upgraded_config
from experiments.storage.safe_csv import from_csv
from experiments.storage.sweep_config import parse_config
from mlpcore.errors import InputError

TEXT_COLUMNS = ("diagnosis", "layer", "evidence", "log", "versions")  # columns that are text, besides the settings
STATUSES = ("ok", "diverged", "failed", "pruned")
REWRITE = "Run its sweep again to rewrite the folder; stored trials are not repeated."


def parse_sweep(files: Files) -> SweepRecord:
    """Parse files that are known to be whole, and bring an older format up to date."""
    config = parse_config(files["config.yaml"])
    if config["format"] > FOLDER_FORMAT:
        raise InputError("This sweep's folder was written by a newer release. Upgrade mlp-sweep to open it.")
    config = upgraded_config(config)
    settings = [*config["settings"], *config["factors"]]
    recorded = from_csv(files["trials.csv"], [*settings, *TEXT_COLUMNS])
    model = from_csv(files["model.csv"], ["key", "value"]) if "model.csv" in files else None
    return SweepRecord(config, recorded, from_csv(files["curves.csv"], settings), files, model)


def read_sweep(folder: Path) -> SweepRecord:
    """Read a folder. Raises InputError if its files were edited or cut short."""
    try:
        sweep = parse_sweep(read_record(folder))
        _check_undamaged(sweep, folder)
        sweep.check()
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError):
        raise InputError(f"The files in {folder} are damaged, or are not a sweep's.\n{REWRITE}") from None
    failed = sweep.failed_trials
    shown = [
        failed[place] for places in by_cause([str(one["evidence"]) for one in failed]) for place in places[:MAX_LOGS]
    ]
    return replace(sweep, files={**sweep.files, **read_logs(folder, [one["log"] for one in shown if "log" in one])})


def _check_undamaged(sweep: SweepRecord, folder: Path) -> None:
    config, files = sweep.config, sweep.files
    if not isinstance(config.get("complete"), bool):
        raise InputError(f"{folder / 'config.yaml'} is damaged: it is cut short.\n{REWRITE}")
    shapes = config["tables"] if config["format"] > 1 else format1_shapes(config, sweep.recorded, sweep.curves)
    parsed = {"trials.csv": sweep.recorded, "curves.csv": sweep.curves}
    for name in (name for name in shapes if name in files):
        table = parsed[name] if name in parsed else from_csv(files[name])
        if fault := _fault(table, files[name], **shapes[name]):
            raise InputError(f"{folder / name} is damaged: {fault}.\n{REWRITE}")
    json.loads(files.get("inspection.json", "{}"))


def _fault(table: pd.DataFrame, content: bytes, rows: int, text: list[str], numbers: list[str]) -> str | None:
    """How a table differs from the shape that config.yaml records for it, or None."""
    if missing := [name for name in (*text, *numbers) if name not in table]:
        return f"it has no column {missing[0]}"
    if len(table) < rows:
        return f"it has {len(table):,} rows, and should have {rows:,}"
    if not content.endswith((b"\n", b"\r")):
        return "its last line is cut short"
    if len(table) and (not_numeric := table[numbers].select_dtypes(exclude="number").columns.tolist()):
        return f"its column {not_numeric[0]} holds more than numbers"
    if "status" in text and not table["status"].isin(STATUSES).all():
        return f"its column status holds more than {', '.join(STATUSES)}"
    return None
