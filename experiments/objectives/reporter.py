"""What a kind of objective adds to a report: advice, figures, tables and the winner's files."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from experiments.analysis.runs import Runs
from experiments.core.objective import Objective
from experiments.core.trial import TrialRow
from experiments.executors.runner import Runner
from experiments.findings.advisor import Advisor
from experiments.findings.report import Report
from experiments.reporting.ranking_table import Table
from experiments.storage.folder_publishing import Files

if TYPE_CHECKING:
    from experiments.reporting.plots.report_figures import Drawing


class Reporter:
    """The base class adds nothing, which suits an imported table.

    Only `winner_files` sees the objective. The rest work from a sweep's files, so `mlp-sweep report` needs no code.

    Attributes:
        advisor: makes the findings that go beyond the scores: diagnoses, warnings and what to try next.
        glossary: a sentence on each of the objective's keys and diagnoses, for the page.
    """

    advisor: ClassVar[type[Advisor]] = Advisor
    glossary: ClassVar[Mapping[str, str]] = {}

    def winner_files(
        self, objective: Objective, runs: Runs, rows: list[TrialRow], runner: Runner, deadline: float
    ) -> Files:
        """Files about the best configuration, such as its saved model.

        Args:
            objective: the one that trained it.
            runs: the index of its table gives places in `rows`.
            rows: all the rows of the sweep.
            runner: has the trained weights, and can train more.
            deadline: when any training must end, in seconds since 1970.
        """
        return {}

    def figures(self, report: Report) -> "Iterable[Drawing]":
        """Figures to add to those that every report gets."""
        return ()

    def tables(self, report: Report) -> Iterable[Table]:
        """Tables to show on the page, below the figures."""
        return ()
