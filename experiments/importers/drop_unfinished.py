"""Removing the rows that are not finished runs: pruned, failed and running trials."""

import re

import numpy as np
import pandas as pd

from experiments.core.formatting import counted
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.export_formats import Export

PRUNED = "pruned"
UNFINISHED_STATES = {  # each reason to leave a run out, and the words that tools use for it
    PRUNED: r"pruned|(early[_ ])?stopped",
    "failed": r"fail(ed|ure)?|crash(ed)?|error(ed)?|killed|aborted|cancell?ed|preempt(ed|ing)|timeout|oom|abandoned",
    "not yet finished": r"running|waiting|scheduled|pending|queued|paused|unfinished",
}


def keep_finished(
    sheet: Sheet, export: Export, factors: list[str], metric: str | None, pruned: str | None
) -> list[str]:
    """Remove from `sheet` every row that is not a finished run, and give sentences that say so.

    `pruned` is "keep" or "drop", for the runs that ended early. By default they are dropped if a pruner stopped them.
    """
    notes = []
    reasons = _reasons_to_drop(sheet, export)
    stated = _stated_reasons(sheet.cells, factors)
    if export.tool == "Ray Tune" and sheet.find("training_iteration"):
        reached, planned = _lengths(sheet, [*export.settings, *factors])
        short = (reached < planned) & stated.isna()
        if pruned or _looks_scheduled(sheet, metric, reached, planned):
            stated[short] = PRUNED
        elif short.any():
            notes.append(
                f"Trials ran for {reached.min():g} to {reached.max():g} iterations, and all count as "
                "finished. If a scheduler stopped the shorter ones, add --pruned drop."
            )
    ended_early = (stated == PRUNED) & reasons.isna()
    if pruned == "keep" and ended_early.any():
        notes.append(f"Kept {counted(int(ended_early.sum()), 'run')} that ended early.")
        stated[ended_early] = None
    reasons = stated.where(stated.notna(), reasons)
    counts = reasons.value_counts()
    if len(counts):
        kinds = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        notes.append(f"Left out {counts.sum():,} of {len(reasons):,} runs: {kinds}.")
        if PRUNED in counts:
            notes[-1] += " Pruning leaves a slow starter with only its luckiest runs."
        if ended_early.any() and not pruned:
            notes[-1] += " To count the runs that ended early, add --pruned keep."
        if "failed" in counts:
            notes[-1] += " Without their failed runs, some settings may look too good."
    if export.tool == "W&B" and not any(map(column_names.STATE.fullmatch, sheet.cells)):
        notes.append("This export has no State column, so a run that crashed midway counts as finished.")
    sheet.cells = sheet.cells[reasons.isna()]
    return notes


def _reasons_to_drop(sheet: Sheet, export: Export) -> pd.Series:
    """(rows,) why the tool's layout shows that a row is not a run's result. The value is missing for any other row."""
    cells = sheet.cells
    reasons = pd.Series(None, cells.index, object)
    if export.tool == "scikit-learn" and (rounds := sheet.find("iter")):  # successive halving
        reached = to_numbers(sheet, rounds)
        reasons[reached < np.nanmax(reached)] = PRUNED
    if export.tool == "MLflow":
        unset = np.all([as_categories(cells[name]) == "" for name in _varied(cells, export.settings)] or [False], 0)
        reasons[np.broadcast_to(unset, len(cells))] = "with no settings (such as a parent run)"
    if {"stage", "chance"} <= set(cells):  # the trials.csv of one of our own searches
        reasons[cells["stage"].isin(["stopped", "rung"])] = PRUNED
    return reasons


def _stated_reasons(cells: pd.DataFrame, factors: list[str]) -> pd.Series:
    """(rows,) why a column of states says that a run is not finished. The value is missing for a finished run."""
    reasons = pd.Series(None, cells.index, object)
    for name in cells:
        if column_names.STATE.fullmatch(name) and name not in factors and is_text(cells[name]):
            states = cells[name].astype(str).str.casefold().str.replace(r".*\.", "", regex=True)  # TrialState.PRUNED
            for reason, words in UNFINISHED_STATES.items():
                reasons[states.str.fullmatch(words)] = reason
    return reasons


def _varied(cells: pd.DataFrame, columns: list[str]) -> list[str]:
    return [name for name in columns if len(set(as_categories(cells[name])) - {""}) > 1]


def _lengths(sheet: Sheet, settings: list[str]) -> tuple[pd.Series, pd.Series]:
    """(rows,) each Ray Tune trial's iterations, and the most of any trial with the same planned length."""
    reached = pd.Series(to_numbers(sheet, sheet.column("training_iteration", "Ray")), sheet.cells.index)
    lengths = [name for name in settings if re.search("epoch|iter|steps|rounds|estimators", name, re.IGNORECASE)]
    plans = [as_categories(sheet.cells[name]) for name in lengths]
    return reached, reached.groupby(plans or np.zeros(len(reached)), observed=True).transform("max")


def _looks_scheduled(sheet: Sheet, metric: str | None, reached: pd.Series, planned: pd.Series) -> bool:
    """Whether the short trials are the worse ones and end at rungs, such as 1, 3 and 9, as a scheduler leaves them.

    Ray's `done` is no guide: it is true for a trial that a scheduler stopped, and often false for one that finished.
    """
    short = (reached < planned).to_numpy()
    rungs = np.unique(reached[short])
    if not short.any() or 2 * rungs[0] > planned.max() or (rungs[1:] % rungs[:-1].clip(1)).any():
        return False
    if metric is None or (lower := column_names.lower_is_better(metric)) is None:
        return True
    scores = pd.Series(to_numbers(sheet, metric, finite=False)) * (-1 if lower else 1)
    return not scores[short].median() > scores[~short].median()
