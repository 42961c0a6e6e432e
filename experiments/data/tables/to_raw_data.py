"""Conversion of a table to a `RawData`: read it, find the label, draw the test rows, and encode the features."""

import itertools
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.limits import check_memory
from experiments.data import targets
from experiments.data.columns import Column
from experiments.data.images.idx import is_column_major
from experiments.data.raw_data import RawData, ReadOptions, order_test_rows_last
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import (
    IgnoredColumn,
    encode,
    infer_type,
    list_argument,
    percent_columns,
    to_numbers,
)
from experiments.data.tables.date_features import replace_dates
from experiments.data.tables.id_columns import id_codes, is_identifier
from experiments.data.tables.label_column import DEFAULT_LABEL_NAMES, find_label, read_target
from experiments.data.tables.reader import Sheet, read_sheet
from experiments.data.tables.time_column import read_times, sampled_dates
from mlpcore.arrays import Array
from mlpcore.errors import InputError

PIXEL_NAME = re.compile(r"(pixel|pix|px|p)?[-_ ]?\d+([x_]\d+)?", re.IGNORECASE)  # such as pixel12, 12 and 3x4
MIN_IMAGE_SIDE = 8
MAX_COLUMNS_IN_NOTE = 20
MEMORY_PER_CELL = 24  # bytes, enough for three float64 copies of the features


def read_table(data: Any, test_data: Any, reading: ReadOptions, name: str | None = None) -> RawData:
    """Read a table as features and labels.

    Args:
        data: a `Path`, a DataFrame, or a pair of a DataFrame and its labels.
        test_data: a test set in the same form, or None to draw the test rows from `data`.
        reading: which column is the label, which columns to drop, and the other settings.
        name: the name of the table in messages, instead of its path.

    Returns:
        The unscaled features and the labels, with the test rows last.

    Example:
        >>> frame = pd.DataFrame({"size": [1.5, 2.5] * 5, "colour": ["red", "blue"] * 5, "label": ["a", "b"] * 5})
        >>> source = read_table(frame, None, ReadOptions())
        >>> source.raw.shape, source.classes
        ((10, 3), ('a', 'b'))
        >>> source.table["columns"]
        [Column(name='size', categories=None), Column(name='colour', categories=['blue', 'red'])]
    """
    if isinstance(data, tuple | list):
        reading = replace(reading, label="(label)")
    data, test_data = (_index_as_column(_join_labels(table), reading.time) for table in (data, test_data))
    sheets, label = _read_sheets(data, test_data, reading)
    sheet, header = sheets[0], list(sheets[0].cells)
    sheet.name = name or sheet.name
    given = data.iloc[:, header.index(label)] if isinstance(data, pd.DataFrame) else None
    target = read_target(sheets, label, reading.task, given)
    n_given = len(target.labels) - len(sheet.cells)
    sheet.notes += targets.check(target, n_given, f"The label {label} of {sheet.name}")

    group, unused = _excluded_columns(sheet, label, reading)
    times = read_times(sheets, reading.time) if reading.time else None
    groups = _group_codes(sheets, group, sort=times is not None) if group else None
    order, n_test = order_test_rows_last(target, n_given, reading.test, groups, times)
    if n_left_out := len(target.labels) - len(order):
        sheet.notes.append(
            f"left out {n_left_out:,} rows, so that test rows are both later and of another {group}; "
            f"if new rows will be of the same {group}, leave group out"
        )
    training = order[: len(order) - n_test]
    date_orders = _dates_as_days(sheets, label, reading)
    unused = [name for name in unused if name not in date_orders]
    inferred = [
        Column(name, None) if name in date_orders else infer_type(sheet, name, training)
        for name in header
        if name not in (label, *unused)
    ]
    known_ids = (group, *_ignored_ids(inferred), *(name for name in unused if sheet.cells[name].is_unique))
    ids = [name for name in header if name != label and (name in known_ids or is_identifier(sheet.cells[name]))]
    possible_dates = [*date_orders, *_possible_dates(sheet, inferred, unused)]
    dates = {} if reading.time else sampled_dates(sheet, possible_dates, len(target.labels))

    frame, frame_columns = None, _frame_columns(sheet, inferred) if reading.as_frame else {}
    if frame_columns:
        frame = pd.concat([unencoded(part, frame_columns) for part in sheets]).iloc[order].reset_index(drop=True)
    columns = [column for column in inferred if isinstance(column, Column)]
    n_features = sum(column.width for column in columns)
    check_memory(MEMORY_PER_CELL * len(order) * n_features, sheet.name, "Use fewer rows or columns.")
    # With a given test set, the rows are in their final order already.
    raw = np.concatenate([encode(part, columns) for part in sheets]) if n_given else encode(sheet, columns, order)
    image_shape = None
    if frame is None:
        _note_columns(sheet, inferred, raw)
        if image_shape := _image_shape(columns, raw):
            raw, columns = _as_images(sheet, raw, columns)

    # This is saved with a model, so that `new_rows.read_rows` can encode new rows in the same way.
    table = {
        "label": label,
        "header": header,  # the names of all the columns
        "has_header": sheet.has_header,
        "columns": columns,  # the columns that became features
        "decimal": sheet.decimal,
        "percent": percent_columns(sheet, columns),
        "unused": unused,  # the columns named by `drop`, `group` and `time`
        "ids": ids,
        "dates": date_orders,  # the columns named by `dates`, each with the orders of day, month and year that fit
        "unused_dates": [] if frame_columns else _unused_dates(sheet, inferred),
        "frame": frame_columns,  # under `as_frame`, whether each of the frame's columns holds numbers
    }
    if test_data is not None:
        note_percent_mismatch(sheets[1], table)
    return RawData(
        raw,
        target.labels[order],
        target.classes,
        n_test,
        image_shape,
        table,
        notes=tuple(dict.fromkeys(note for part in sheets for note in part.notes)),
        class_values=target.values,
        groups=None if groups is None else groups[order],
        ids={name: id_codes(sheets, name)[order] for name in ids if n_given or not sheet.cells[name].is_unique},
        frame=frame,
        times=None if times is None else times[order],
        dates={name: values[order] for name, values in dates.items()},
    ).in_time_order()


