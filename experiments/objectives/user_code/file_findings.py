"""Findings on the files of a user's code: those that it reads, and those that its trials leave."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.analysis.runs import Runs
from experiments.core import shell
from experiments.core.formatting import counted, listed
from experiments.core.plain_values import as_typed, escape_interpolations
from experiments.core.plan import PROGRAM
from experiments.core.trial_folder import PARENT, is_remote, size_of, size_text
from experiments.findings.command_syntax import spelt
from experiments.findings.finding import Finding, Priority

LARGE = 10**9  # bytes in the trials' folders


def newer_file_warnings(config: dict[str, Any]) -> Iterator[Finding]:
    """Warn that reused trials may have read other content than a file has now."""
    if newer := config.get("newer_files"):
        files = listed(f"{name} is newer than {counted(n, 'reused trial')}" for name, n in newer.items())
        watch = as_typed(escape_interpolations([*config["options"]["watch"], *newer]))
        argument = shell.quote(f"{spelt('run.watch', config['objective'])}={watch}")
        yield Finding(
            "Warning", f"{files}, so those scores may be out of date. To retrain on any change, add {argument}."
        )


def best_folder(runs: Runs, config: dict[str, Any]) -> tuple[int, str] | None:
    """The winner's best seed, and that trial's cell for its folder. None if the trial left no files."""
    column = config["column_names"].get("run.dir")
    scored = runs.winner_runs[runs.winner_runs["status"] == "ok"]
    if column not in scored or scored.empty or config["options"]["across"]:
        return None
    best = scored.loc[(runs.sign * scored[runs.metric.name]).idxmax()]
    return (int(best["seed"]), best[column]) if isinstance(best[column], str) else None


def folder_findings(runs: Runs, config: dict[str, Any]) -> Iterator[Finding]:
    """Where the winner's files are, and how much room the trials' folders take if it is much."""
    if best := best_folder(runs, config):
        seed, place = best
        subject = (
            f"The files of the winner's {'best seed, ' + str(seed) + ',' if len(runs.winner_runs) > 1 else 'trial'}"
        )
        if is_remote(place):
            host, _, path = place.partition(":")
            yield Finding("Files", f"{subject} are on the machine {host}, in {path}", priority=Priority.CONTEXT)
        elif Path(place).is_dir():
            yield Finding("Files", f"{subject} are in {place}", priority=Priority.CONTEXT)
        else:
            again = f"To train it again, give {spelt('version', config['objective'])}= a new value."
            yield Finding("Files", f"{subject} are gone from {place}. {again}")
    places = runs.table.get(config["column_names"].get("run.dir"), ())
    parent = next((Path(place).parent for place in places if isinstance(place, str) and not is_remote(place)), None)
    if parent and parent.name == PARENT and (size := size_of(parent)) > LARGE:
        program = (
            ["python", "-m", "experiments.clean"] if tuple(config["program"]) == PROGRAM else ["mlp-sweep", "clean"]
        )
        text = f"The trials' folders in {parent} take {size_text(size)}. To keep only those of winners:"
        yield Finding("Warning", text, shell.join([*program, str(parent.parent)]))
