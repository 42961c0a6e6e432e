"""All that is computed about a table of runs, ready to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from experiments.analysis import findings
from experiments.analysis.advice import Advisor
from experiments.analysis.comparisons import compare
from experiments.analysis.conditional import Part, parts_of, whole_importance
from experiments.analysis.importance import Importance, importance
from experiments.analysis.runs import Runs
from experiments.analysis.saved import SavedSweep
from experiments.analysis.summary import summarise
from experiments.analysis.wording import Finding


@dataclass(frozen=True)
class Report:
    title: str
    command: str
    runs: Runs  # what is ranked
    surveyed: Runs  # what the effects are read from: the same, unless a search came first
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    importance: Importance
    findings: list[Finding]
    sweep: SavedSweep | None = None
    conditional: Sequence[Part] = ()  # factors that apply to only some runs, which `surveyed` lacks

    @property
    def columns(self) -> list[str]:
        """The scores that the summary gives."""
        return self.sweep.columns if self.sweep else [self.runs.metric.name]

    @property
    def searched(self) -> bool:
        """Whether `runs` are the finalists of a search that explored `surveyed`."""
        return self.sweep is not None and self.surveyed is not self.runs

    @cached_property
    def diagnoses(self) -> dict[int, tuple[str, int]]:
        """Each configuration's commonest diagnosis, and how many of its trials have it."""
        counts = self.runs.table.assign(configuration=self.runs.ids).value_counts(["configuration", "diagnosis"])
        return {at: (cause, n) for (at, cause), n in reversed(list(counts.items()))}


def of_sweep(sweep: SavedSweep, runs: Runs, advisor_type: type[Advisor]) -> Report:
    surveyed, advisor = sweep.explored or runs, advisor_type(sweep, runs)
    summary, split = summarise(runs, sweep.columns), importance(surveyed)
    found = [findings.winner(runs, summary), *advisor.warnings(summary)]
    comparisons = compare(runs)
    if sweep.explored is None:
        found += findings.verdicts(runs, comparisons, advisor.unfair())
    found += [
        *findings.what_mattered(surveyed, split),
        *(advisor_type(sweep, surveyed).causes(2) if sweep.explored else advisor.causes(4)),
        *advisor.next_steps(comparisons),
        advisor.limits(),
    ]
    if (runs.table["status"] == "diverged").all():
        opening = Finding("Result", "Every trial diverged, so there is no winner.")
        found = [opening, *(finding for finding in found if finding.topic in ("Failed", "Why"))]
    if not sweep.config["complete"]:
        found.insert(0, Finding("Warning", "This sweep was stopped early. To finish it:", sweep.config["command"]))
    varied = ", ".join(runs.factors)
    title = sweep.config["options"]["question"] or (f"A sweep over {varied}" if varied else "One configuration")
    return Report(title, sweep.config["command"], runs, surveyed, summary, comparisons, split, found, sweep)


def of_table(runs: Runs, command: str, notes: list[Finding]) -> Report:
    whole, *conditional = parts = parts_of(runs)
    summary, split = summarise(runs, [runs.metric.name]), whole_importance(parts)
    comparisons = pd.concat([part.comparisons for part in parts], ignore_index=True)
    design = f"paired by {runs.replicate}" if runs.paired else "unpaired"
    limits = f"Comparisons are {design}. Intervals cover chance between runs, not the luck of a finite test set."
    if any(part.runs.sampled for part in parts):
        limits += " If an adaptive sampler chose these runs, a range also gets credit for what was tried with it."
    found = [
        *(note for note in notes if note.topic == "Read"),
        findings.winner(runs, summary),
        *(note for note in notes if note.topic != "Read"),
        *(finding for part in parts for finding in part.findings()),
        Finding("Limits", limits + whole.limits),
    ]
    title = f"{runs.metric.name} by {', '.join(runs.factors)}"
    return Report(title, command, runs, whole.runs, summary, comparisons, split, found, conditional=conditional)
