"""The report on a plain table of runs, such as another tool's export. It has verdicts, but no diagnoses or advice."""

import pandas as pd

from experiments.analysis.conditional_factors import RunSubset, overall_importance, ruled_out, split_by_condition
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.core.formatting import listed
from experiments.findings.conditional_keys import importance_findings, subset_verdicts
from experiments.findings.finding import Finding
from experiments.findings.lost_trials import demoted
from experiments.findings.report import Report
from experiments.findings.winner import winner_finding


def table_report(runs: Runs, command: str, notes: list[Finding]) -> Report:
    """Compute the report on runs of which only the settings and the scores are known.

    Args:
        runs: what to rank.
        command: the command that makes this report again.
        notes: findings on how the table was read, such as those of `read_runs`.
    """
    subsets = split_by_condition(runs)
    summary = summarise(runs, [runs.metric])
    summary["could_be_best"] &= ~ruled_out(runs, subsets[0])[summary.index]
    comparisons = pd.concat([subset.comparisons for subset in subsets], ignore_index=True)
    findings = [
        *(note for note in notes if note.topic == "Read"),
        winner_finding(runs, summary),
        *(note for note in notes if note.topic != "Read"),
        *demoted(runs),
        *(finding for subset in subsets for finding in subset_verdicts(subset, {})),
        *importance_findings(subsets),
        _limits(runs, subsets),
    ]
    title = f"{runs.metric.name} by {', '.join(runs.factors)}"
    importance = overall_importance(subsets)
    return Report(title, command, runs, runs, summary, comparisons, importance, findings)


def _limits(runs: Runs, subsets: list[RunSubset]) -> Finding:
    design = f"Runs are compared in pairs with the same {runs.replicate}." if runs.paired else "Runs are not paired."
    text = f"{design} The intervals show noise between runs, and not from the choice of test data."
    if any(subset.runs.sampled for subset in subsets):
        text += " An adaptive search tries good values together, so one key may get credit for another's effect."
    overall = subsets[0]
    if overall.nested:
        text += f" Only some runs use {listed(overall.nested)}, so only those runs count for it."
        if overall.compared is overall.runs:
            text += " The other keys are compared on average."
    return Finding("Limits", text)
