"""What a scikit-learn estimator adds to a report: advice on a user's code and on the data, and the saved winner."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from experiments.analysis.runs import Runs
from experiments.core.objective import Objective
from experiments.core.trial import TrialRow
from experiments.executors.runner import Runner
from experiments.findings.report import Report
from experiments.objectives.reporter import Reporter
from experiments.objectives.sklearn.best_estimator import best_estimator_files
from experiments.objectives.sklearn.objective import EstimatorObjective
from experiments.objectives.supervised.advisor import SupervisedAdvisor
from experiments.objectives.user_code.reporter import UserCodeAdvisor
from experiments.reporting.ranking_table import Table
from experiments.storage.folder_publishing import Files

if TYPE_CHECKING:
    from experiments.reporting.plots.report_figures import Drawing


class EstimatorAdvisor(UserCodeAdvisor, SupervisedAdvisor):
    how_to_vary = "To give each seed different rows, add folds=5."


class EstimatorReporter(Reporter):
    advisor = EstimatorAdvisor

    def winner_files(
        self, objective: Objective, runs: Runs, rows: list[TrialRow], runner: Runner, deadline: float
    ) -> Files:
        assert isinstance(objective, EstimatorObjective)
        if runs.all_diverged[runs.ranking[0]]:
            return {}
        return best_estimator_files(objective, rows[runs.winner_runs.index[0]].settings, runner, deadline)

    def figures(self, report: Report) -> "Iterable[Drawing]":
        from experiments.objectives.supervised.figures import drawings  # matplotlib is slow to import

        if "split" not in (evaluation := _evaluation(report)):
            return ()
        whose = "This is the winner, fitted on all other rows."
        if evaluation["split"] != "test":
            whose = "Each row is predicted by a fit of the winner that held it out."
        return drawings(evaluation, "The winning estimator", whose)

    def tables(self, report: Report) -> Iterable[Table]:
        from experiments.objectives.supervised.figures import class_table  # matplotlib is slow to import

        return class_table(_evaluation(report))


def _evaluation(report: Report) -> dict[str, Any]:
    assert report.sweep
    return dict(json.loads(report.sweep.files.get("inspection.json", "{}")))
