"""The report on a table of runs that is not a sweep of ours: it has verdicts, but no diagnoses or advice."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from experiments.analysis.conditional_factors import Part, outclassed, parts_of, whole_importance
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.core.formatting import listed
from experiments.findings.finding import Finding
from experiments.findings.importance import what_mattered
from experiments.findings.report import Report
from experiments.findings.verdicts import verdict_findings
from experiments.findings.winner import winner_finding


def table_report(runs: Runs, command: str, notes: list[Finding]) -> Report:
    """The report on runs of which only the scores are known. `notes` are findings on how they were read."""
    whole, *conditional = parts = parts_of(runs)
    summary = summarise(runs, [runs.metric])
    summary["could_be_best"] &= ~outclassed(runs, whole)[summary.index]
    comparisons = pd.concat([part.comparisons for part in parts], ignore_index=True)
    findings = [
        *(note for note in notes if note.topic == "Read"),
        winner_finding(runs, summary),
        *(note for note in notes if note.topic != "Read"),
        *(finding for part in parts for finding in _part_findings(part)),
        _limits(runs, parts),
    ]
    title = f"{runs.metric.name} by {', '.join(runs.factors)}"
    importance = whole_importance(parts)
    return Report(title, command, runs, whole.runs, summary, comparisons, importance, findings, conditional=conditional)


def _part_findings(part: Part) -> Iterator[Finding]:
    """The verdicts on the part's own factors. The part with all the runs also says what mattered."""
    for finding in verdict_findings(part.judged, part.comparisons, {}):
        yield replace(finding, text=f"Where {part.scope}: {finding.text}") if part.scope else finding
    if part.scope:
        return
    hidden = f" The noise includes the effect of {listed(part.nested)}." if part.nested else ""
    for finding in what_mattered(part.runs, part.importance):
        yield replace(finding, text=finding.text + hidden) if finding.topic == "What mattered" else finding


def _limits(runs: Runs, parts: list[Part]) -> Finding:
    design = f"paired by {runs.replicate}" if runs.paired else "unpaired"
    text = f"Comparisons are {design}. Intervals cover chance between runs, not the luck of a finite test set."
    if any(part.runs.sampled for part in parts):
        text += " If an adaptive sampler chose these runs, a range also gets credit for what was tried with it."
    whole = parts[0]
    if whole.nested:
        text += f" A factor that only some runs use ({', '.join(whole.nested)}) is judged on those runs."
        if whole.judged is whole.runs:
            text += " Other verdicts average over the values that were tried."
    return Finding("Limits", text)
