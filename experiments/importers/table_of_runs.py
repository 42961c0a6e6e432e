"""Any table of runs, such as an export from another tool, as a clean table of its finished runs."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.core.limits import MAX_TRIALS
from experiments.core.metric import Metric
from experiments.core.space import INACTIVE
from experiments.data.tables import number_parsing
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.importers import column_names, column_roles
from experiments.importers.export_formats import Export, recognise
from experiments.importers.finished_runs import keep_finished
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.keys import as_text

RESERVED = ("n", "n_diverged", "could_be_best", "noise")
NOT_SET = number_parsing.MISSING - {"none", "null", "unknown", "missing"}  # which are values
FOLD = "(fold)"


@dataclass(frozen=True)
class ImportedTable:
    """The finished runs of a table, and how its columns were understood.

    Attributes:
        table: a row for each run, with the factors as text, the replicate and the metric.
        factors: the columns that were varied.
        metric: the column to compare.
        replicate: the column that pairs runs, if there is one.
        folds: K, if the replicates are the folds of a K-fold split.
        has_split_columns: whether each fold's score had a column of its own, as in scikit-learn's cv_results_.
        tool: the one that wrote the table, if it was recognised.
        direction_reason: a clause on how the metric's direction was found. Empty if it was given or guessed.
        other_metrics: other columns that could have been the metric.
        warnings: sentences on what was left out or guessed.
    """

    table: pd.DataFrame
    factors: list[str]
    metric: Metric
    replicate: str | None
    folds: int | None
    has_split_columns: bool
    tool: str | None
    direction_reason: str
    other_metrics: list[str]
    warnings: list[str]


def import_table(
    path: Path,
    factors: list[str] | None = None,
    metric: str | None = None,
    replicate: str | None = None,
    minimize: bool | None = None,
    margin: float = 0.005,
    encoding: str | None = None,
    decimal: str | None = None,
) -> ImportedTable:
    """Read a table, keep its finished runs, and work out whatever is not given.

    Args:
        path: a table with a row for each run.
        factors: the columns that were varied. By default, every setting that varies in a known tool's export.
        metric: the column to compare. By default, the likeliest score of such an export.
        replicate: the column that pairs runs. By default, any seeds, and the folds of an export.
        minimize: by default it is worked out, unless both `factors` and `metric` are given: then it is false.
        margin: a difference below this, in the metric's units, counts as none.
        encoding, decimal: as for `read_sheet`.
    """
    factors, told = factors or [], bool(factors and metric)
    sheet = read_sheet(path, [*factors, *filter(None, [metric, replicate]), "seed"], (), encoding, decimal)
    export, every_row = recognise(sheet), sheet.cells
    factors = list(dict.fromkeys(sheet.column(factor, "--factors") for factor in factors))
    metric = sheet.column(metric, "--metric") if metric else None
    if not told and not export.tool:
        raise column_roles.ask(sheet, export, factors, metric)
    notes = [f"{note[0].upper()}{note[1:]}.".replace("encoding=.", "--encoding.") for note in sheet.notes]
    notes += keep_finished(sheet, export, factors)
    if sheet.cells.empty:
        raise InputError(f"{path} has no finished run. {notes[-1].partition('. ')[0].rstrip('.')}.")
    rivals = [] if metric else export.scores[1:]
    metric = metric or column_roles.metric_of(sheet, export)
    pairing = (
        [sheet.column(replicate, "--replicate")] if replicate else column_roles.replicates_of(sheet, bool(export.tool))
    )
    pairing = [name for name in pairing if name not in (*factors, metric) and sheet.cells[name].nunique() > 1]
    factors = factors or column_roles.factors_of(sheet, export, [metric, *pairing])
    if clashes := [factor for factor in factors if factor in (metric, *RESERVED)]:
        raise InputError(f"{clashes[0]} cannot be a factor: the report uses that name. Rename the column, or drop it.")
    direction = column_roles.direction_of(sheet, every_row, export, metric)
    if minimize is not None or told:
        if direction.minimize and direction.reason and minimize is None:
            notes.append(f"A higher {metric} was taken as better. If it is not, add --minimize.")
        direction = column_roles.Direction(bool(minimize), "")
    elif not direction.reason:
        word, flag = ("lower", "--maximize") if direction.minimize else ("higher", "--minimize")
        notes.append(f"The file does not say which way is better. A {word} {metric} is a guess: if not, add {flag}.")
    splits = [] if replicate else _split_columns(sheet, export, metric)
    if len(splits) > 1:
        _one_row_a_fold(sheet, metric, splits)
        pairing = [FOLD]
    ranked = Metric(metric, metric, direction.minimize, margin=margin)
    table, replicate = _clean_table(sheet, export, factors, ranked, pairing, notes)
    is_share = "acc" in metric.lower() and not ranked.minimize and bool(table[metric].between(0, 1).all())
    folds, has_split_columns = _folds(sheet, pairing), pairing == [FOLD]
    if has_split_columns and folds and folds < table[replicate].nunique():
        notes.append(f"The file does not say how its splits were made. They were taken as repeats of {folds} folds.")
    ranked = replace(ranked, percent=is_share)
    return ImportedTable(
        table, factors, ranked, replicate, folds, has_split_columns, export.tool, direction.reason, rivals, notes
    )


def _split_columns(sheet: Sheet, export: Export, metric: str) -> list[str]:
    """The folds' own scores, of which scikit-learn's `metric` is the mean."""
    own = re.compile(rf"split\d+_{re.escape(metric.lower().removeprefix('mean_'))}", re.IGNORECASE)
    return [name for name in sheet.cells if own.fullmatch(name)] if export.tool == "scikit-learn" else []


def _one_row_a_fold(sheet: Sheet, metric: str, splits: list[str]) -> None:
    scores = np.column_stack([to_numbers(sheet, name, finite=False) for name in splits])
    scores[np.isnan(scores).any(axis=1)] = np.nan  # a setting that failed on a fold has no fair mean
    repeated = sheet.cells.drop(columns=splits).iloc[np.arange(len(scores)).repeat(len(splits))]
    sheet.cells = repeated.assign(**{metric: scores.ravel(), FOLD: np.resize(range(len(splits)), scores.size)})


def _clean_table(
    sheet: Sheet, export: Export, factors: list[str], metric: Metric, pairing: list[str], notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The runs that have a score, and the name of the column that joins those in `pairing`."""
    if len(sheet.cells) > MAX_TRIALS:
        raise InputError(
            f"{sheet.name} has {len(sheet.cells):,} runs, and the limit is {MAX_TRIALS:,}. Report on a part."
        )
    scores = _scores(sheet, metric, notes)
    sheet.cells, scores = sheet.cells[~np.isnan(scores)], scores[~np.isnan(scores)]
    table = pd.DataFrame({factor: _spelt_alike(sheet, factor) for factor in factors})
    for factor in factors:
        if (table[factor] == "").any():
            is_inactive = column_roles.is_conditional(sheet, export, factors, (table[factor] == "").to_numpy())
            table[factor] = table[factor].replace("", INACTIVE if is_inactive else "null")
    replicate = " and ".join(pairing).replace(FOLD, "fold") or None
    if pairing:
        marks = pd.DataFrame({name: _spelt_alike(sheet, name) for name in pairing}).replace(["", "null"], None)
        table[replicate] = marks.iloc[:, 0].str.cat(marks.iloc[:, 1:], sep=" ") if pairing[1:] else marks.iloc[:, 0]
    table[metric.name] = scores
    return table, replicate


