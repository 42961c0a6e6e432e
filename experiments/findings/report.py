"""All that is computed about a table of runs, ready to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from experiments.analysis.comparisons import compare
from experiments.analysis.conditional_factors import Part
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.analysis.variance_shares import VarianceShares, variance_shares
from experiments.core.metric import Metric
from experiments.findings.advisor import Advisor
from experiments.findings.finding import Finding
from experiments.findings.importance import what_mattered
from experiments.findings.verdicts import race_findings, verdict_findings
from experiments.findings.winner import winner_finding

CAUSES = 4  # the most that are explained
RIVALS = 30  # the nearest, which are checked for having lost unfairly


@dataclass(frozen=True)
class Report:
    title: str
    command: str
    runs: Runs  # what is ranked
    surveyed: Runs  # what the effects are read from: the same, unless a search came first
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    importance: VarianceShares
    findings: list[Finding]
    sweep: SweepRecord | None = None
    conditional: Sequence[Part] = ()  # factors that apply to only some runs, which `surveyed` lacks
    diagnoses: dict[int, tuple[str, int]] = field(default_factory=dict)  # as `Advisor.diagnoses` gives them
    explored_diagnoses: dict[int, tuple[str, int]] = field(default_factory=dict)  # the same, of a search's `surveyed`

    @property
    def metrics(self) -> list[Metric]:
        """The scores that the summary gives."""
        return self.sweep.metrics if self.sweep else [self.runs.metric]

    @property
    def all_diverged(self) -> bool:
        """If so, its scores are stand-ins, and there is nothing to compare."""
        return self.sweep is not None and bool((self.runs.table["status"] == "diverged").all())

    @property
    def searched(self) -> bool:
        """Whether `runs` are the finalists of a search that explored `surveyed`."""
        return self.sweep is not None and self.surveyed is not self.runs


def sweep_report(sweep: SweepRecord, runs: Runs, advisor_type: type[Advisor]) -> Report:
    """`runs` are those of `sweep`, and `advisor_type` is its objective's."""
    surveyed, advisor = sweep.explored or runs, advisor_type(sweep, runs)
    summary, comparisons, split = summarise(runs, sweep.metrics), compare(runs), variance_shares(surveyed)
    warnings = list(advisor.warnings(summary))
    explorer = advisor_type(sweep, surveyed) if sweep.explored else None
    causes = list(explorer.causes(2) if explorer else advisor.causes(CAUSES))
    champions = set(comparisons["a_at"]) | set(comparisons["b_at"])
    unfair = advisor.unfair([at for at in runs.ranking if runs.names[at] in champions][:RIVALS], CAUSES)
    if reason := _why_no_winner(runs):
        found = [Finding("Result", reason), *(warning for warning in warnings if warning.topic == "Failed"), *causes]
    else:
        found = [
            *advisor.answers(),
            winner_finding(runs, summary),
            *warnings,
            *(() if sweep.explored else verdict_findings(runs, comparisons, unfair)),
            *race_findings(runs, comparisons),
            *what_mattered(surveyed, split),
            *causes,
            *advisor.next_steps(comparisons),
            advisor.limits(),
        ]
    if not sweep.config["complete"]:
        found.insert(0, Finding("Warning", "This sweep was stopped early. To finish it:", sweep.config["command"]))
    varied = ", ".join(runs.factors)
    title = sweep.config["options"]["question"] or (f"A sweep over {varied}" if varied else "One configuration")
    report = Report(title, sweep.config["command"], runs, surveyed, summary, comparisons, split, found, sweep)
    return replace(report, diagnoses=advisor.diagnoses(), explored_diagnoses=explorer.diagnoses() if explorer else {})


def _why_no_winner(runs: Runs) -> str:
    """Empty if there is one."""
    if runs.all_diverged.all():
        return "Every trial diverged, so there is no winner."
    if runs.all_diverged.any() and "chance" in runs.table:
        guessing = runs.means[runs.all_diverged].max()
        if runs.means[runs.ranking[0]] <= guessing + runs.metric.margin:
            level = runs.metric.format(runs.sign * guessing)
            return f"There is no winner: whatever did not diverge did no better than guessing, which scores {level}."
    return ""
