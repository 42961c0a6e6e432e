"""What the built-in network adds to a report: diagnoses, the saved winner, and figures of it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from experiments.analysis.runs import Runs
from experiments.core.objective import Objective
from experiments.core.trial import TrialRow
from experiments.executors.runner import Runner
from experiments.findings.report import Report
from experiments.objectives.mlp.advisor import MlpAdvisor
from experiments.objectives.mlp.best_model import best_model_files
from experiments.objectives.mlp.glossary import TERMS
from experiments.objectives.mlp.layer_table import layer_files
from experiments.objectives.mlp.objective import MlpObjective
from experiments.objectives.reporter import Reporter
from experiments.reporting.ranking_table import Table
from experiments.storage.folder_publishing import Files

if TYPE_CHECKING:
    from experiments.reporting.plots.report_figures import Drawing


class MlpReporter(Reporter):
    advisor = MlpAdvisor
    glossary = TERMS

    def winner_files(
        self, objective: Objective, runs: Runs, rows: list[TrialRow], runner: Runner, deadline: float
    ) -> Files:
        assert isinstance(objective, MlpObjective)
        return best_model_files(objective, runs, rows, runner, deadline) | layer_files(runs, rows, runner.results)

    def figures(self, report: Report) -> "Iterable[Drawing]":
        # matplotlib is slow to import.
        from experiments.objectives.mlp.figures import winner_figures
        from experiments.objectives.mlp.training_figures import training_figures

        yield from training_figures(report)
        yield from winner_figures(report)

    def tables(self, report: Report) -> Iterable[Table]:
        from experiments.objectives.mlp.figures import winner_tables  # matplotlib is slow to import

        return winner_tables(report)
