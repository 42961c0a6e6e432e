"""Reports on sweeps that have already run: one folder, or several together."""

from dataclasses import replace
from pathlib import Path

from experiments.analysis.merging import merged
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.report import Report, of_table
from experiments.objectives.registry import KINDS
from experiments.storage.folder_reader import read_sweep
from experiments.sweeping.report_files import report_on
from mlpcore.errors import InputError


def report_on_folder(path: Path, margin: float | None) -> Report:
    """The sweep's own report, with another `margin` if one is given."""
    sweep = read_sweep(path)
    return report_on(sweep, _runs(sweep, path, margin))


def report_on_folders(
    paths: list[Path], factors: list[str], metric: str | None, margin: float | None, command: str
) -> Report:
    """One report on all their trials. `factors` may let `data` or `objective` differ, and `metric` settles theirs."""
    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    sweeps = {name: read_sweep(path) for name, path in zip(names, paths, strict=True)}
    defaults: dict[str, str] = {}
    for path, sweep in zip(paths, sweeps.values(), strict=True):
        advisor = KINDS[sweep.config["objective"]["kind"]].advisor()
        defaults |= advisor(sweep, _runs(sweep, path, None)).defaults()
    whole, notes = merged(sweeps, defaults, factors, metric)
    runs = _runs(whole, paths[0], margin)
    if {"data", "objective"} & set(factors):  # advice on what to run next would suit only one of them
        return replace(of_table(runs, command, notes), title=whole.config["options"]["question"])
    report = report_on(whole, runs)
    read, *warnings = notes
    winner, *rest = report.findings
    return replace(report, command=command, findings=[read, winner, *warnings, *rest])


def _runs(sweep: SweepRecord, path: Path, margin: float | None) -> Runs:
    if sweep.runs is None:
        raise InputError(f"No trial in {path} has a score. Run its sweep again:\n{sweep.config['command']}")
    return sweep.runs if margin is None else replace(sweep.runs, metric=replace(sweep.metric, margin=margin))
