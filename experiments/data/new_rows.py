"""Rows to predict, prepared as the training table's were."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.data.columns import Column
from experiments.data.images.idx import is_by_column
from experiments.data.tables.column_types import IDENTIFIER, encode
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.label_column import OBVIOUS
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.data.tables.to_examples import compare_percent, transposed
from mlpcore.arrays import Array
from mlpcore.errors import InputError


def read_rows(
    path: Any, table: dict[str, Any] | None, n_features: int, encoding: str | None, decimal: str | None
) -> tuple[Array, Sheet]:
    """Prepare new rows as those of `RawData.table` were. Where training had no names, order must do."""
    every_row = isinstance(path, pd.DataFrame)  # its answers are matched to its rows by their order
    if not table:
        sheet = read_sheet(path, (), (), encoding, decimal, every_row=every_row)
        names = [name for name in sheet.cells if plain_name(name) not in OBVIOUS]
        if len(names) != n_features:
            raise InputError(
                f"{sheet.name} has {len(names)} columns, and the network takes {n_features}. Give it just those."
            )
        if is_by_column(Path(sheet.name).name) and math.isqrt(n_features) ** 2 == n_features:
            names = [names[at] for at in transposed(n_features)]
        return encode(sheet, [Column(name, None) for name in names]), sheet
    columns, header = [Column(*column) for column in table["columns"]], table["header"]
    texts = [column.name for column in columns if column.categories is not None]
    expected = header if table["has_header"] else header[:1]
    sheet = read_sheet(path, [*texts, *_id_names(table)], expected, encoding, decimal, table.get("decimal"), every_row)
    if not sheet.has_header:
        for absent in ([], [table["label"]], [table["label"], *table.get("unused", [])]):
            names = [name for name in header if name not in absent]
            if len(names) == sheet.cells.shape[1]:
                sheet.cells.columns = names
                break
        else:
            raise InputError(f"{path} has no header, and not the {len(header)} columns of the training table. Add one.")
    raw = encode(sheet, columns)
    compare_percent(sheet, table)
    return raw, sheet


def features_of(examples: Any, table: dict[str, Any] | None, n_features: int) -> Array:
    """(rows, features) from a DataFrame, whose columns are matched by name, or from an array of rows or images."""
    if isinstance(examples, pd.DataFrame):
        return read_rows(examples, table, n_features, None, None)[0]
    raw = np.reshape(examples, (len(examples), -1))
    if raw.shape[1] != n_features:
        raise InputError(f"The network takes {n_features} features, and these examples have {raw.shape[1]}.")
    return raw


def ids_of(sheet: Sheet, table: dict[str, Any] | None) -> pd.DataFrame:
    """The columns of rows from `read_rows` that say which row is which, as they were spelt."""
    if not table:
        return sheet.cells[[]]
    known = {sheet.find(name) for name in _id_names(table)}
    names = [name for name in sheet.cells if name in known or IDENTIFIER.fullmatch(name)]
    return sheet.cells[[name for name in names if name != sheet.find(table["label"])]].convert_dtypes()


def _id_names(table: dict[str, Any]) -> list[str]:
    """Those of the training table, which format 1 did not list, and the usual one."""
    return [*table.get("ids", filter(IDENTIFIER.fullmatch, table["header"])), "id"]
