"""Reading another tool's table as `Runs`, with findings that say how it was read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.problems import Design
from experiments.analysis.runs import Runs
from experiments.core import shell
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding, Priority
from experiments.importers.table_of_runs import ImportedTable, import_table


def read_runs(path: Path, *more: Any, **options: Any) -> tuple[Runs, list[Finding]]:
    """The finished runs of a table, and what the user should check. The arguments are those of `import_table`."""
    runs, _, notes = read_designed_runs(Design(), path, *more, **options)
    return runs, notes


def read_designed_runs(
    design: Design, path: Path, factors: list[str] | None = None, metric: str | None = None, *more: Any, **options: Any
) -> tuple[Runs, Design, list[Finding]]:
    """Like `read_runs`, with the columns that `design` names. It is returned with them as the table spells them."""
    options["roles"] = {role: name for role in ("across", "compare", "test_metric") if (name := getattr(design, role))}
    imported = import_table(path, factors, metric, *more, **options)
    columns: dict[str, Any] = imported.roles
    table = imported.table.assign(**{factor: as_factor(imported.table[factor]) for factor in imported.factors})
    runs = Runs(table, imported.factors, imported.metric, imported.replicate, imported.folds)
    warnings = list(imported.warnings)
    if runs.paired and runs.counts.sum() < len(table) and not imported.has_split_columns:
        warnings.append(
            f"Runs with the same factors and {runs.replicate} are averaged. Is a factor missing from --factors?"
        )
    how_read = [] if (factors and metric) or not imported.tool else [_how_read(imported, runs)]
    return runs, replace(design, **columns), [*how_read, *(Finding("Warning", warning) for warning in warnings)]


def _how_read(imported: ImportedTable, runs: Runs) -> Finding:
    direction = "lower" if runs.metric.minimize else "higher"
    better = f"{direction} is better{imported.direction_reason}"
    text = f"This is an export from {imported.tool}, with {counted(len(runs.configurations), 'configuration')}."
    text += f" The score is {runs.metric.name}, and {better}. The factors are {listed(runs.factors, 20)}."
    short = f"The score is {runs.metric.name}, and {direction} is taken as better."
    short += " To change that, give --metric, --minimize or --maximize."
    if runs.paired:
        text += f" Runs are paired by {runs.replicate}."
    if imported.not_factors:
        reasons = (f"{name} ({reason})" for name, reason in imported.not_factors.items())
        text += f" Not taken as factors: {listed(reasons, 8)}. To choose the factors, give --factors."
    if imported.other_metrics:
        text += f" Other candidates for --metric: {listed(map(shell.quote, imported.other_metrics), 8)}."
    return Finding("Read", text, priority=Priority.NEXT, short=short)
