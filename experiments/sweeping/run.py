"""One sweep from start to finish. The command and `run_sweep` both end up here."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.core import interrupts
from experiments.core.background import alongside
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.strategy import Strategy
from experiments.core.trial import TrialRow
from experiments.executors.runner import Runner
from experiments.reporting.progress_bar import ProgressBar
from experiments.storage import sweep_folder
from experiments.storage.figure_cache import drawn_before
from experiments.storage.sweep_folder import Files
from experiments.strategies.registry import strategy_for
from experiments.sweeping.heartbeat import beacon

if TYPE_CHECKING:
    from experiments.findings.report import Report

FOR_TABLES = ("pandas", "scipy.special", "experiments.storage.trial_tables", "experiments.sweeping.report_files")


@dataclass(frozen=True)
class Outcome:
    folder: Path
    files: Files
    report: "Report | None"  # None if every trial failed
    n_trials: int
    n_trained: int
    errors: list[str]  # one for each trial that failed
    objective: Objective
    rows: list[TrialRow]


def run_plan(plan: Plan, show: "Callable[[Report], None]" = lambda _: None) -> Outcome:
    """`show` gets the report as soon as there is one, before the figures are drawn."""
    options = plan.options
    if options.name:
        sweep_folder.check_writable(options.root / options.name)
    strategy = strategy_for(plan)
    for note in plan.objective.open(plan):
        print(note, file=sys.stderr)
    if launcher := plan.objective.launcher:
        launcher.rows = strategy.rows
    progress = ProgressBar(shown=not launcher)  # jobs print as they please, and a launcher counts them itself
    with Runner(plan.objective, options, progress) as runner, beacon(strategy, runner):
        try:
            with interrupts.noticed():
                with closing(progress):
                    _train(strategy, runner, progress)
                    runner.stop_workers()  # their memory is wanted; a winner seldom needs them again
                    files, report = _write_up(plan, strategy.rows, runner)
                runner.stop_workers()
                if report:
                    show(report)
                if report and options.report:
                    files |= drawn_before(options.root, files) or _draw(report)
        except KeyboardInterrupt:
            runner.stop_workers()
            raise KeyboardInterrupt(_salvage(plan, strategy.rows, runner)) from None
        errors = [result.error for result in runner.results.values() if result.error]
        place, counts = _publish(runner, files), (len(runner.results), runner.n_trained)
        return Outcome(place, files, report, *counts, errors, plan.objective, strategy.rows)


def _train(strategy: Strategy, runner: Runner, progress: ProgressBar) -> None:
    options = runner.options
    # Two threads that import the same libraries can deadlock, so only a thread that merely waits has company.
    only_waits = options.n_jobs != 1 and options.scheduler is None and options.search == "grid"
    only_waits &= not runner.objective.launcher
    while trials := strategy.ask(runner.results):
        progress.note(strategy.note)
        runner.run(trials, meanwhile=partial(_importing, FOR_TABLES if only_waits else ()))
    progress.note(strategy.note)


def _write_up(plan: Plan, rows: list[TrialRow], runner: Runner) -> "tuple[Files, Report | None]":
    with interrupts.held_back():  # `_salvage` needs these, and a library that is half imported stays broken
        from experiments.storage.folder_reader import parse_sweep
        from experiments.storage.trial_tables import note_table, tables
        from experiments.sweeping.report_files import report_on, report_tables

    files = tables(plan, rows, runner.results, complete=True)
    sweep = parse_sweep(files)
    if sweep.runs is None:
        return files, None
    files |= plan.objective.winner(sweep.runs, rows, runner)
    if plan.options.baselines:
        from experiments.objectives.sklearn.baselines import baseline_files

        files |= baseline_files(plan.objective, sweep.runs, rows, runner)
        note_table(files, "baselines.csv")
    report = report_on(sweep, sweep.runs)
    return files | report_tables(report), report


def _draw(report: "Report") -> Files:
    from experiments.sweeping.report_files import report_figures

    return report_figures(report)


def _salvage(plan: Plan, rows: list[TrialRow], runner: Runner) -> str:
    """Write the tables of the trials that finished, and say how to go on."""
    resume = f"To resume, run the same command again:\n  {plan.command}"
    rows = [row for row in rows if row.trial.key in runner.results]
    if not rows:
        return f"Stopped before any trial had finished. {resume}"
    from experiments.analysis.summary import summarise
    from experiments.storage.folder_reader import parse_sweep
    from experiments.storage.safe_csv import to_csv
    from experiments.storage.trial_tables import tables

    files = tables(plan, rows, runner.results, complete=False)
    sweep = parse_sweep(files)
    if sweep.runs is not None:
        files["summary.csv"] = to_csv(summarise(sweep.runs, sweep.columns))
    kept = f"Finished trials ({len(rows):,}) are stored, with their tables in {_publish(runner, files)}"
    return f"Stopped. {kept}\n{resume}"


def _publish(runner: Runner, files: Files) -> Path:
    options = runner.options
    with runner.store.locked():  # two sweeps of one name must not mix their files
        place = options.root / options.name if options.name else None
        if place and "findings.md" not in files and sweep_folder.has_findings(place):
            print(f"{place} keeps the earlier sweep, since this one has no findings.", file=sys.stderr)
            place = None
        place = place or sweep_folder.claim_new(options.root)
        sweep_folder.publish(place, files)
    return place


@contextmanager
def _importing(modules: tuple[str, ...]) -> Iterator[None]:
    """Import while the workers train. It goes a step at a time, so that Ctrl-C need not wait."""

    def work(stop: threading.Event) -> None:
        for module in modules:
            if not stop.is_set():
                importlib.import_module(module)

    with alongside(work, daemon=False):
        yield
