"""One sweep from start to finish. The command, a user's Hydra app and `run_sweep` all end up here."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.core import interrupts
from experiments.core.formatting import counted, format_duration
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.stderr import print_note
from experiments.core.strategy import Strategy
from experiments.core.threads import background_thread
from experiments.core.trial import TrialRow
from experiments.executors.base import Executor
from experiments.executors.local import prestart
from experiments.executors.local.gpus import visible_gpus
from experiments.executors.runner import Runner
from experiments.reporting.progress_bar import ProgressBar
from experiments.storage import folder_publishing
from experiments.storage.figure_cache import cached_figures
from experiments.storage.folder_publishing import Files
from experiments.strategies.registry import check_strategy, strategy_for
from experiments.sweeping.heartbeat import heartbeat
from mlpcore.errors import InputError

if TYPE_CHECKING:
    from experiments.findings.report import Report

# What a report needs is slow to import, so it is imported while the workers train.
REPORT_MODULES = ("pandas", "scipy.special", "experiments.sweeping.after_training")


@dataclass(frozen=True)
class FinishedSweep:
    """What `run_plan` returns.

    Attributes:
        folder: where the files were written.
        files: their content, by name.
        report: None if every trial failed.
        n_trials: the distinct trials, trained or found in the store.
        n_trained: how many of them were trained.
        errors: a line for each trial that failed.
        objective: what was trained.
        rows: those of trials.csv.
    """

    folder: Path
    files: Files
    report: "Report | None"
    n_trials: int
    n_trained: int
    errors: list[str]
    objective: Objective
    rows: list[TrialRow]


def run_plan(
    objective: Objective,
    plan: Plan,
    launcher: Executor | None = None,
    show: "Callable[[Report], None]" = lambda _: None,
    keep_workers: bool = False,
) -> FinishedSweep:
    """Train what the plan asks for, make the report, and publish the folder.

    Args:
        objective: what to train.
        plan: the space, the seeds and the run keys.
        launcher: runs the trials as Hydra's jobs, if the user asked for that.
        show: gets the report as soon as there is one, before the figures are drawn.
        keep_workers: whether to leave local workers waiting for another sweep in this process.

    Raises:
        KeyboardInterrupt: after Ctrl-C, with a message on what was kept and how to resume.
    """
    options = plan.options
    if options.name:
        paper_files = folder_publishing.paper_files(options.across, options.compare, options.ablate)
        names = (*folder_publishing.REPORT, *folder_publishing.RECORD, *paper_files)
        folder_publishing.check_writable(options.root / options.name, names, options.plot_format)
    check_strategy(plan)
    visible_gpus(options)
    prestart.start_second_worker()
    for note in objective.prepare(plan):
        print(note, file=sys.stderr)
    progress = ProgressBar(shown=not launcher)  # Hydra's jobs print freely, and the launcher counts them itself
    with (
        Runner(objective, options, progress, launcher, keep_workers) as runner,
        heartbeat(strategy := strategy_for(objective, plan, runner.store), runner),
    ):
        try:
            with interrupts.reraised():
                files, report = _train_and_report(strategy, runner, progress, show)
        except KeyboardInterrupt:
            runner.stop_workers()
            raise KeyboardInterrupt(_save_unfinished(strategy, runner)) from None
        errors = [result.error for result in runner.results.values() if result.error]
        folder = _publish(runner, files)
        return FinishedSweep(
            folder, files, report, len(runner.results), runner.n_trained, errors, objective, strategy.rows
        )


def _train_and_report(
    strategy: Strategy, runner: Runner, progress: ProgressBar, show: "Callable[[Report], None]"
) -> "tuple[Files, Report | None]":
    options = runner.options
    with ExitStack() as stack:
        with closing(progress):
            _train(strategy, runner, progress)
            runner.release_workers()  # the report needs their memory
            _note_stored_trials(runner)
            with interrupts.deferred():  # a library that is half imported stays broken, and Ctrl-C needs this one
                from experiments.sweeping import after_training, drawing_ahead
            draw = stack.enter_context(drawing_ahead.drawing_ahead(options.report))
            files, report = after_training.tables_and_findings(strategy, runner)
        runner.release_workers()  # saving the winner or fitting baselines may have started them again
        if report:
            show(report)
            if options.report:
                files |= cached_figures(options.root, files) or draw(report)
    return files, report


def _train(strategy: Strategy, runner: Runner, progress: ProgressBar) -> None:
    options = runner.options
    # Two threads that import the same library can deadlock. So a second thread imports only while the main one waits
    # for local workers. It does more than wait when it trains, or when it drives Dask, Optuna or a launcher.
    only_waits = options.n_jobs != 1 and options.scheduler is None and options.search == "grid" and not runner.launcher
    while rows := strategy.ask(runner.results):
        progress.note(strategy.note)
        meanwhile = partial(_importing_in_background, runner) if only_waits else nullcontext
        runner.run(rows, strategy.deadline, meanwhile)
        if runner.gave_up:
            _give_up(strategy, runner)
            break
    progress.note(strategy.note)
    if not any(runner.results[row.trial.digest].status != "pruned" for row in strategy.rows):
        raise InputError(
            f"No trial finished within max_time={format_duration(options.max_time or 0)}. Allow more time."
        )


def _give_up(strategy: Strategy, runner: Runner) -> None:
    """Keep only the rows that were run. If there would have been more, say how to run them."""
    finished = [row for row in strategy.rows if row.trial.digest in runner.results]
    if len(finished) < len(strategy.rows) or strategy.plan.options.search != "grid":
        key = "run.keep_going" if strategy.plan.parameters.key_for("keep_going") else "keep_going"
        print_note(
            f"Stopped, because the first {len(runner.results):,} trials all failed in the same way. "
            f"To run the rest anyway, add {key}=true."
        )
    strategy.rows = finished


def _note_stored_trials(runner: Runner) -> None:
    """A user's code may depend on something that its digest cannot see, so say whenever it was not run."""
    objective, n_stored = runner.objective, len(runner.results) - runner.n_trained
    if n_stored and objective.is_users_code:
        print_note(
            f"{objective.name} was not run for {counted(n_stored, 'stored trial')}. "
            f"To run it anyway, give {objective.parameters.run_key_prefix}version= a new value, such as today's date."
        )


