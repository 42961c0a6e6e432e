"""The findings that say how several sweeps were merged into one report, and warn of any gaps."""

import math
from collections.abc import Iterator

from experiments.analysis.merge_checks import Sweeps
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted, listed
from experiments.core.space import INACTIVE
from experiments.findings.finding import Finding, Priority


def merge_findings(sweeps: Sweeps, merged: SweepRecord, n_shared: int) -> Iterator[Finding]:
    """First a finding on what was read, then warnings of unfinished sweeps and of an incomplete grid.

    Args:
        sweeps: the sweeps that were merged, by name.
        merged: the result of `merge_sweeps`.
        n_shared: how many duplicate trials it dropped.
    """
    shared = f"That leaves out {counted(n_shared, 'duplicate')}" if n_shared else "None is a duplicate"
    n_failed = (merged.recorded["status"] == "failed").sum()
    failed = f", of which {n_failed:,} failed" if n_failed else ""
    text = f"There are {counted(len(merged.recorded), 'trial')} from {listed(sweeps)}{failed}. {shared}."
    yield Finding("Read", text, priority=Priority.CONTEXT)
    for name, sweep in sweeps.items():
        if not sweep.config["complete"]:
            yield Finding("Warning", f"{name} was stopped early. To finish it:", sweep.config["command"])
    runs = merged.runs
    if runs and not runs.finalists and not (runs.configurations == INACTIVE).any(axis=None):
        possible = math.prod(runs.table[factor].nunique() for factor in runs.factors)
        if len(runs.configurations) < possible:
            yield Finding(
                "Warning",
                f"Together the sweeps cover only {len(runs.configurations):,} of the {possible:,} combinations of "
                f"{listed(runs.varied)}. So one key may get credit for another's effect.",
            )
