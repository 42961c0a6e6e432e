"""`Report`, which holds a sweep's statistics and findings, and the function that computes it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from experiments.analysis.comparisons import compare
from experiments.analysis.conditional_factors import RunSubset, overall_importance, split_by_condition
from experiments.analysis.kept_epochs import kept_epoch_rule
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.runs import Runs
from experiments.analysis.search_summary import summarise_sweep
from experiments.analysis.sweep_record import SweepRecord
from experiments.analysis.variance_shares import VarianceShares
from experiments.core.metric import Metric
from experiments.findings.advisor import Advisor
from experiments.findings.best_epoch import best_epoch_findings
from experiments.findings.conditional_keys import importance_findings, subset_verdicts
from experiments.findings.finding import Finding
from experiments.findings.names import key_columns
from experiments.findings.search import good_region, search_findings, time_findings
from experiments.findings.several_metrics import front_findings, requirement_findings, unmet_requirements
from experiments.findings.short_answer import short_answer
from experiments.findings.verdicts import race_findings
from experiments.findings.winner import winner_finding

MAX_CAUSES = 4  # of poor scores, that a report explains
MAX_RIVALS = 30  # how many of the best compared configurations are checked for a fault in training


@dataclass(frozen=True)
class Report:
    """Everything that the terminal, findings.md, the figures and the page show.

    Attributes:
        title: its heading.
        command: the command that makes it again.
        runs: what is ranked: a grid's runs, or those of a search's finalists.
        surveyed: the runs from which the keys' effects are estimated. After a search, those that it explored.
        summary: summary.csv, with a row for each configuration of `runs`, best first.
        comparisons: comparisons.csv, with a row for each pair of a key's values.
        importance: the shares of the variance in `surveyed`, and in any earlier trials that a search learnt from.
        findings: the paragraphs, in the order in which they are shown.
        sweep: the sweep's record. None for an imported table.
        diagnoses: those of `runs`, as `Advisor.diagnoses` gives them.
        explored_diagnoses: those of `surveyed`, after a search.
        paper: the table of methods, problems or ablations that takes the ranking's place, if one was asked for.
    """

    title: str
    command: str
    runs: Runs
    surveyed: Runs
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    importance: VarianceShares
    findings: list[Finding]
    sweep: SweepRecord | None = None
    diagnoses: dict[int, tuple[str, int]] = field(default_factory=dict)
    explored_diagnoses: dict[int, tuple[str, int]] = field(default_factory=dict)
    paper: PaperAnalysis | None = None

    @property
    def short_answer(self) -> list[Finding]:
        """What the terminal prints and the page leads with: the answer, any warnings, and what to do next."""
        return short_answer(self.findings, self.command)

    @cached_property
    def subsets(self) -> list[RunSubset]:
        """`surveyed` with the factors that always apply, and then the runs of each conditional factor."""
        return split_by_condition(self.surveyed)

    @property
    def spans_problems(self) -> bool:
        """Whether `runs` come from several problems. Nothing may then show them as one ranking."""
        return self.paper is not None and self.paper.design.across is not None

    @property
    def metrics(self) -> list[Metric]:
        """The scores that the summary gives with intervals."""
        ranked = self.sweep.metrics if self.sweep else [self.runs.metric]
        names = [metric.name for metric in ranked]
        return [*ranked, *(metric for metric in self.runs.weighed_metrics if metric.name not in names)]

    @property
    def all_diverged(self) -> bool:
        """Whether every trial diverged. The scores are then stand-ins, and there is nothing to compare."""
        return self.sweep is not None and bool((self.runs.table["status"] == "diverged").all())

    @property
    def searched(self) -> bool:
        """Whether `runs` are the finalists of a search that explored `surveyed`."""
        return self.sweep is not None and self.surveyed is not self.runs


def sweep_report(sweep: SweepRecord, runs: Runs, advisor_type: type[Advisor]) -> Report:
    """Compute the report on `runs`, which belong to `sweep`. `advisor_type` is the advisor for its objective."""
    surveyed = sweep.explored or runs
    advisor = advisor_type(sweep, runs)
    summary = summarise_sweep(sweep, runs)
    subsets = split_by_condition(sweep.learnt_from or runs)
    judged = [] if runs.finalists else subsets
    comparisons = pd.concat([subset.comparisons for subset in judged] or [compare(runs)], ignore_index=True)
    importance = overall_importance(subsets)
    warnings = list(advisor.warnings(summary))
    search_advisor = advisor_type(sweep, surveyed) if sweep.explored else None
    causes = list(search_advisor.causes(2) if search_advisor else advisor.causes(MAX_CAUSES))
    compared = set(comparisons["a_at"]) | set(comparisons["b_at"])
    rivals = [index for index in runs.ranking if runs.names[index] in compared]
    unfair = advisor.faults_of(rivals[:MAX_RIVALS], MAX_CAUSES)
    if reason := _why_no_winner(runs):
        failures = [warning for warning in warnings if warning.topic in ("Failed", "Diverged")]
        findings = [Finding("Result", reason), *time_findings(sweep), *failures, *causes]
    else:
        findings = [
            *advisor.answers(),
            unmet_requirements(runs) or winner_finding(runs, summary),
            *requirement_findings(runs, summary),
            *front_findings(runs),
            *best_epoch_findings(sweep, advisor),
            *_kept_epochs(sweep),
            *time_findings(sweep),
            *search_findings(sweep, runs),
            *warnings,
            *(finding for subset in judged for finding in subset_verdicts(subset, unfair)),
            *race_findings(runs, comparisons),
            *importance_findings(subsets),
            *good_region(sweep, runs, importance.credited),
            *causes,
            *advisor.next_steps(comparisons, importance.credited),
            advisor.limits(),
        ]
    if not sweep.config["complete"]:
        findings.insert(
            0,
            Finding(
                "Warning",
                "This sweep was stopped early, so some trials are missing. To finish it:",
                sweep.config["command"],
            ),
        )
    varied = ", ".join(key_columns(runs, runs.configurations.head(1)))
    title = sweep.config["options"]["question"] or (f"A sweep over {varied}" if varied else "One configuration")
    report = Report(title, sweep.config["command"], runs, surveyed, summary, comparisons, importance, findings, sweep)
    return replace(
        report, diagnoses=advisor.diagnoses(), explored_diagnoses=search_advisor.diagnoses() if search_advisor else {}
    )


def _kept_epochs(sweep: SweepRecord) -> list[Finding]:
    rule = sweep.config["options"]["pick"] == "last" and kept_epoch_rule(sweep)  # pick=best has a note of its own
    return [Finding("Epochs", f"Each run is scored at its epoch with {rule}.")] if rule else []


def _why_no_winner(runs: Runs) -> str:
    """The sentence that says why there is no winner. Empty if there is one."""
    if runs.all_diverged.all():
        return f"Every trial diverged{'' if runs.failed is None else ' or crashed'}, so there is no winner."
    if runs.all_diverged.any() and "chance" in runs.table:
        guessing = runs.means[runs.all_diverged].max()
        if runs.means[~runs.all_diverged].max() <= guessing + runs.metric.margin:
            level = runs.metric.format(runs.sign * guessing)
            return f"There is no winner. Every configuration diverged or did no better than guessing ({level})."
    return ""
