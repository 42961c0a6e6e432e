"""One sweep from start to finish. The command and `run_sweep` both end up here."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.config.planning import Plan
from experiments.objectives.mlp.checks import describe, load_sources
from experiments.running.runner import Runner
from experiments.storage import folder
from experiments.storage.folder import Files
from experiments.views.progress import ProgressBar
from mlpcore.errors import require_extra

if TYPE_CHECKING:
    from experiments.analysis.report import Report

FOR_TABLES = ("pandas", "scipy.special", "scipy.fft", "scipy.sparse.linalg", "experiments.storage.tables")
FOR_FIGURES = ("matplotlib", "matplotlib.figure", "scipy.optimize", "scipy.stats", "experiments.views.gallery")


@dataclass(frozen=True)
class Outcome:
    folder: Path
    files: Files
    report: "Report | None"  # None if every trial failed
    n_trials: int
    n_trained: int
    errors: list[str]  # one for each trial that failed


def run_plan(plan: Plan, given: dict[str, Any] | None = None) -> Outcome:
    """`given` holds `data` and `test_data` where they are objects, not paths."""
    options = plan.options
    if options.name:
        folder.check_writable(options.root / options.name)
    if options.search != "grid":
        require_extra("optuna", "search", f"search={options.search}")
    sources = load_sources(plan.specs, options, given or {}, len(plan.specs) * len(plan.seeds))
    for name, source in sources.items():
        describe(name, source)
    progress = ProgressBar()
    with Runner(options, sources, progress) as runner:
        try:
            with closing(progress):
                _train(plan, runner)
            files, report = _write_up(plan, runner)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_salvage(plan, runner)) from None
        errors = [result.error for result in runner.results.values() if result.error]
        return Outcome(_publish(runner, files), files, report, len(runner.results), runner.n_trained, errors)


def _train(plan: Plan, runner: Runner) -> None:
    options = plan.options
    if options.search != "grid":
        from experiments.strategies.search import search

        search(plan, runner)
        return
    in_workers = options.n_jobs != 1 and options.scheduler is None
    with _importing((*FOR_TABLES, *FOR_FIGURES * options.report) if in_workers else ()):
        runner.run(runner.enter_grid(plan))


def _write_up(plan: Plan, runner: Runner) -> "tuple[Files, Report | None]":
    from experiments.analysis.report import of_sweep
    from experiments.analysis.saved import SavedSweep
    from experiments.storage import tables as recording
    from experiments.workflow.rendering import report_files

    files = recording.tables(plan, runner, runner.entries, complete=True)
    sweep = SavedSweep(files)
    if sweep.runs is None:
        return files, None
    files |= recording.winner(sweep.runs, runner)
    report = of_sweep(sweep, sweep.runs)
    return files | report_files(report, plan.options.report), report


def _salvage(plan: Plan, runner: Runner) -> str:
    """Write the tables of the trials that finished, and say how to go on."""
    resume = f"To resume, run the same command again:\n  {plan.command}"
    entries = [entry for entry in runner.entries if entry.trial.key in runner.results]
    if not entries:
        return f"Stopped before any trial had finished. {resume}"
    from experiments.analysis.saved import SavedSweep
    from experiments.analysis.summary import rank
    from experiments.storage import tables as recording
    from experiments.storage.spreadsheet import to_csv

    files = recording.tables(plan, runner, entries, complete=False)
    if (runs := SavedSweep(files).runs) is not None:
        files["summary.csv"] = to_csv(rank(runs))
    kept = f"Finished trials ({len(entries):,}) are stored, with their tables in {_publish(runner, files)}"
    return f"Stopped. {kept}\n{resume}"


def _publish(runner: Runner, files: Files) -> Path:
    options = runner.options
    with runner.store.locked():  # two sweeps of one name must not mix their files
        place = options.root / options.name if options.name else folder.claim_new(options.root)
        folder.publish(place, files)
    return place


@contextmanager
def _importing(modules: tuple[str, ...]) -> Iterator[None]:
    """Import while the workers start and train. It goes a step at a time, so that Ctrl-C need not wait."""
    stop = threading.Event()

    def work() -> None:
        for module in modules:
            if not stop.is_set():
                importlib.import_module(module)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
