"""A user's table as a `RawData`."""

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
from experiments.data.images.idx import is_by_column
from experiments.data.raw_data import RawData, ReadOptions, test_rows_last
from experiments.data.tables.categorical import is_text
from experiments.data.tables.column_types import SetAside, encode, in_percent, interpret, to_numbers
from experiments.data.tables.id_columns import is_identifier, numbered
from experiments.data.tables.label_column import OBVIOUS, label_column, read_target
from experiments.data.tables.reader import Sheet, read_sheet
from mlpcore.arrays import Array
from mlpcore.errors import InputError

PIXEL = re.compile(r"(pixel|pix|px|p)?[-_ ]?\d+([x_]\d+)?", re.IGNORECASE)
MOST_NAMED = 20  # columns in a note


def read_table(data: Any, test_data: Any, reading: ReadOptions, name: str | None = None) -> RawData:
    """`data` and `test_data` are each a path, a DataFrame, or a DataFrame and its labels. Errors call it `name`."""
    if isinstance(data, tuple | list):
        reading = replace(reading, label="(label)")
    data = _joined(data)
    sheets, label = _sheets(data, _joined(test_data), reading)
    sheet, header = sheets[0], list(sheets[0].cells)
    sheet.name = name or sheet.name
    given = data.iloc[:, header.index(label)] if isinstance(data, pd.DataFrame) else None
    target = read_target(sheets, label, reading.task, given)
    n_given = len(target.labels) - len(sheet.cells)
    sheet.notes += targets.check(target, n_given, f"The label {label} of {sheet.name}")

    group, unused = _unused(sheet, label, reading)
    groups = _groups(sheets, group) if group else None
    order, n_test = test_rows_last(target, n_given, reading.test, groups)
    found = [interpret(sheet, name, order[: len(order) - n_test]) for name in header if name not in (label, *unused)]
    known_ids = (group, *_numbering(found), *(name for name in unused if sheet.cells[name].is_unique))
    ids = [name for name in header if name != label and (name in known_ids or is_identifier(sheet.cells[name]))]

    frame = _frame(sheets, found).iloc[order].reset_index(drop=True) if reading.as_frame else None
    columns = [column for column in found if isinstance(column, Column)]
    check_memory(24 * len(order) * sum(column.width for column in columns), sheet.name, "Use fewer rows or columns.")
    raw = np.concatenate([encode(part, columns) for part in sheets]) if n_given else encode(sheet, columns, order)
    image_shape = None
    if frame is None:
        _note_columns(sheet, found, raw)
        if image_shape := _image_shape(columns, raw):
            raw, columns = _as_images(sheet, raw, columns)

    table = {"label": label, "header": header, "has_header": sheet.has_header, "columns": columns}
    table |= {"decimal": sheet.decimal, "percent": in_percent(sheet, columns), "unused": unused, "ids": ids}
    if test_data is not None:
        compare_percent(sheets[1], table)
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
        ids={name: numbered(sheets, name)[order] for name in ids if n_given or not sheet.cells[name].is_unique},
        frame=frame,
    )


def compare_percent(sheet: Sheet, table: dict[str, Any]) -> None:
    """40% is read as 40, and a spreadsheet stores it as 0.4."""
    here = in_percent(sheet, [Column(*column) for column in table["columns"]])
    for name in sorted(set(here) ^ set(table.get("percent", here))):
        where = "here and not in training" if name in here else "in training and not here"
        sheet.notes.append(f"{name} has % signs {where}; 40% counts as 40, not 0.4, so check that the two agree")


def transposed(n_pixels: int) -> Array:
    """The order of a square image's pixels that swaps its rows and columns."""
    return np.arange(n_pixels).reshape(math.isqrt(n_pixels), -1).T.ravel()


def _joined(data: Any) -> Any:
    if not isinstance(data, tuple | list):
        return data
    examples, labels = data
    if len(examples) != len(labels):
        raise InputError(f"There are {len(examples):,} examples but {len(labels):,} labels. Give one for each.")
    return pd.DataFrame(examples).assign(**{"(label)": np.asarray(labels)})


def _sheets(data: Any, test_data: Any, reading: ReadOptions) -> tuple[list[Sheet], str]:
    """The training sheet and any test sheet, and the label's name."""
    group = [reading.group] if reading.group else []
    wanted = [reading.label] if reading.label else OBVIOUS
    sheet = read_sheet(data, [*wanted, *group], (), reading.encoding, reading.decimal)
    label = label_column(sheet, reading.label)
    if test_data is None:
        return [sheet], label
    expected = list(sheet.cells) if sheet.has_header else ()
    test = read_sheet(test_data, [label, *group], expected, reading.encoding, reading.decimal, sheet.decimal)
    return [sheet, test], label


