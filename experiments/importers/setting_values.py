"""Deciding which cells of a setting's column are the same value."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import number_parsing
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.export_formats import Export
from mlpcore.keys import as_text

NOT_SET = number_parsing.MISSING - {"none", "null", "unknown", "missing"}  # these four can be a setting's value
WHOLE_FLOAT = re.compile(r"^(-?\d+)\.0$")  # such as 32.0, which is the same value as 32


def factor_values(sheet: Sheet, export: Export, name: str, notes: list[str]) -> pd.Series:
    """As `canonical_values`, but spellings stay apart where they mean different things, as 1 and 1.0 can."""
    values = canonical_values(sheet, name)
    written = as_categories(sheet.cells[name]).astype(str).reset_index(drop=True)
    if export.tool == "scikit-learn":
        # A search has no reason to try a value twice, so two spellings beside the same other settings are two values.
        others = [as_categories(sheet.cells[other]).to_numpy() for other in export.settings if other != name]
        tried_both = written.groupby([values, *others], observed=True).transform("nunique") > 1
        values = values.mask(values.isin(values[tried_both]), written)
    is_float_one = (values == "1") & written.str.fullmatch(r"1[.,]0+")
    has_both = is_float_one.any() and (values[~is_float_one] == "1").any()
    if column_names.COUNT_OR_SHARE.fullmatch(name):
        counts_are_floats = (written.str.fullmatch(r"\d+[.,]0+") & ~values.isin(["0", "1", "1.0"])).any()
        return values.mask(is_float_one, "1.0") if has_both or not counts_are_floats else values
    if has_both:
        notes.append(f"1 and 1.0 were taken as the same {name}. If they differ, rename one of them in the table.")
    return values


def canonical_values(sheet: Sheet, name: str) -> pd.Series:
    """A column as text, with one spelling for each value: 0.10 and 1e-1 agree, as do ReLU and relu. n/a is empty."""
    cells = as_categories(sheet.cells[name]).astype(str).reset_index(drop=True)
    cells = cells.mask(cells.str.casefold().isin(NOT_SET), "")
    spellings = [cell for cell in cells.value_counts().index if cell]
    if all(number_parsing.is_number(cell) for cell in spellings):
        values = to_numbers(sheet, name, finite=False)
        return pd.Series(["" if np.isnan(value) else as_text(float(value)) for value in values])
    normalised = {cell: WHOLE_FLOAT.sub(r"\1", plain_name(cell)) for cell in spellings}
    # The spellings are in order of frequency, so in reverse the commonest overwrites the others.
    commonest = {normalised[cell]: WHOLE_FLOAT.sub(r"\1", cell) for cell in reversed(spellings)}
    return cells.map({cell: commonest[form] for cell, form in normalised.items()} | {"": ""})
