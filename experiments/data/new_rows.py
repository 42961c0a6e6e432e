"""Encoding of new rows for prediction, in the same way as the training table was encoded."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.data.columns import Column
from experiments.data.images.idx import is_column_major
from experiments.data.tables.column_types import ID_NAME, encode
from experiments.data.tables.csv_layout import plain_name
from experiments.data.tables.date_features import replace_dates
from experiments.data.tables.label_column import DEFAULT_LABEL_NAMES
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.data.tables.to_raw_data import note_percent_mismatch, transposed_pixel_order, unencoded
from mlpcore.arrays import Array
from mlpcore.errors import InputError


def read_rows(
    path: Any, table: dict[str, Any] | None, n_features: int, encoding: str | None, decimal: str | None
) -> tuple[Any, Sheet]:
    """Read a table of rows to predict, and encode it as the training data was encoded.

    Args:
        path: a `Path` or a DataFrame.
        table: the training data's `RawData.table`. If it is empty or None, the model was trained on arrays or images,
            and the columns are taken in order instead of by name.
        n_features: the number of features that the model takes.
        encoding: a text file's encoding, or None to detect it.
        decimal: "point" or "comma", or None to detect it.

    Returns:
        The (rows, features) unscaled features, and the `Sheet` that they came from, with its notes. The features
        are a DataFrame of unencoded columns if the model learnt from one.
    """
    every_row = isinstance(path, pd.DataFrame)  # a caller matches predictions to a DataFrame's rows by position
    if not table:
        sheet = read_sheet(path, (), (), encoding, decimal, every_row=every_row)
        return _encode_by_position(sheet, n_features), sheet
    columns, header = [Column(*column) for column in table["columns"]], table["header"]
    texts = [column.name for column in columns if column.categories is not None]
    texts += [name for name, is_numeric in table.get("frame", {}).items() if not is_numeric]
    expected = header if table["has_header"] else header[:1]
    sheet = read_sheet(path, [*texts, *_id_names(table)], expected, encoding, decimal, table.get("decimal"), every_row)
    if not sheet.has_header:
        # Borrow the training table's names. The label, or the label and the unused columns, may have been left out.
        for absent in ([], [table["label"]], [table["label"], *table.get("unused", [])]):
            names = [name for name in header if name not in absent]
            if len(names) == sheet.cells.shape[1]:
                sheet.cells.columns = names
                break
        else:
            raise InputError(f"{path} has no header, and not the {len(header)} columns of the training table. Add one.")
    for name, orders in table.get("dates", {}).items():
        replace_dates(sheet, name, orders)
    if table.get("frame"):
        return unencoded(sheet, table["frame"]), sheet
    raw = encode(sheet, columns)
    note_percent_mismatch(sheet, table)
    return raw, sheet


def _encode_by_position(sheet: Sheet, n_features: int) -> Array:
    """Take every column except a label column as a numeric feature, in order."""
    names = [name for name in sheet.cells if plain_name(name) not in DEFAULT_LABEL_NAMES]
    if len(names) != n_features:
        raise InputError(
            f"{sheet.name} has {len(names)} columns, and the network takes {n_features}. Give it just those."
        )
    if is_column_major(Path(sheet.name).name) and math.isqrt(n_features) ** 2 == n_features:
        names = [names[at] for at in transposed_pixel_order(n_features)]
    return encode(sheet, [Column(name, None) for name in names])


def features_of(examples: Any, table: dict[str, Any] | None, n_features: int) -> Any:
    """Convert examples to the features that a trained model takes.

    Users' pickled pipelines name `experiments.data.new_rows.features_of`, so it must keep its name and its module.

    Args:
        examples: a DataFrame, whose columns are matched by name, or an array of rows or images.
        table: the training data's `RawData.table`.
        n_features: the number of features that the model takes.

    Returns:
        (rows, n_features) unscaled features.

    Example:
        >>> features_of(np.zeros((5, 28, 28)), table=None, n_features=784).shape
        (5, 784)
    """
    if isinstance(examples, pd.DataFrame):
        return read_rows(examples, table, n_features, None, None)[0]
    raw = np.reshape(examples, (len(examples), -1))
    if raw.shape[1] != n_features:
        raise InputError(f"The network takes {n_features} features, and these examples have {raw.shape[1]}.")
    return raw


def ids_of(sheet: Sheet, table: dict[str, Any] | None) -> pd.DataFrame:
    """Select the columns that identify each row, to show beside its prediction.

    Args:
        sheet: from `read_rows`.
        table: the training data's `RawData.table`.

    Returns:
        (rows, id columns), with the ids as they were written. It has no columns if `table` is empty.
    """
    if not table:
        return sheet.cells[[]]
    known = {sheet.find(name) for name in _id_names(table)}
    names = [name for name in sheet.cells if name in known or ID_NAME.fullmatch(name)]
    return sheet.cells[[name for name in names if name != sheet.find(table["label"])]].convert_dtypes()


def _id_names(table: dict[str, Any]) -> list[str]:
    """Return the training table's id columns, and "id". A model of format 1 lists none, so they are found by name."""
    return [*table.get("ids", filter(ID_NAME.fullmatch, table["header"])), "id"]
