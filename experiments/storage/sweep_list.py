"""The sweeps under a results root. It only reads, and never opens the store."""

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
from experiments.storage.status_file import StatusRecord, statuses
from mlpcore.errors import InputError

STAMP = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")  # how a sweep with no name is named
LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times as fast, where it is built


def check_root(root: Path) -> None:
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Give the root that the key results= names, or run a sweep first.")
    if (root / "config.yaml").exists() and (root / "trials.csv").exists():
        raise InputError(f"{root} is one sweep's folder. Give the root that holds it: {root.resolve().parent}")


def entries(root: Path) -> list[ListedSweep]:
    """Those that are running, and then the newest first."""
    found = [_of_status(status) for status in statuses(root)]
    for folder in root.iterdir():
        config, summary = (file_inside(root, folder / name) for name in ("config.yaml", "summary.csv"))
        if config and file_inside(root, folder / "trials.csv"):
            found.append(_of_folder(config, _written(config), summary, summary and _written(summary)))
    return sorted(found, key=lambda entry: (entry.state != "running", -entry.date, entry.name))


def file_inside(root: Path, path: Path) -> Path | None:
    """None if there is no such file, or if a link leads out of `root`."""
    try:
        return path if path.is_file() and path.resolve().is_relative_to(root.resolve()) else None
    except OSError:
        return None


def _of_status(status: StatusRecord) -> ListedSweep:
    standing = status.standing
    state = "running" if status.alive else "stopped"
    entry = ListedSweep(standing.name or "(no name)", standing.started, state, standing.command, run_id=status.run_id)
    if not standing.leaders:
        return entry
    return entry._replace(best=standing.leaders[0].name, score=standing.leaders[0].mean, metric=standing.metric)


@lru_cache(maxsize=10_000)
def _of_folder(config_file: Path, written: float, summary: Path | None, _summary_written: float | None) -> ListedSweep:
    """The times are arguments so that a folder is read again only when it has changed."""
    entry = ListedSweep(config_file.parent.name, written, "unreadable")
    try:
        if stamp := STAMP.match(entry.name):  # this survives copying
            entry = entry._replace(date=time.mktime(time.strptime(stamp[0], "%Y-%m-%d_%H-%M-%S")))
        config = yaml.load(config_file.read_bytes(), LOADER)
        entry = entry._replace(command=str(config["command"]))
        if config["format"] > FOLDER_FORMAT:
            return entry
        config = upgraded_config(config)
        entry = entry._replace(state="stopped" if not config["complete"] else "finished" if summary else "failed")
        return _with_best(entry, config, summary) if summary else entry
    except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration, csv.Error, yaml.YAMLError):
        return entry._replace(state="unreadable")


def _with_best(entry: ListedSweep, config: dict[str, Any], summary: Path) -> ListedSweep:
    with summary.open(encoding="utf-8", newline="") as file:
        first = next(csv.DictReader(file))
    metric = Metric(**config["metric"])
    score = float(first[f"{metric.name}_mean"])
    if first["n_diverged"] == first["n"] or not math.isfinite(score):
        return entry
    values = {factor: unescape(first[factor]) for factor in config["factors"]}
    return entry._replace(best=configuration_name(values), score=score, metric=metric)


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # its sweep is being replaced
        return 0.0