def _save_unfinished(strategy: Strategy, runner: Runner) -> str:
    """After Ctrl-C, publish the tables of the trials that finished. Returns a message on how to go on."""
    resume = f"To resume, run the same command again:\n  {strategy.plan.command}"
    rows = [row for row in strategy.rows if row.trial.digest in runner.results]
    if not rows:
        return f"Stopped before any trial had finished. {resume}"
    from experiments.sweeping import after_training  # slow to import

    folder = _publish(runner, after_training.unfinished_tables(strategy, rows, runner.results))
    return f"Stopped. Finished trials ({len(rows):,}) are stored, with their tables in {folder}\n{resume}"


def _publish(runner: Runner, files: Files) -> Path:
    options = runner.options
    with runner.store.locked():  # two sweeps with one name must not mix their files
        folder = options.root / options.name if options.name else None
        if folder and "findings.md" not in files and folder_publishing.has_findings(folder):
            print(f"{folder} keeps the earlier sweep, since this one has no findings.", file=sys.stderr)
            folder = None
        folder = folder or folder_publishing.create_dated(options.root)
        folder_publishing.publish(folder, files)
    return folder


@contextmanager
def _importing_in_background(runner: Runner) -> Iterator[None]:
    def import_each(stop: threading.Event) -> None:
        for module in REPORT_MODULES:  # one at a time, so that Ctrl-C need not wait for them all
            if not stop.is_set():
                importlib.import_module(module)
        # The plots' libraries would delay the findings of quick trials. While the kernel compiles, a core is idle.
        if runner.options.report and not runner.n_trained and not stop.is_set():
            from experiments.sweeping.render_report import import_plotting

            import_plotting()

    with background_thread(import_each, daemon=False):
        yield