def unencoded(sheet: Sheet, columns: dict[str, bool]) -> pd.DataFrame:
    """Return these columns as `RawData.frame` has them: floats where `columns` is true, and otherwise text or NaN."""

    def cells(name: str, is_numeric: bool) -> Array:
        if is_numeric:
            return to_numbers(sheet, name)
        text = as_categories(sheet.cells[name]).to_numpy(object)
        return np.where(text == "", np.nan, text)

    return pd.DataFrame({name: cells(sheet.column(name, "a feature"), numeric) for name, numeric in columns.items()})


def note_percent_mismatch(sheet: Sheet, table: dict[str, Any]) -> None:
    """Add a note for each column that has % signs either in this sheet or in the training table, but not in both.

    The two may then differ a hundredfold: the text 40% is read as 40, while a spreadsheet stores it as 0.4.
    """
    here = percent_columns(sheet, [Column(*column) for column in table["columns"]])
    for name in sorted(set(here) ^ set(table.get("percent", here))):
        where = "here and not in training" if name in here else "in training and not here"
        sheet.notes.append(f"{name} has % signs {where}; 40% counts as 40, not 0.4, so check that the two agree")


def transposed_pixel_order(n_pixels: int) -> Array:
    """Return the permutation of a flattened square image's pixels that transposes the image."""
    return np.arange(n_pixels).reshape(math.isqrt(n_pixels), -1).T.ravel()


