"""Choosing the trials' folders that `mlp-sweep clean` may delete."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

from experiments.analysis.sweep_record import SweepRecord
from experiments.core.space import INACTIVE
from experiments.core.trial import Trial
from experiments.core.trial_folder import PARENT, files_in
from experiments.storage.folder_reader import read_sweep
from experiments.storage.safe_csv import from_csv
from experiments.storage.status_file import read_statuses
from experiments.storage.trial_store import TrialStore
from mlpcore.errors import InputError


def losers_folders(root: Path) -> list[Path]:
    """The folders of the trials that have ended, and that won no sweep which is saved under `root`."""
    statuses = read_statuses(root)
    if any(status.alive for status in statuses):
        raise InputError(f"A sweep is running in {root}, and any of its trials may win. Let it end first.")
    if not (root / PARENT).is_dir():
        return []
    with closing(TrialStore(root)) as store:
        ended = {Trial({}, identity, identity["seed"]).digest for identity, _ in store.finished()}
    winners, judged, undecided = set[str](), set[str](), set[str]()
    for folder in _saved_sweeps(root):
        sweep = read_sweep(folder)  # if it is damaged its winner is unknown, and this raises
        if not (column := sweep.config["column_names"].get("run.dir")):
            continue
        trials = sweep.recorded.dropna(subset=column)
        digests = trials[column].map(lambda cell: Path(cell).name)
        winners |= set(digests[_may_have_won(sweep, trials, folder)])
        (judged if sweep.config["complete"] else undecided).update(digests)
        # A pruned trial shares its folder with the whole one, which may have been started since.
        saved_at = (folder / "trials.csv").stat().st_mtime
        for digest in digests[trials["status"] == "pruned"]:
            if all(status.st_mtime <= saved_at for status in files_in(root / PARENT / digest)):
                ended.add(digest)
    # A sweep that was stopped has no winner yet. One that was killed has not even left a list of its trials.
    losers = (ended & judged if statuses else ended - (undecided - judged)) - winners
    return [path for path in sorted((root / PARENT).iterdir()) if path.name in losers and not path.is_symlink()]


def _saved_sweeps(root: Path) -> Iterator[Path]:
    """At any depth, since a user may have moved some into a folder of their own."""
    visited = {(root / PARENT).resolve(), root.resolve()}
    for parent, folders, files in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() not in visited]
        visited.update(Path(parent, name).resolve() for name in folders)
        if "config.yaml" in files and "trials.csv" in files:
            yield Path(parent)


def _may_have_won(sweep: SweepRecord, trials: pd.DataFrame, folder: Path) -> "pd.Series[bool]":
    """For each trial, whether its configuration is the winner or on the Pareto front."""
    options, factors = sweep.config["options"], sweep.config["factors"]
    if options["across"] or options["compare"] or not factors:  # each method has a winner, for each problem
        return pd.Series(True, trials.index)
    best = [sweep.recorded.loc[sweep.runs.winner_runs.index]] if sweep.runs else []
    if (folder / "summary.csv").is_file():  # `mlp-sweep report` may have ranked it in another way
        summary = from_csv((folder / "summary.csv").read_bytes(), factors)
        on_front = summary.get("run.pareto", summary.get("pareto", pd.Series(False, summary.index))).eq(True)
        best.append(summary[on_front | (summary.index == 0)].reindex(columns=factors))
    winning = {name for table in best for name in _names(table, factors)}
    return pd.Series([name in winning for name in _names(trials, factors)], trials.index, bool)


def _names(table: pd.DataFrame, factors: list[str]) -> list[tuple[str, ...]]:
    return list(table[factors].fillna(INACTIVE).itertuples(index=False, name=None))
