"""Importing a table of runs, such as another tool's export, as a clean table of its finished runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.core.limits import MAX_TRIALS
from experiments.core.metric import Metric
from experiments.core.space import INACTIVE
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.importers import column_names, column_roles
from experiments.importers.drop_unfinished import keep_finished
from experiments.importers.export_formats import Export, recognise
from experiments.importers.lightning_logs import read_logs
from experiments.importers.log_rows import keep_last_scores
from experiments.importers.setting_values import canonical_values, factor_values
from mlpcore.arrays import Array
from mlpcore.errors import InputError

RESERVED = ("n", "n_diverged", "could_be_best", "noise")  # the report uses these names, so no factor may
FOLD = "(fold)"  # the column that numbers scikit-learn's splits, once each has a row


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
        not_factors: for each column that varies and was not taken as a factor, a clause that says why.
        warnings: sentences on what was left out or guessed.
        roles: the column that was found for each of the `roles` of `import_table`.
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
    not_factors: dict[str, str]
    warnings: list[str]
    roles: dict[str, str]


def import_table(
    path: Path,
    factors: list[str] | None = None,
    metric: str | None = None,
    replicate: str | None = None,
    minimize: bool | None = None,
    margin: float = 0.005,
    encoding: str | None = None,
    decimal: str | None = None,
    pruned: str | None = None,
    roles: Mapping[str, str] | None = None,
) -> ImportedTable:
    """Read a table, keep its finished runs, and work out whatever is not given.

    Args:
        path: a table with a row for each run, a log with many, or a folder of Lightning's logs.
        factors: the columns that were varied. By default, every setting that varies in a known tool's export.
        metric: the column to compare. By default, the likeliest score of such an export.
        replicate: the column that pairs runs. By default, any seeds, and the folds of an export.
        minimize: by default it is worked out, but from the metric's name alone if `factors` and `metric` are given.
        margin: a difference below this, in the metric's units, counts as none.
        encoding, decimal: as for `read_sheet`.
        pruned: as for `keep_finished`.
        roles: any columns for `across` and `compare`, which are always factors, and for `test_metric`.
    """
    factors, roles = factors or [], roles or {}
    named = [*factors, *filter(None, [metric, replicate]), *roles.values(), "seed"]
    sheet, export = read_logs(path) if path.is_dir() else _read_table(path, named, encoding, decimal)
    every_row = sheet.cells
    roles = {role: _role_column(sheet, export, role, name) for role, name in roles.items()}
    required = [name for role, name in roles.items() if role != "test_metric"]
    factors = [sheet.column(factor, "--factors") for factor in factors]
    if factors or (not export.tool and column_roles.tell_runs_apart(sheet, required, replicate)):
        factors = list(dict.fromkeys([*factors, *required]))
    columns_given = bool(factors and metric)
    metric = sheet.column(metric, "--metric") if metric else None
    if not columns_given and not export.tool:
        raise column_roles.unknown_columns_error(sheet, export, factors, metric)
    notes = [f"{note[0].upper()}{note[1:]}.".replace("encoding=.", "--encoding.") for note in sheet.notes]
    other_metrics = [] if metric else export.scores[1:]
    if not metric and not export.scores:  # if no run finished, that is the cause to name
        _keep_runs(sheet, export, factors, None, pruned)
    metric = metric or column_roles.metric_of(sheet, export)
    notes += _keep_runs(sheet, export, factors, metric, pruned)

    if replicate:
        replicate_columns = [sheet.column(replicate, "--replicate")]
    else:
        replicate_columns = column_roles.replicates_of(sheet, folds=bool(export.tool))
    replicate_columns = [
        name for name in replicate_columns if name not in (*factors, metric) and sheet.cells[name].nunique() > 1
    ]
    factors, not_factors = (
        (factors, {}) if factors else column_roles.factors_of(sheet, export, metric, replicate_columns)
    )
    factors = list(dict.fromkeys([*factors, *required]))
    not_factors = {name: reason for name, reason in not_factors.items() if name not in required}
    if roles.get("test_metric") in (*factors, *replicate_columns):
        raise InputError(f"{roles['test_metric']} is a factor or a seed. Give --test-metric a column of scores.")
    if clashes := [factor for factor in factors if factor in (metric, *RESERVED)]:
        raise InputError(f"{clashes[0]} cannot be a factor: the report uses that name. Rename the column, or drop it.")

    direction = column_roles.direction_of(sheet, every_row, export, metric)
    if minimize is not None:
        direction = column_roles.Direction(minimize, "")
    elif columns_given:  # only a name can then make it lower
        direction = column_roles.Direction(column_names.is_loss(metric), "")
        if direction.minimize:
            notes.append(f"A lower {metric} was taken as better, because of its name. If it is not, add --maximize.")
    elif not direction.reason:
        word, flag = ("lower", "--maximize") if direction.minimize else ("higher", "--minimize")
        notes.append(f"A {word} {metric} was taken as better, which is only a guess. If it is not, add {flag}.")

    splits = [] if replicate else _split_columns(sheet, export, metric)
    if len(splits) > 1:
        _melt_folds(sheet, metric, splits)
        replicate_columns = [FOLD]
    ranked = Metric(metric, metric, direction.minimize, margin=margin)
    table, replicate = _clean_table(sheet, export, factors, ranked, replicate_columns, notes)
    if (test_metric := roles.get("test_metric", metric)) != metric:
        table[test_metric] = to_numbers(sheet, test_metric, finite=False)
    is_share = "acc" in metric.lower() and not ranked.minimize and bool(table[metric].between(0, 1).all())
    folds = _folds(sheet, replicate_columns)
    has_split_columns = replicate_columns == [FOLD]
    if has_split_columns and folds and folds < table[replicate].nunique():
        notes.append(f"The file does not say how its splits were made. They were taken as repeats of {folds} folds.")
    ranked = replace(ranked, percent=is_share)
    return ImportedTable(
        table,
        factors,
        ranked,
        replicate,
        folds,
        has_split_columns,
        export.tool,
        direction.reason,
        other_metrics,
        not_factors,
        notes,
        roles,
    )


def _role_column(sheet: Sheet, export: Export, role: str, name: str) -> str:
    """The column of a flag such as --across. A tool's prefix, as in params_dataset, may be left off."""
    prefixed = [column for column in export.settings if re.fullmatch(rf"\w+[_./ ]{re.escape(name)}", column)]
    if export.tool and not sheet.find(name) and len(prefixed) == 1:
        return prefixed[0]
    return sheet.column(name, f"--{role.replace('_', '-')}")


