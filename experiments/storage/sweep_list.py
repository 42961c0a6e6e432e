"""Listing the sweeps under a results root, with each one's winner. It only reads, and never opens the store."""

import csv
import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from experiments.core.status import ListedSweep, Progress, is_open_ended
from experiments.storage.folder_publishing import MANIFEST
from experiments.storage.listed_outcome import count_statuses, read_findings, with_outcome
from experiments.storage.migrations import FOLDER_FORMAT, upgraded_config
from experiments.storage.status_file import StatusRecord, read_statuses, sweep_id_of
from experiments.storage.sweep_config import parse_config
from mlpcore.errors import InputError

DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")  # how a sweep with no name is named
READ_FILES = ("config.yaml", "trials.csv", "summary.csv", "findings.md", "report.html", MANIFEST)
DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration, csv.Error, yaml.YAMLError)


def check_root(root: Path) -> None:
    """Raise an InputError unless it is a folder that can hold sweeps."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Give the root that the key results= names, or run a sweep first.")
    if (root / "config.yaml").exists() and (root / "trials.csv").exists():
        raise InputError(f"{root} is one sweep's folder. Give the root that holds it: {root.resolve().parent}")


def list_sweeps(root: Path) -> list[ListedSweep]:
    """One entry for each sweep: the running ones, and then the others, newest first."""
    entries = all_entries(root)
    return [entry for entry in entries if not successor(entry, entries)]


def all_entries(root: Path) -> list[ListedSweep]:
    """An entry for each status file and each folder, in the order of `list_sweeps`. A sweep may have several."""
    found = [_of_status(status) for status in read_statuses(root)]  # first, since a folder comes before its file goes
    for folder in root.iterdir():
        if entry := _of_folder(folder, _files_of(root, folder)):
            found.append(entry)
    found.sort(key=lambda entry: (entry.state == "running", entry.date, entry.name), reverse=True)
    return found


def successor(entry: ListedSweep, entries: list[ListedSweep]) -> ListedSweep | None:
    """Of `all_entries`, the one that now stands for this entry's sweep. None if the entry itself does."""
    for later in entries:
        if later is entry or (entry.state != "stopped" and later.state != "running"):
            break
        if later.is_same_sweep(entry) and (entry.state == "stopped" or _is_written_by(entry, later)):
            return later
    return None


def file_inside(root: Path, path: Path) -> Path | None:
    """The path, or None if there is no such file or a link leads out of `root`."""
    try:
        return path if path.is_file() and path.resolve().is_relative_to(root.resolve()) else None
    except OSError:
        return None


def _files_of(root: Path, folder: Path) -> tuple[tuple[str, float], ...]:
    """Those of `READ_FILES` that the folder has, each with its time. Only links are resolved, since that is slow."""
    try:
        is_link = folder.is_symlink()
        with os.scandir(folder) as files:
            wanted = [file for file in files if file.name in READ_FILES and file.is_file()]
        inside = [file for file in wanted if not (is_link or file.is_symlink()) or file_inside(root, Path(file))]
    except OSError:  # it is no folder, or may not be read
        return ()
    return tuple(sorted((file.name, _written(Path(file))) for file in inside))


def _is_written_by(entry: ListedSweep, running: ListedSweep) -> bool:
    """Whether the entry is a folder that the running sweep is going to replace, or has just made."""
    return not entry.run_id and (entry.name == running.name or entry.date > running.date)


def _of_status(record: StatusRecord) -> ListedSweep:
    run_id, status, alive = record
    name, state = status.name or "(no name)", "running" if alive else "stopped"
    entry = ListedSweep(name, status.started, state, status.command, sweep_id_of(run_id), run_id, status.progress)
    entry = entry._replace(timing=status.timing) if alive else entry
    if not status.leaders or status.design:
        return entry
    leader = status.leaders[0]
    return entry._replace(best=leader.name, score=leader.mean, metric=status.metric, caveat="provisional")


@lru_cache(maxsize=10_000)
def _of_folder(folder: Path, files: tuple[tuple[str, float], ...]) -> ListedSweep | None:
    """None if it holds neither a sweep nor a report. `files` has their times, so that a change misses the cache."""
    written = dict(files)
    is_sweep = {"config.yaml", "trials.csv"} <= written.keys()
    if not (is_sweep or {MANIFEST, "findings.md", "report.html"} <= written.keys()):
        return None
    entry = ListedSweep(folder.name, written["config.yaml" if is_sweep else "findings.md"], "unreadable")
    try:
        if not is_sweep:
            findings = read_findings(folder / "findings.md")
            return entry._replace(state="report", command=findings.command, headline=findings.result)
        if stamp := DATED_NAME.match(entry.name):  # unlike a file's time, the name survives copying
            entry = entry._replace(date=time.mktime(time.strptime(stamp[0], "%Y-%m-%d_%H-%M-%S")))
        config = parse_config((folder / "config.yaml").read_bytes())
        entry = entry._replace(command=str(config["command"]))
        if config["format"] > FOLDER_FORMAT:
            return entry
        config = upgraded_config(config)
        ending = "finished" if "summary.csv" in written else "failed"
        entry = entry._replace(
            state=ending if config["complete"] else "stopped",
            sweep_id=str(config.get("sweep_id", "")),
            progress=_progress(config, folder / "trials.csv"),
        )
        findings_file = folder / "findings.md" if "findings.md" in written else None
        return with_outcome(entry, config, folder / "summary.csv", findings_file) if ending == "finished" else entry
    except DAMAGE:
        return entry._replace(state="unreadable")


def _progress(config: dict[str, Any], trials: Path) -> Progress:
    counts = count_statuses(trials)
    n_left = config.get("out_of_time", {}).get("trials") if config["complete"] else config.get("trials_left")
    total = None if n_left is None else counts.total() + n_left
    return Progress(counts.total(), total, is_open_ended(config["options"]), counts["failed"], counts["pruned"])


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # its sweep is being replaced
        return 0.0