def _join_labels(data: Any) -> Any:
    """Join a pair of examples and labels into one DataFrame. Anything else is returned as is."""
    if not isinstance(data, tuple | list):
        return data
    examples, labels = data
    if len(examples) != len(labels):
        raise InputError(f"There are {len(examples):,} examples but {len(labels):,} labels. Give one for each.")
    return pd.DataFrame(examples).assign(**{"(label)": np.asarray(labels)})


def _index_as_column(data: Any, name: str | None) -> Any:
    """A DataFrame often keeps its dates in its index. If `name` is a level of that, it becomes a column."""
    is_level = name and isinstance(data, pd.DataFrame) and name in data.index.names and name not in data
    return data.reset_index(name) if is_level else data


def _read_sheets(data: Any, test_data: Any, reading: ReadOptions) -> tuple[list[Sheet], str]:
    """Return the training sheet and any test sheet, and the name of the label column."""
    split_by = [name for name in (reading.group, reading.time) if name]
    wanted = [reading.label] if reading.label else DEFAULT_LABEL_NAMES
    sheet = read_sheet(data, [*wanted, *split_by], (), reading.encoding, reading.decimal)
    label = find_label(sheet, reading.label)
    if test_data is None:
        return [sheet], label
    expected = list(sheet.cells) if sheet.has_header else ()
    test = read_sheet(test_data, [label, *split_by], expected, reading.encoding, reading.decimal, sheet.decimal)
    return [sheet, test], label


def _excluded_columns(sheet: Sheet, label: str, reading: ReadOptions) -> tuple[str | None, list[str]]:
    """Return the `group` column, and all the columns that `drop`, `group` and `time` exclude from the features."""
    group = sheet.column(reading.group, "group") if reading.group else None
    dropped = [sheet.column(name, "drop") for name in reading.drop]
    time = sheet.column(reading.time, "time") if reading.time else None
    if label in (group, time, *dropped):
        key = {time: "time", group: "group"}.get(label, "drop")
        raise InputError(f"{key} names {label}, which is the label. Name another column, or leave it out.")
    return group, [name for name in (*dropped, group, time) if name]


def _dates_as_days(sheets: list[Sheet], label: str, reading: ReadOptions) -> dict[str, list[str]]:
    """Convert the columns that `dates` names, and return the orders of day, month and year that fit each."""
    sheet, *tests = sheets
    names = dict.fromkeys(sheet.column(name, "dates") for name in reading.dates)
    barred = {sheet.find(name): "in drop" for name in reading.drop} | {label: "the label"}
    if name := next((name for name in names if name in barred), None):
        raise InputError(f"dates makes {name} a feature, but it is {barred[name]}. Take it out of dates.")
    orders = {name: replace_dates(sheet, name) for name in names}
    for test, (name, fitting) in itertools.product(tests, orders.items()):
        replace_dates(test, name, fitting)
    if orders:
        sheet.notes.append(f"took as days since 1970: {', '.join(orders)}")
    return orders


def _unused_dates(sheet: Sheet, inferred: list[Column | IgnoredColumn]) -> list[str]:
    """Return the columns that were set aside as dates, but for those that hold only a time of day."""
    names = [column.name for column in inferred if isinstance(column, IgnoredColumn) and column.reason == "dates"]
    return [name for name in names if not sheet.cells[name].head(100).astype(str).str.match(r"\d\d?:").any()]


def _group_codes(sheets: list[Sheet], group: str, sort: bool) -> Array:
    groups = id_codes(sheets, group, sort)
    training_groups = groups[: len(sheets[0].cells)]
    if len(np.unique(training_groups)) < 2:
        raise InputError(f"group={group} has one value, so no rows can be held out. Name another column.")
    n_blank = int((training_groups >= len(groups)).sum())  # `id_codes` gives blank cells these high codes
    if n_blank:
        sheets[0].notes.append(f"took each row with no {group} ({n_blank:,}) as a group of its own")
    return groups