def _read_table(path: Path, as_text: list[str], encoding: str | None, decimal: str | None) -> tuple[Sheet, Export]:
    sheet = read_sheet(path, as_text, (), encoding, decimal)
    numeric = [name for name in sheet.cells if not is_text(sheet.cells[name])]
    if spelling_matters := list(filter(column_names.COUNT_OR_SHARE.fullmatch, numeric)):
        sheet = read_sheet(path, [*as_text, *spelling_matters], (), encoding, decimal)
    return sheet, recognise(sheet)


def _keep_runs(sheet: Sheet, export: Export, factors: list[str], metric: str | None, pruned: str | None) -> list[str]:
    """Leave in `sheet` a row for each finished run, and give sentences on what was left out."""
    notes = keep_last_scores(sheet, export, factors, metric) if metric else []
    left_out = keep_finished(sheet, export, factors, metric, pruned)
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has no finished run. {' '.join(left_out)}")
    return notes + left_out


def _split_columns(sheet: Sheet, export: Export, metric: str) -> list[str]:
    """The folds' own scores, of which scikit-learn's `metric` is the mean."""
    own = re.compile(rf"split\d+_{re.escape(metric.lower().removeprefix('mean_'))}", re.IGNORECASE)
    return [name for name in sheet.cells if own.fullmatch(name)] if export.tool == "scikit-learn" else []


