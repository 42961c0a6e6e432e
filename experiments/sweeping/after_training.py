"""The steps after training, which make the files of a sweep's folder."""

from collections.abc import Mapping

import pandas as pd

from experiments.analysis.summary import summarise
from experiments.core.strategy import Strategy
from experiments.core.trial import Result, TrialRow
from experiments.executors.runner import Runner
from experiments.findings.report import Report
from experiments.objectives.registry import reporter_for
from experiments.storage.folder_contents import add_table, sweep_files
from experiments.storage.folder_publishing import Files
from experiments.storage.folder_reader import parse_sweep
from experiments.storage.safe_csv import to_csv
from experiments.sweeping.baselines import run_baselines
from experiments.sweeping.build_report import report_on_sweep
from experiments.sweeping.render_report import table_files


def tables_and_findings(strategy: Strategy, runner: Runner) -> tuple[Files, Report | None]:
    """Every file but the figures and the page, and the report. If every trial failed, there is no report."""
    objective, rows, deadline = strategy.objective, strategy.rows, strategy.plan.deadline
    files = sweep_files(strategy, rows, runner.results, complete=True)
    for name, lines in strategy.tables().items():
        add_table(files, name, pd.DataFrame(lines))
    # The report is made from the files, so that `mlp-sweep report` rebuilds it exactly. It sees those added below.
    sweep = parse_sweep(files)
    if sweep.runs is None:
        return files, None
    if not strategy.plan.options.across:  # otherwise no one configuration wins
        files.update(reporter_for(objective.kind).winner_files(objective, sweep.runs, rows, runner, deadline))
    if strategy.plan.options.baselines:
        winner_rows = [rows[index] for index in sweep.runs.winner_runs.index]
        add_table(files, "baselines.csv", run_baselines(winner_rows, runner, deadline))
    report = report_on_sweep(sweep, sweep.runs)
    return files | table_files(report), report


def unfinished_tables(strategy: Strategy, rows: list[TrialRow], results: Mapping[str, Result]) -> Files:
    """The files of a sweep that was stopped: the finished `rows` and their summary, but no findings."""
    files = sweep_files(strategy, rows, results, complete=False)
    sweep = parse_sweep(files)
    if sweep.runs is not None and not strategy.plan.options.across:
        files["summary.csv"] = to_csv(sweep.with_empty_cells(summarise(sweep.runs, sweep.metrics)))
    return files