def _unused(sheet: Sheet, label: str, reading: ReadOptions) -> tuple[str | None, list[str]]:
    """The group's column, and all those that the user keeps from being features."""
    group = sheet.column(reading.group, "group") if reading.group else None
    dropped = [sheet.column(name, "drop") for name in reading.drop]
    if label in (group, *dropped):
        key = "group" if label == group else "drop"
        raise InputError(f"{key} names {label}, which is the label. Name another column, or leave it out.")
    return group, [*dropped, group] if group else dropped


def _groups(sheets: list[Sheet], group: str) -> Array:
    groups = numbered(sheets, group)
    if len(np.unique(groups[: len(sheets[0].cells)])) < 2:
        raise InputError(f"group={group} has one value, so no rows can be held out. Name another column.")
    if blank := int((groups[: len(sheets[0].cells)] >= len(groups)).sum()):
        sheets[0].notes.append(f"took each row with no {group} ({blank:,}) as a group of its own")
    return groups


def _numbering(found: list[Column | SetAside]) -> list[str]:
    """The columns that were set aside because they only tell rows apart."""
    return [one.name for one in found if isinstance(one, SetAside) and one.reason in ("identifier", "row numbers")]


def _frame(sheets: list[Sheet], found: list[Column | SetAside]) -> pd.DataFrame:
    """All but the identifiers: numbers as floats and text as it was spelt, with NaN for a blank."""

    def cells(sheet: Sheet, column: Column | SetAside) -> Array:
        name = sheet.column(column.name, "a feature")
        if not is_text(sheet.cells[name]) or (isinstance(column, Column) and column.categories is None):
            return to_numbers(sheet, name)
        text = sheet.cells[name].to_numpy(object)
        return np.where(text == "", np.nan, text)

    if numbering := _numbering(found):
        sheets[0].notes.append(f"set aside: {', '.join(numbering)} (identifiers)")
    if not (columns := [column for column in found if column.name not in numbering]):
        raise InputError(f"{sheets[0].name} has no column to learn from, beside the label.")
    return pd.DataFrame({column.name: np.concatenate([cells(sheet, column) for sheet in sheets]) for column in columns})


def _note_columns(sheet: Sheet, found: list[Column | SetAside], raw: Array) -> None:
    columns = [column for column in found if isinstance(column, Column)]
    aside = ", ".join(f"{column.name} ({column.reason})" for column in found if isinstance(column, SetAside))
    if not columns:
        raise InputError(f"{sheet.name} has no column to learn from, beside the label. Set aside: {aside or 'none'}.")
    if aside:
        sheet.notes.append(f"set aside: {aside}")
    if encoded := [f"{column.name} ({column.width})" for column in columns if column.categories is not None]:
        more = f" and {len(encoded) - MOST_NAMED} more" if len(encoded) > MOST_NAMED else ""
        sheet.notes.append(f"one-hot encoded: {', '.join(encoded[:MOST_NAMED])}{more}")
    if missing := sum(int(np.isnan(block).sum()) for block in np.array_split(raw, 16)):
        sheet.notes.append(f"filled missing numbers ({missing:,}) with their column's median over the training rows")


def _as_images(sheet: Sheet, raw: Array, columns: list[Column]) -> tuple[Array, list[Column]]:
    side, raw = math.isqrt(len(columns)), raw.astype(np.uint8)
    sheet.notes.append(f"took the columns as the pixels of {side} x {side} images")
    if not is_by_column(Path(sheet.name).name):
        return raw, columns
    sheet.notes.append("turned the images upright, as EMNIST stores them column by column")
    upright = transposed(len(columns))
    return raw[:, upright], [columns[at] for at in upright]  # so later rows are turned too


def _image_shape(columns: list[Column], raw: Array) -> tuple[int, int] | None:
    side = math.isqrt(len(columns))
    if side < 8 or side**2 != raw.shape[1] or not all(PIXEL.fullmatch(column.name) for column in columns):
        return None
    bytes_only = raw.min() >= 0 and raw.max() <= 255 and (raw == raw.astype(np.uint8)).all()
    return (side, side) if bytes_only else None