def _folds(sheet: Sheet, pairing: list[str]) -> int | None:
    """K, if the replicates are K folds. Over ten splits are most often five folds, repeated."""
    counts = [sheet.cells[name].nunique() for name in pairing if name == FOLD or column_names.FOLD.fullmatch(name)]
    if not counts:
        return None
    return 5 if pairing == [FOLD] and counts[0] > 10 and counts[0] % 5 == 0 else int(counts[0])


def _scores(sheet: Sheet, metric: Metric, notes: list[str]) -> Array:
    """(rows,), with diverged runs at the worst score, and NaN for runs that have none."""
    values = to_numbers(sheet, metric.name, finite=False)
    if not np.isfinite(values).any():
        raise InputError(f"{sheet.name} has no numbers in its column {metric.name}. Give --metric a column of scores.")
    diverged = np.isinf(values) | (as_categories(sheet.cells[metric.name]).str.lower() == "nan").to_numpy()
    if status := sheet.find("status"):
        diverged |= (sheet.cells[status] == "diverged").to_numpy() & np.isnan(values)
    if diverged.any():
        guessing = "chance" in sheet.cells and metric.name.endswith("_acc")  # one of our own trials.csv
        chance = to_numbers(sheet, "chance") if guessing else None
        values = replace(metric, percent=guessing).impute(np.where(diverged, np.nan, values), diverged, chance)
        level = "chance level" if guessing else "the worst score in the table"
        notes.append(f"Diverged runs ({diverged.sum():,}) count at {level}.")
    if empty := sheet.cells.index[np.isnan(values)].nunique():
        notes.append(f"Runs with no {metric.name} ({empty:,}) are left out, which flatters settings that crash.")
    return values


def _spelt_alike(sheet: Sheet, name: str) -> pd.Series:
    """0.1, 0.10 and 1e-1 are one value, and so are ReLU and relu. A cell such as n/a is empty."""
    cells = as_categories(sheet.cells[name]).astype(str).reset_index(drop=True)
    cells = cells.mask(cells.str.casefold().isin(NOT_SET), "")
    spellings = [cell for cell in cells.value_counts().index if cell]
    if all(number_parsing.is_number(cell) for cell in spellings):
        values = to_numbers(sheet, name, finite=False)
        return pd.Series(["" if np.isnan(value) else as_text(float(value)) for value in values])
    keys = {cell: re.sub(r"^(-?\d+)\.0$", r"\1", plain_name(cell)) for cell in spellings}
    commonest = {keys[cell]: re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in reversed(spellings)}
    return cells.map({cell: commonest[key] for cell, key in keys.items()} | {"": ""})