def _ignored_ids(inferred: list[Column | IgnoredColumn]) -> list[str]:
    """Return the names of the columns that are ignored because they only tell rows apart."""
    ignored = [column for column in inferred if isinstance(column, IgnoredColumn)]
    return [column.name for column in ignored if column.reason in ("identifier", "row numbers")]


def _possible_dates(sheet: Sheet, inferred: list[Column | IgnoredColumn], unused: list[str]) -> list[str]:
    """Return the columns that were taken for dates, and any other text that is no feature."""
    reasons = {column.name: column.reason for column in inferred if isinstance(column, IgnoredColumn)}
    return [name for name in (*reasons, *unused) if reasons.get(name) == "dates" or is_text(sheet.cells[name])]


def _frame_columns(sheet: Sheet, inferred: list[Column | IgnoredColumn]) -> dict[str, bool]:
    """Return whether each column of `RawData.frame` holds numbers. The frame has every column but the ids."""
    if ids := _ignored_ids(inferred):
        sheet.notes.append(f"set aside: {', '.join(ids)} (identifiers)")
    if len(ids) == len(inferred):
        raise InputError(f"{sheet.name} has no column to learn from, beside the label.")
    numeric = {column.name for column in inferred if isinstance(column, Column) and column.categories is None}
    return {name: name in numeric or not is_text(sheet.cells[name]) for name, _ in inferred if name not in ids}


def _note_columns(sheet: Sheet, inferred: list[Column | IgnoredColumn], raw: Array) -> None:
    """Add notes on the ignored columns, one-hot encoding and missing values. Raise if no feature is left."""
    columns = [column for column in inferred if isinstance(column, Column)]
    ignored = ", ".join(f"{column.name} ({column.reason})" for column in inferred if isinstance(column, IgnoredColumn))
    if not columns:
        raise InputError(f"{sheet.name} has no column to learn from, beside the label. Set aside: {ignored or 'none'}.")
    if ignored:
        sheet.notes.append(f"set aside: {ignored}")
    if dates := _unused_dates(sheet, inferred):
        sheet.notes.append(f"to learn from dates too, add {list_argument('dates', dates)}")
    encoded = [f"{column.name} ({column.width})" for column in columns if column.categories is not None]
    if encoded:
        more = f" and {len(encoded) - MAX_COLUMNS_IN_NOTE} more" if len(encoded) > MAX_COLUMNS_IN_NOTE else ""
        sheet.notes.append(f"one-hot encoded: {', '.join(encoded[:MAX_COLUMNS_IN_NOTE])}{more}")
    missing = sum(int(np.isnan(block).sum()) for block in np.array_split(raw, 16))  # in blocks, to save memory
    if missing:
        sheet.notes.append(f"filled missing numbers ({missing:,}) with their column's median over the training rows")


def _as_images(sheet: Sheet, raw: Array, columns: list[Column]) -> tuple[Array, list[Column]]:
    """Convert a table of pixels to uint8, and transpose the images if the file stores them column by column."""
    side, raw = math.isqrt(len(columns)), raw.astype(np.uint8)
    sheet.notes.append(f"took the columns as the pixels of {side} x {side} images")
    if not is_column_major(Path(sheet.name).name):
        return raw, columns
    sheet.notes.append("turned the images upright, as EMNIST stores them column by column")
    upright = transposed_pixel_order(len(columns))
    return raw[:, upright], [columns[at] for at in upright]  # reordering the columns transposes new rows too


def _image_shape(columns: list[Column], raw: Array) -> tuple[int, int] | None:
    """Return the images' shape if the columns are named like the pixels of a square and hold only bytes, or None."""
    side = math.isqrt(len(columns))
    is_square = side >= MIN_IMAGE_SIDE and side**2 == raw.shape[1]
    if not is_square or not all(PIXEL_NAME.fullmatch(column.name) for column in columns):
        return None
    bytes_only = raw.min() >= 0 and raw.max() <= 255 and (raw == raw.astype(np.uint8)).all()
    return (side, side) if bytes_only else None
