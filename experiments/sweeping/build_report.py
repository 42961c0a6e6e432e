"""Making the report on a sweep, on a saved folder, or on several folders together."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from experiments.analysis.best_epoch import at_best_epoch, can_pick
from experiments.analysis.choose_analysis import analysis_for
from experiments.analysis.merging import merge_sweeps
from experiments.analysis.problems import Design
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.design_notes import with_design_notes
from experiments.findings.finding import Finding
from experiments.findings.imported_report import table_report
from experiments.findings.merged_sweeps import merge_findings
from experiments.findings.paper_report import paper_sweep_report, paper_table_report
from experiments.findings.report import Report, sweep_report
from experiments.objectives.registry import reporter_for
from experiments.objectives.user_code.objective import default_margin
from experiments.storage.folder_reader import read_sweep
from mlpcore.errors import InputError


def report_on_sweep(sweep: SweepRecord, runs: Runs) -> Report:
    """The report on a sweep's `runs`, with the advice that goes with its kind of objective."""
    advisor_type = reporter_for(sweep.config["objective"]["kind"]).advisor
    design = Design.of(sweep.config["options"])
    if runs.metric.margin != sweep.metric.margin:
        design = replace(design, margin=runs.metric.margin)
    analysis = analysis_for(runs, design, sweep)
    report = paper_sweep_report(analysis, sweep, advisor_type) if analysis else sweep_report(sweep, runs, advisor_type)
    return with_design_notes(report, design, advisor_type(sweep, runs))


def report_on_table(runs: Runs, design: Design, command: str, notes: list[Finding]) -> Report:
    """The report on runs of which only the settings and the scores are known. See `table_report`."""
    analysis = analysis_for(runs, design)
    report = paper_table_report(analysis, command, notes) if analysis else table_report(runs, command, notes)
    return with_design_notes(report, design)


def report_on_folder(path: Path, margin: float | None, roles: Mapping[str, Any] | None = None) -> Report:
    """A saved sweep's own report, with another `margin` if one is given. `roles` replace its run keys."""
    sweep = _with_options(read_sweep(path), roles)
    return report_on_sweep(sweep, _runs(sweep, path, margin))


def report_on_folders(
    paths: list[Path],
    factors: list[str],
    metric: str | None,
    margin: float | None,
    command: str,
    roles: Mapping[str, Any] | None = None,
) -> Report:
    """One report on the trials of several saved sweeps.

    Args:
        paths: their folders.
        factors: naming `data` or `objective` here allows the sweeps to differ in it.
        metric: the column to rank on, if the sweeps rank on different ones.
        margin: in place of the first sweep's.
        command: what the user typed.
        roles: in place of the first sweep's run keys.
    """
    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    sweeps = {name: read_sweep(path) for name, path in zip(names, paths, strict=True)}
    defaults: dict[str, str] = {}
    for path, sweep in zip(paths, sweeps.values(), strict=True):
        advisor = reporter_for(sweep.config["objective"]["kind"]).advisor
        defaults |= advisor(sweep, _runs(sweep, path, None)).defaults()
    factors = [*factors, *(key for role, key in (roles or {}).items() if role in ("across", "compare"))]
    merged, n_shared = merge_sweeps(sweeps, defaults, factors, metric)
    merged = _with_options(replace(merged, config=merged.config | {"altered": True}), roles)
    how_merged, *warnings = merge_findings(sweeps, merged, n_shared)
    runs = _runs(merged, paths[0], margin)
    if {"data", "objective"} & set(factors):  # advice on what to run next would suit only one of the sweeps
        design = replace(Design.of(merged.config["options"]), margin=margin)
        design = replace(
            design, test_metric=design.test_metric or (merged.metrics[-1].name if design.compare else None)
        )
        report = report_on_table(runs, design, command, [how_merged, *warnings])
        return replace(report, title=merged.config["options"]["question"])
    report = report_on_sweep(merged, runs)
    winner, *rest = report.findings
    return replace(report, command=command, findings=[how_merged, winner, *warnings, *rest])


def _with_options(sweep: SweepRecord, options: Mapping[str, Any] | None) -> SweepRecord:
    if not options:
        return sweep
    if options.get("pick") not in (None, sweep.config["options"]["pick"]):
        sweep = _at_best_epoch(sweep)
    return replace(sweep, config=sweep.config | {"options": {**sweep.config["options"], **options}, "altered": True})


def _at_best_epoch(sweep: SweepRecord) -> SweepRecord:
    if sweep.config["options"]["pick"] == "best":
        raise InputError("This sweep recorded its best epochs. Run it again with pick=last, which retrains nothing.")
    if not can_pick(sweep):
        raise InputError(
            f"--pick is for your own code, where it reports {sweep.metric.title} at each epoch. Leave it out."
        )
    picked = at_best_epoch(sweep)
    if sweep.config["options"]["margin"] is not None:
        return picked
    margin = default_margin(sweep.metric, picked.recorded[sweep.metric.name])
    return replace(picked, config=picked.config | {"metric": asdict(replace(sweep.metric, margin=margin))})


def _runs(sweep: SweepRecord, path: Path, margin: float | None) -> Runs:
    if sweep.runs is None:
        raise InputError(f"No trial in {path} has a score. Run its sweep again:\n{sweep.config['command']}")
    return sweep.runs if margin is None else replace(sweep.runs, metric=replace(sweep.metric, margin=margin))
