"""Listing the sweeps under a results root, with each one's winner. It only reads, and never opens the store."""

import csv
import math
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from experiments.core.formatting import configuration_name
from experiments.core.metric import Metric
from experiments.core.status import ListedSweep
from experiments.storage.formula_escaping import unescape
from experiments.storage.migrations import FOLDER_FORMAT, upgraded_config
from experiments.storage.status_file import StatusRecord, read_statuses
from mlpcore.errors import InputError

DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")  # how a sweep with no name is named
LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times as fast, where it is built


def check_root(root: Path) -> None:
    """Raise an InputError unless it is a folder that can hold sweeps."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Give the root that the key results= names, or run a sweep first.")
    if (root / "config.yaml").exists() and (root / "trials.csv").exists():
        raise InputError(f"{root} is one sweep's folder. Give the root that holds it: {root.resolve().parent}")


def list_sweeps(root: Path) -> list[ListedSweep]:
    """The running sweeps, and then the others, newest first."""
    found = [_of_status(status) for status in read_statuses(root)]
    for folder in root.iterdir():
        config, summary = (file_inside(root, folder / name) for name in ("config.yaml", "summary.csv"))
        if config and file_inside(root, folder / "trials.csv"):
            found.append(_of_folder(config, _written(config), summary, summary and _written(summary)))
    return sorted(found, key=lambda entry: (entry.state != "running", -entry.date, entry.name))


def file_inside(root: Path, path: Path) -> Path | None:
    """The path, or None if there is no such file or a link leads out of `root`."""
    try:
        return path if path.is_file() and path.resolve().is_relative_to(root.resolve()) else None
    except OSError:
        return None


def _of_status(record: StatusRecord) -> ListedSweep:
    status = record.status
    state = "running" if record.alive else "stopped"
    entry = ListedSweep(status.name or "(no name)", status.started, state, status.command, run_id=record.run_id)
    if not status.leaders:
        return entry
    return entry._replace(best=status.leaders[0].name, score=status.leaders[0].mean, metric=status.metric)


@lru_cache(maxsize=10_000)
def _of_folder(config_file: Path, written: float, summary: Path | None, _summary_written: float | None) -> ListedSweep:
    """The files' times are arguments so that the cache misses when a folder has changed."""
    entry = ListedSweep(config_file.parent.name, written, "unreadable")
    try:
        if stamp := DATED_NAME.match(entry.name):  # unlike a file's time, the name survives copying
            entry = entry._replace(date=time.mktime(time.strptime(stamp[0], "%Y-%m-%d_%H-%M-%S")))
        config = yaml.load(config_file.read_bytes(), LOADER)
        entry = entry._replace(command=str(config["command"]))
        if config["format"] > FOLDER_FORMAT:
            return entry
        config = upgraded_config(config)
        ending = "finished" if summary else "failed"
        entry = entry._replace(state=ending if config["complete"] else "stopped")
        return _with_best(entry, config, summary) if summary and not config["options"]["across"] else entry
    except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration, csv.Error, yaml.YAMLError):
        return entry._replace(state="unreadable")


def _with_best(entry: ListedSweep, config: dict[str, Any], summary: Path) -> ListedSweep:
    with summary.open(encoding="utf-8", newline="") as file:
        first = next(csv.DictReader(file))
    metric = Metric(**config["metric"])
    if first["n_diverged"] == first["n"]:
        return entry._replace(state="failed") if config["complete"] else entry
    if not math.isfinite(score := float(first[f"{metric.name}_mean"])):
        return entry
    values = {factor: unescape(first[factor]) for factor in config["factors"]}
    return entry._replace(best=configuration_name(values), score=score, metric=metric)


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # its sweep is being replaced
        return 0.0