def _melt_folds(sheet: Sheet, metric: str, splits: list[str]) -> None:
    """Reshape `sheet` from a column for each fold's score to a row for each fold."""
    scores = np.column_stack([to_numbers(sheet, name, finite=False) for name in splits])
    scores[np.isnan(scores).any(axis=1)] = np.nan  # a setting that failed on a fold has no fair mean
    repeated = sheet.cells.drop(columns=splits).iloc[np.arange(len(scores)).repeat(len(splits))]
    sheet.cells = repeated.assign(**{metric: scores.ravel(), FOLD: np.resize(range(len(splits)), scores.size)})


def _clean_table(
    sheet: Sheet, export: Export, factors: list[str], metric: Metric, replicate_columns: list[str], notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The runs that have a score, and the name of the one column that combines the `replicate_columns`."""
    if len(sheet.cells) > MAX_TRIALS:
        raise InputError(
            f"{sheet.name} has {len(sheet.cells):,} runs, and the limit is {MAX_TRIALS:,}. Report on a part."
        )
    scores = _scores(sheet, metric, notes)
    sheet.cells, scores = sheet.cells[~np.isnan(scores)], scores[~np.isnan(scores)]
    table = pd.DataFrame({factor: factor_values(sheet, export, factor, notes) for factor in factors})
    for factor in factors:
        if (table[factor] == "").any():
            is_inactive = column_roles.is_conditional(sheet, export, factors, (table[factor] == "").to_numpy())
            table[factor] = table[factor].replace("", INACTIVE if is_inactive else "null")
    replicate = " and ".join(replicate_columns).replace(FOLD, "fold") or None
    if replicate_columns:
        replicates = pd.DataFrame({name: canonical_values(sheet, name) for name in replicate_columns}).replace(
            ["", "null"], None
        )
        first, others = replicates.iloc[:, 0], replicates.iloc[:, 1:]
        table[replicate] = first.str.cat(others, sep=" ") if len(replicate_columns) > 1 else first
    table[metric.name] = scores
    filled_in = ~np.isfinite(to_numbers(sheet, metric.name, finite=False))
    if filled_in.any() and "status" not in table:
        table["status"] = np.where(filled_in, "diverged", "ok")
    return table, replicate


def _folds(sheet: Sheet, replicate_columns: list[str]) -> int | None:
    """K, if the replicates are K folds. More than ten splits from scikit-learn are usually five folds, repeated."""
    counts = [
        sheet.cells[name].nunique() for name in replicate_columns if name == FOLD or column_names.FOLD.fullmatch(name)
    ]
    if not counts:
        return None
    is_repeated = replicate_columns == [FOLD] and counts[0] > 10 and counts[0] % 5 == 0
    return 5 if is_repeated else int(counts[0])


def _scores(sheet: Sheet, metric: Metric, notes: list[str]) -> Array:
    """(rows,) the metric. A diverged run gets an imputed score, and any other run without a score gets NaN."""
    values = to_numbers(sheet, metric.name, finite=False)
    if not np.isfinite(values).any():
        raise InputError(f"{sheet.name} has no numbers in its column {metric.name}. Give --metric a column of scores.")
    diverged = np.isinf(values) | (as_categories(sheet.cells[metric.name]).str.lower() == "nan").to_numpy()
    if status := sheet.find("status"):
        diverged |= (sheet.cells[status] == "diverged").to_numpy() & np.isnan(values)
    if diverged.any():
        knows_chance = "chance" in sheet.cells and metric.name.endswith("_acc")  # one of our own trials.csv
        chance = to_numbers(sheet, "chance") if knows_chance else None
        values = replace(metric, percent=knows_chance).impute(np.where(diverged, np.nan, values), diverged, chance)
        level = "chance level" if knows_chance else "the worst score in the table"
        notes.append(f"Each diverged run ({diverged.sum():,} in all) counts as {level}.")
    if n_unscored := sheet.cells.index[np.isnan(values)].nunique():
        notes.append(
            f"Runs with no {metric.name} ({n_unscored:,}) are left out, so settings that crash may look too good."
        )
    return values
