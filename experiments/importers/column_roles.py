"""Inferring a table's factors, metric, direction and replicates, where the user has not named them."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.core import shell
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.number_parsing import is_missing
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.derived_columns import without_derived
from experiments.importers.export_formats import Export
from mlpcore.arrays import Array
from mlpcore.errors import InputError

MOST_PARENTS = 12  # the most settings among which pairs are tried as the condition of a factor
MIN_Z_SCORE = 2.0  # a trend in the runs must be this many standard errors to show the metric's direction
MOST_LISTED_COLUMNS = 15


class Direction(NamedTuple):
    """Whether a metric is minimised. `reason` is a clause such as ", by its name", and is empty for a guess."""

    minimize: bool
    reason: str


def unknown_columns_error(sheet: Sheet, export: Export, factors: list[str], metric: str | None) -> InputError:
    """The error for a table from no known tool. It asks for --factors and --metric, and suggests likely values."""
    metric = metric or next(iter(export.scores), None)
    if not factors:
        replicates = replicates_of(sheet, folds=True)
        settings = [name for name in export.settings if name not in (metric, *replicates)]
        factors = [name for name in settings if sheet.cells[name].nunique() > 1]
        with suppress(InputError):  # a doubtful column stays in the suggestion
            factors = without_derived(sheet.cells, factors[:MOST_LISTED_COLUMNS], replicates)[0]
    flags = ["--factors", ",".join(factors[:8]) or "a,b", "--metric", metric or "COLUMN"]
    if metric and column_names.lower_is_better(metric):
        flags.append("--minimize")
    return InputError(
        f"Say which columns of {sheet.name} were varied, and which to compare, such as: {shell.join(flags)}\n"
        f"Its columns are {_short_list(list(sheet.cells))}."
    )


def metric_of(sheet: Sheet, export: Export) -> str:
    """The likeliest score. Raises InputError if there are several objectives, or several scores with unclear names."""
    scores = export.scores
    if len(scores) == 1 or (scores and export.tool != "Optuna" and column_names.is_score(scores[0])):
        return scores[0]
    raise InputError(
        f"{sheet.name} is from {export.tool}. Say which column to compare, with --metric.\n"
        f"The candidates are {_short_list(scores or export.settings or list(sheet.cells))}."
    )


def factors_of(sheet: Sheet, export: Export, metric: str, replicates: list[str]) -> tuple[list[str], dict[str, str]]:
    """The settings that were varied, and for each other setting that varies, a clause on why it is no factor."""
    candidates = [name for name in export.settings if name not in (metric, *replicates)]
    varied = [name for name in candidates if len(set(as_categories(sheet.cells[name]))) > 1]
    if not varied:
        raise InputError(
            f"No setting varies among the finished runs of {sheet.name}. Name a column with --factors.\n"
            f"Its columns are {_short_list(list(sheet.cells))}."
        )
    if export.tool in ("Optuna", "scikit-learn"):  # these list only what the search chose
        return varied, {}
    return without_derived(sheet.cells, varied, replicates)


def replicates_of(sheet: Sheet, folds: bool) -> list[str]:
    """The columns of seeds, and if `folds` is true, of folds. If some both vary and repeat, only those are given."""
    found = [
        name
        for name in sheet.cells
        if column_names.SEED.fullmatch(name) or (folds and column_names.FOLD.fullmatch(name))
    ]
    return [name for name in found if 1 < sheet.cells[name].nunique() < len(sheet.cells)] or found


def tell_runs_apart(sheet: Sheet, factors: list[str], replicate: str | None) -> bool:
    """Whether these factors and the replicates identify each row, so that no other factor can be missing."""
    replicates = [sheet.column(replicate, "--replicate")] if replicate else replicates_of(sheet, folds=False)
    return bool(factors) and not sheet.cells.duplicated([*factors, *replicates]).any()


def is_conditional(sheet: Sheet, export: Export, factors: list[str], unset: Array) -> bool:
    """Whether a factor that is empty in the `unset` rows is inactive there, and not set to None.

    MLflow and scikit-learn tell the two apart. Elsewhere it is inactive if one or two other settings decide that.
    """
    if export.tool == "MLflow" or (export.tool == "scikit-learn" and sheet.find("params")):
        return True
    settings = [as_categories(sheet.cells[name]) for name in dict.fromkeys([*factors, *export.settings])]
    others = [cells.cat.codes.to_numpy() for cells in settings if not all(map(is_missing, cells[unset].unique()))]
    for parents in (*combinations(others, 1), *combinations(others[:MOST_PARENTS], 2)):
        # For each combination of the parents' values, 1 if the factor is always set or always unset, and otherwise 2.
        n_states = pd.Series(unset).groupby(list(parents), observed=True).nunique()
        values_repeat = len(n_states) <= max(2, 0.75 * len(unset))  # parents that differ in every row prove nothing
        if n_states.max() == 1 and values_repeat:
            return True
    return False


def direction_of(sheet: Sheet, every_row: pd.DataFrame, export: Export, metric: str) -> Direction:
    """Whether the metric is minimised, judged by the tool, by the metric's name, or else by the runs.

    Optuna's table does not hold its direction. But a pruner stops bad trials, and a sampler moves towards good ones.

    Args:
        sheet: the finished runs.
        every_row: the cells before the unfinished runs were removed.
        export: the tool, with its settings and scores.
        metric: the column to compare.
    """
    if export.tool == "scikit-learn" and metric in export.scores:
        return Direction(False, ", as for every scikit-learn scorer")
    if (lower := column_names.lower_is_better(metric)) is not None:
        return Direction(lower, ", by its name")
    scores = pd.Series(to_numbers(replace(sheet, cells=every_row), metric, finite=False), every_row.index).dropna()
    finished = scores.index.isin(sheet.cells.index)
    if export.tool == "Optuna" and (state := sheet.find("state")):
        pruned = every_row[state].astype(str).str.endswith("PRUNED")[scores.index].to_numpy()
        z_score = _trend(scores[finished | pruned], finished[finished | pruned])
        if abs(z_score) > MIN_Z_SCORE:
            return Direction(z_score < 0, ", judging by which trials were pruned")
    if export.tool == "Optuna" and (number := sheet.find("number")) and _is_sampled(sheet, export):
        order = pd.Series(to_numbers(sheet, number), sheet.cells.index)[scores.index[finished]]
        z_score = _trend(scores[finished], order)
        if abs(z_score) > 1.5 * MIN_Z_SCORE:
            return Direction(z_score < 0, ", judging by the way the search moved")
    like_accuracy = scores[finished].between(0, 1).all() and scores[finished].max() > 0.6
    return Direction(export.tool == "Optuna" and not like_accuracy, "")


def _is_sampled(sheet: Sheet, export: Export) -> bool:
    """Whether a setting is drawn afresh for most trials. In a grid, the order of trials says nothing."""
    return any(sheet.cells[name].nunique() > len(sheet.cells) / 2 for name in export.settings)


def _trend(scores: pd.Series, along: object) -> float:
    """Spearman's correlation, in standard errors."""
    ranks = pd.DataFrame({"score": scores.to_numpy(), "along": np.asarray(along, float)}).rank()
    return float(np.nan_to_num(ranks.corr().iloc[0, 1]) * np.sqrt(max(0, len(ranks) - 1)))


def _short_list(columns: list[str]) -> str:
    return ", ".join(columns[:MOST_LISTED_COLUMNS]) + (", ..." if len(columns) > MOST_LISTED_COLUMNS else "")
