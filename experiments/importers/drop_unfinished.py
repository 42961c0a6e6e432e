"""Removing the rows that are not finished runs: pruned, failed and running trials, and a log's earlier steps."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.number_parsing import is_missing, is_number
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.export_formats import Export

STATE = re.compile(r"(.*[\W_])?(state|status)", re.IGNORECASE)  # a column such as State or run_status
RUN_ID = re.compile(r"(trial|run)([_ ]?(id|name|number))?|id|name", re.IGNORECASE)  # such as trial or Run ID
PRUNED = "pruned"
UNFINISHED_STATES = {  # each reason to leave a run out, and the words that tools use for it
    PRUNED: r"pruned|(early[_ ])?stopped",
    "failed": r"fail(ed|ure)?|crash(ed)?|error(ed)?|killed|aborted|cancell?ed|preempt(ed|ing)|timeout|oom|abandoned",
    "not yet finished": r"running|waiting|scheduled|pending|queued|paused|unfinished",
}


def keep_finished(sheet: Sheet, export: Export, factors: list[str]) -> list[str]:
    """Remove from `sheet` every row that is not a finished run, and give sentences that say so."""
    notes = _keep_last_steps(sheet, export, factors)
    reasons = _reasons_to_drop(sheet, export, factors)
    counts = reasons.value_counts()
    if len(counts):
        kinds = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        notes.append(f"Left out {counts.sum():,} of {len(reasons):,} runs: {kinds}.")
        if PRUNED in counts:
            notes[-1] += " Pruning biases what remains: a setting that starts slowly keeps only its luckiest runs."
        if "failed" in counts:
            notes[-1] += " Leaving out failures flatters settings that crash."
    if export.tool == "W&B" and not any(map(STATE.fullmatch, sheet.cells)):
        notes.append("This export has no State column, so a run that crashed midway counts as finished.")
    sheet.cells = sheet.cells[reasons.isna()]
    return notes


def _reasons_to_drop(sheet: Sheet, export: Export, factors: list[str]) -> pd.Series:
    """(rows,) why each row is not a finished run. The value is missing for a finished run."""
    cells = sheet.cells
    reasons = pd.Series(None, cells.index, object)
    if export.tool == "Ray Tune" and sheet.find("training_iteration"):
        reasons[_stopped_early(sheet, [*export.settings, *factors])] = PRUNED
    if export.tool == "scikit-learn" and (rounds := sheet.find("iter")):  # successive halving
        reached = to_numbers(sheet, rounds)
        reasons[reached < np.nanmax(reached)] = PRUNED
    if export.tool == "MLflow":
        unset = np.all([as_categories(cells[name]) == "" for name in _varied(cells, export.settings)] or [False], 0)
        reasons[np.broadcast_to(unset, len(cells))] = "with no settings, as a parent run has"
    if {"stage", "chance"} <= set(cells):  # the trials.csv of one of our own searches
        reasons[cells["stage"].isin(["stopped", "rung"])] = PRUNED
    for name in cells:
        if STATE.fullmatch(name) and name not in factors and is_text(cells[name]):
            states = cells[name].astype(str).str.casefold().str.replace(r".*\.", "", regex=True)  # TrialState.PRUNED
            for reason, words in UNFINISHED_STATES.items():
                reasons[states.str.fullmatch(words)] = reason
    return reasons


def _varied(cells: pd.DataFrame, columns: list[str]) -> list[str]:
    return [name for name in columns if len(set(as_categories(cells[name])) - {""}) > 1]


def _stopped_early(sheet: Sheet, settings: list[str]) -> pd.Series:
    """(rows,) true for a Ray Tune trial that ran fewer iterations than others with the same planned length.

    Ray's `done` is no guide: it is true for a trial that a scheduler stopped, and often false for one that finished.
    """
    reached = pd.Series(to_numbers(sheet, sheet.column("training_iteration", "Ray")), sheet.cells.index)
    lengths = [name for name in settings if re.search("epoch|iter|steps|rounds|estimators", name, re.IGNORECASE)]
    planned = [as_categories(sheet.cells[name]) for name in lengths]
    return reached < (reached.groupby(planned).transform("max") if planned else reached.max())


def _keep_last_steps(sheet: Sheet, export: Export, factors: list[str]) -> list[str]:
    """In a log with a row for each epoch, only a run's last row is its result."""
    cells = sheet.cells
    settings = [name for name in (export.settings if export.tool else factors) if not column_names.STEP.fullmatch(name)]
    id_columns = [
        name
        for name in cells
        if any(pattern.fullmatch(name) for pattern in (RUN_ID, column_names.SEED, column_names.FOLD))
    ]
    # A column that differs in every row numbers the rows, not the runs.
    id_columns = [name for name in id_columns if cells[name].nunique() < len(cells)]
    run_identity = [as_categories(cells[name]) for name in dict.fromkeys([*settings, *factors, *id_columns])]
    if not run_identity or export.tool == "scikit-learn":
        return []
    for name in cells:
        if not column_names.STEP.fullmatch(name) or name in factors or not _holds_numbers(cells[name]):
            continue
        steps = pd.Series(to_numbers(sheet, name), cells.index)
        runs = steps.groupby(run_identity)
        earlier = steps < runs.transform("max")
        ends = runs.max()
        # In a log, most runs start at the same step. In a column of each run's best epoch, they do not.
        start_together = (runs.min() == steps.min()).mean() >= 0.8
        if earlier.any() and start_together and earlier.sum() >= len(ends) / 2:
            sheet.cells = cells[~earlier]
            note = f"Left out {earlier.sum():,} rows from before each run's last {name}."
            if ends.nunique() > 1 and export.tool != "Ray Tune":
                note += f" Runs end at {name} {ends.min():g} to {ends.max():g}: remove any that were cut short."
            return [note]
    return []


def _holds_numbers(cells: pd.Series) -> bool:
    return not is_text(cells) or all(is_number(cell) or is_missing(cell) for cell in cells.unique())
