"""Running a sweep at a terminal: it prints the findings, and exits with 1 if a trial crashed or none has a score."""

import sys
from functools import partial
from typing import TYPE_CHECKING

from experiments.core.formatting import counted
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.executors.base import Executor
from experiments.sweeping.run import run_plan

if TYPE_CHECKING:
    from experiments.findings.report import Report


def run_and_print(objective: Objective, plan: Plan, launcher: Executor | None = None) -> None:
    """The arguments are those of `run_plan`."""
    sweep = run_plan(objective, plan, launcher, show=partial(_print_report, plan.options.findings))
    n_stored = sweep.n_trials - sweep.n_trained
    page = sweep.folder / "report.html" if "report.html" in sweep.files else sweep.folder
    print(f"Trained {counted(sweep.n_trained, 'trial')}, and found {n_stored:,} in the store. Results: {page}")
    if errors := sweep.errors:
        from experiments.findings.lost_trials import errors_text  # it imports pandas

        logs = f" The tracebacks are in {sweep.folder / 'logs'}." if (sweep.folder / "logs").is_dir() else ""
        failed = f"{counted(len(errors), 'trial')} failed: {errors_text(errors)}"
        sys.exit(f"Error: {failed}\nThe same command tries again.{logs}")
    if sweep.report and sweep.report.all_diverged:
        sys.exit(f"Error: every trial diverged, so none has a finite {sweep.report.runs.metric.title}.")


def _print_report(findings: str, report: "Report") -> None:
    from experiments.reporting.terminal import show_report  # it imports pandas, which would delay the first trial

    show_report(report, all_findings=findings == "all")
