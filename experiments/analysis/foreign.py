"""Any table of runs, such as an export from another tool."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs, levels
from experiments.core.limits import MAX_TRIALS
from experiments.core.metric import Metric
from experiments.data import numbers
from experiments.data.columns import to_numbers
from experiments.data.layout import plain_name
from experiments.data.sheet import Sheet, read_sheet
from mlpcore.errors import InputError
from mlpcore.keys import as_text

RESERVED = ("n", "n_diverged", "could_be_best", "noise")


def read_runs(
    path: Path,
    factors: list[str],
    metric: str,
    replicate: str | None = None,
    minimize: bool = False,
    margin: float = 0.005,
    encoding: str | None = None,
    decimal: str | None = None,
) -> tuple[Runs, list[str]]:
    """The runs, and a sentence for each liberty that was taken with them."""
    sheet = read_sheet(path, [*factors, metric, replicate or "seed"], (), encoding, decimal)
    if len(sheet.cells) > MAX_TRIALS:
        raise InputError(f"{path} has {len(sheet.cells):,} runs, and the limit is {MAX_TRIALS:,}. Report on a part.")
    factors = list(dict.fromkeys(sheet.column(factor, "--factors") for factor in factors))
    metric = sheet.column(metric, "--metric")
    if clashes := [factor for factor in factors if factor in (metric, *RESERVED)]:
        raise InputError(f"{clashes[0]} cannot be a factor: the report uses that name. Rename the column, or drop it.")
    pairing = sheet.column(replicate, "--replicate") if replicate else sheet.find("seed")
    if pairing in (*factors, metric) or (pairing and sheet.cells[pairing].nunique() < 2):
        pairing = None
    table = pd.DataFrame({factor: _spelt_alike(sheet, factor) for factor in factors})
    if pairing:
        table[pairing] = _spelt_alike(sheet, pairing).replace("null", None)
    values, notes = to_numbers(sheet, metric, finite=False), []
    if not np.isfinite(values).any():
        raise InputError(f"{path} has no numbers in its column {metric}. Give --metric a column of scores.")
    diverged = np.isinf(values) | (sheet.cells[metric].astype(str).str.lower() == "nan").to_numpy()
    if status := sheet.find("status"):
        diverged |= (sheet.cells[status] == "diverged").to_numpy() & np.isnan(values)
    if diverged.any():
        known = values[np.isfinite(values)]
        guessing = "chance" in sheet.cells and metric.endswith("_acc")  # one of our own trials.csv
        worst = known.max() if minimize else known.min()
        values = np.where(diverged, to_numbers(sheet, "chance") if guessing else worst, values)
        level = "chance level" if guessing else "the worst score in the table"
        notes.append(f"Diverged runs ({diverged.sum():,}) count at {level}.")
    if empty := int(np.isnan(values).sum()):
        notes.append(f"Runs with no {metric} ({empty:,}) are left out, which flatters settings that crash.")
    table = table.assign(**{metric: values})[~np.isnan(values)]
    table = table.assign(**{factor: levels(table[factor]) for factor in factors})
    share = "acc" in metric.lower() and not minimize and table[metric].between(0, 1).all()
    runs = Runs(table, factors, Metric(metric, metric, minimize, bool(share), margin), pairing)
    if runs.paired and runs.counts.sum() < len(table):
        notes.append(f"Runs with the same factors and {pairing} are averaged. Is a factor missing from --factors?")
    if not minimize and re.search("loss|error|mse|mae", metric, re.IGNORECASE):
        notes.append(f"A higher {metric} was taken as better. If it is not, add --minimize.")
    return runs, notes


def _spelt_alike(sheet: Sheet, name: str) -> pd.Series:
    """0.1, 0.10 and 1e-1 are one value, and so are ReLU and relu."""
    cells = sheet.cells[name].astype(str)
    counts = cells.value_counts()
    spellings = [cell for cell in counts.index if cell]
    if all(numbers.is_number(cell) for cell in spellings):
        values = to_numbers(sheet, name, finite=False)
        return pd.Series(["null" if np.isnan(value) else as_text(float(value)) for value in values], cells.index)
    commonest = {plain_name(cell): cell for cell in reversed(spellings)} | {"": "null"}
    return cells.map({cell: commonest[plain_name(cell)] for cell in counts.index})
