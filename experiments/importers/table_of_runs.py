"""Any table of runs, such as an export from another tool, as `Runs`."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.analysis.runs import INACTIVE, Runs, levels
from experiments.core.limits import MAX_TRIALS
from experiments.core.metric import Metric
from experiments.data.tables import number_parsing
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.findings.wording import Finding, counted, listed
from experiments.importers import column_names, column_roles
from experiments.importers.export_formats import Export, recognise
from experiments.importers.finished_runs import keep_finished
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.keys import as_text

RESERVED = ("n", "n_diverged", "could_be_best", "noise")
NOT_SET = number_parsing.MISSING - {"none", "null", "unknown", "missing"}  # which are values
FOLD = "(fold)"


def read_runs(
    path: Path,
    factors: list[str] | None = None,
    metric: str | None = None,
    replicate: str | None = None,
    minimize: bool | None = None,
    margin: float = 0.005,
    encoding: str | None = None,
    decimal: str | None = None,
) -> tuple[Runs, list[Finding]]:
    """The finished runs of a table, and findings that say how it was read.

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
    runs = _as_runs(sheet, export, factors, Metric(metric, metric, direction.minimize, margin=margin), pairing, notes)
    read = [] if told else [_how_read(export, runs, direction, rivals)]
    return runs, [*read, *(Finding("Warning", note) for note in notes)]


def _split_columns(sheet: Sheet, export: Export, metric: str) -> list[str]:
    """The folds' own scores, of which scikit-learn's `metric` is the mean."""
    own = re.compile(rf"split\d+_{re.escape(metric.lower().removeprefix('mean_'))}", re.IGNORECASE)
    return [name for name in sheet.cells if own.fullmatch(name)] if export.tool == "scikit-learn" else []


def _one_row_a_fold(sheet: Sheet, metric: str, splits: list[str]) -> None:
    scores = np.column_stack([to_numbers(sheet, name, finite=False) for name in splits])
    scores[np.isnan(scores).any(axis=1)] = np.nan  # a setting that failed on a fold has no fair mean
    repeated = sheet.cells.drop(columns=splits).iloc[np.arange(len(scores)).repeat(len(splits))]
    sheet.cells = repeated.assign(**{metric: scores.ravel(), FOLD: np.resize(range(len(splits)), scores.size)})


def _as_runs(
    sheet: Sheet, export: Export, factors: list[str], metric: Metric, pairing: list[str], notes: list[str]
) -> Runs:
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
        table[factor] = levels(table[factor])
    replicate = " and ".join(pairing).replace(FOLD, "fold") or None
    if pairing:
        marks = pd.DataFrame({name: _spelt_alike(sheet, name) for name in pairing}).replace(["", "null"], None)
        table[replicate] = marks.iloc[:, 0].str.cat(marks.iloc[:, 1:], sep=" ") if pairing[1:] else marks.iloc[:, 0]
    table[metric.name] = scores
    share = "acc" in metric.name.lower() and not metric.minimize and table[metric.name].between(0, 1).all()
    runs = Runs(table, factors, replace(metric, percent=bool(share)), replicate, _folds(sheet, pairing))
    if runs.folds and runs.folds < table[replicate].nunique() and pairing == [FOLD]:
        notes.append(
            f"The file does not say how its splits were made. They were taken as repeats of {runs.folds} folds."
        )
    if runs.paired and runs.counts.sum() < len(table) and pairing != [FOLD]:
        notes.append(f"Runs with the same factors and {replicate} are averaged. Is a factor missing from --factors?")
    return runs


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
        known = values[np.isfinite(values)]
        guessing = "chance" in sheet.cells and metric.name.endswith("_acc")  # one of our own trials.csv
        worst = known.max() if metric.minimize else known.min()
        values = np.where(diverged, to_numbers(sheet, "chance") if guessing else worst, values)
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


def _how_read(export: Export, runs: Runs, direction: column_roles.Direction, rivals: list[str]) -> Finding:
    better = f"{'lower' if direction.minimize else 'higher'} is better{direction.reason}"
    replicates = f"paired by {runs.replicate}" if runs.paired else "none that pair the runs"
    text = (
        f"An export from {export.tool}, with {counted(len(runs.configurations), 'configuration')}. "
        f"Factors: {listed(runs.factors, 20)}. Metric: {runs.metric.name}; {better}. Replicates: {replicates}."
    )
    if rivals:
        text += f" Other candidates for --metric: {listed(map(shlex.quote, rivals), 8)}."
    return Finding("Read", text)
