"""One sweep from start to finish. The command and `run_sweep` both end up here."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments import folder
from experiments.folder import Files
from experiments.records import Entry
from experiments.running.checks import describe, load_sources
from experiments.running.plan import Plan
from experiments.running.runner import Runner
from experiments.views.progress import ProgressBar
from mlpcore.errors import require_extra

if TYPE_CHECKING:
    from experiments.analysis.report import Report

FOR_TABLES = ("pandas", "scipy.special", "scipy.fft", "scipy.sparse.linalg", "experiments.recording")
FOR_FIGURES = (
    "matplotlib",
    "matplotlib.figure",
    "scipy.optimize",
    "scipy.stats",
    "experiments.views.gallery",
)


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
    root = Path(options.results).expanduser()
    if options.name:
        folder.check_writable(root / options.name)
    if options.search != "grid":
        require_extra("optuna", "search", f"search={options.search}")
    sources = load_sources(plan.specs, options, given or {}, len(plan.specs) * len(plan.seeds))
    for name, source in sources.items():
        describe(name, source)
    with closing(ProgressBar()) as progress, Runner(options, sources, progress) as runner:
        try:
            if options.search == "grid":
                in_workers = options.n_jobs != 1 and options.scheduler is None
                with _importing((*FOR_TABLES, *FOR_FIGURES * options.report) if in_workers else ()):
                    runner.run(runner.enter_grid(plan))
            else:
                from experiments.running.search import search

                search(plan, runner)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_salvage(plan, runner, root)) from None
        progress.close()
        return write_up(plan, runner, runner.entries, root)


def write_up(plan: Plan, runner: Runner, entries: list[Entry], root: Path) -> Outcome:
    from experiments import recording
    from experiments.analysis.report import of_sweep
    from experiments.analysis.saved import SavedSweep
    from experiments.reporting import report_files

    files = recording.tables(plan, runner, entries, complete=True)
    sweep, report, place = SavedSweep(files), None, _place(plan, root)
    try:
        files |= recording.winner(sweep, runner, entries)
        if sweep.runs is not None:
            report = of_sweep(sweep, sweep.runs)
            files |= report_files(report, plan.options.report)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(_salvage(plan, runner, root, place)) from None
    with runner.store.locked():
        folder.publish(place, files)
    errors = [error for entry in entries if (error := runner.results[entry.trial.key].error)]
    return Outcome(place, files, report, len({entry.trial.key for entry in entries}), runner.n_trained, errors)


def _place(plan: Plan, root: Path) -> Path:
    return root / plan.options.name if plan.options.name else folder.claim_new(root)


def _salvage(plan: Plan, runner: Runner, root: Path, place: Path | None = None) -> str:
    """Write the tables of the trials that finished, and say how to go on."""
    resume = f"To resume, run the same command again:\n  {plan.command}"
    entries = [entry for entry in runner.entries if entry.trial.key in runner.results]
    if not entries:
        return f"Stopped before any trial had finished. {resume}"
    from experiments import recording
    from experiments.analysis.saved import SavedSweep
    from experiments.analysis.summary import rank
    from experiments.spreadsheet import to_csv

    files = recording.tables(plan, runner, entries, complete=False)
    if (runs := SavedSweep(files).runs) is not None:
        files["summary.csv"] = to_csv(rank(runs))
    with runner.store.locked():
        folder.publish(place := place or _place(plan, root), files)
    return f"Stopped. The {len(entries):,} finished trials are stored, with their tables in {place}\n{resume}"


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
