"""Making the report on a sweep, on a saved folder, or on several folders together."""

from dataclasses import replace
from pathlib import Path

from experiments.analysis.merging import merge_sweeps
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.imported_report import table_report
from experiments.findings.merged_sweeps import merge_findings
from experiments.findings.report import Report, sweep_report
from experiments.objectives.registry import reporter_for
from experiments.storage.folder_reader import read_sweep
from mlpcore.errors import InputError


def report_on_sweep(sweep: SweepRecord, runs: Runs) -> Report:
    """The report on a sweep's `runs`, with the advice that goes with its kind of objective."""
    return sweep_report(sweep, runs, reporter_for(sweep.config["objective"]["kind"]).advisor)


def report_on_folder(path: Path, margin: float | None) -> Report:
    """A saved sweep's own report, with another `margin` if one is given."""
    sweep = read_sweep(path)
    return report_on_sweep(sweep, _runs(sweep, path, margin))


def report_on_folders(
    paths: list[Path], factors: list[str], metric: str | None, margin: float | None, command: str
) -> Report:
    """One report on the trials of several saved sweeps.

    Args:
        paths: their folders.
        factors: naming `data` or `objective` here allows the sweeps to differ in it.
        metric: the column to rank on, if the sweeps rank on different ones.
        margin: in place of the first sweep's.
        command: what the user typed.
    """
    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    sweeps = {name: read_sweep(path) for name, path in zip(names, paths, strict=True)}
    defaults: dict[str, str] = {}
    for path, sweep in zip(paths, sweeps.values(), strict=True):
        advisor = reporter_for(sweep.config["objective"]["kind"]).advisor
        defaults |= advisor(sweep, _runs(sweep, path, None)).defaults()
    merged, n_shared = merge_sweeps(sweeps, defaults, factors, metric)
    how_merged, *warnings = merge_findings(sweeps, merged, n_shared)
    runs = _runs(merged, paths[0], margin)
    if {"data", "objective"} & set(factors):  # advice on what to run next would suit only one of the sweeps
        return replace(table_report(runs, command, [how_merged, *warnings]), title=merged.config["options"]["question"])
    report = report_on_sweep(merged, runs)
    winner, *rest = report.findings
    return replace(report, command=command, findings=[how_merged, winner, *warnings, *rest])


def _runs(sweep: SweepRecord, path: Path, margin: float | None) -> Runs:
    if sweep.runs is None:
        raise InputError(f"No trial in {path} has a score. Run its sweep again:\n{sweep.config['command']}")
    return sweep.runs if margin is None else replace(sweep.runs, metric=replace(sweep.metric, margin=margin))
