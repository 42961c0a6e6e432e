"""A user's table as a `Source`."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.limits import check_memory
from experiments.data.columns import Column, SetAside, encode, in_percent, interpret
from experiments.data.idx import is_by_column
from experiments.data.labels import OBVIOUS, label_column, read_classes
from experiments.data.layout import plain_name
from experiments.data.sheet import Sheet, read_sheet
from experiments.data.source import Source, check_classes, test_rows_last
from mlpcore.arrays import Array
from mlpcore.errors import InputError

PIXEL = re.compile(r"(pixel|pix|px|p)?[-_ ]?\d+([x_]\d+)?", re.IGNORECASE)


def read_table(data: Any, label: str | None, test_data: Any, encoding: str | None, decimal: str | None) -> Source:
    if isinstance(data, tuple | list):
        label = "(label)"
    wanted = [label] if label else OBVIOUS
    sheet = read_sheet(_joined(data), wanted, (), encoding, decimal)
    label, header = label_column(sheet, label), list(sheet.cells)
    sheets = [sheet]
    if test_data is not None:
        expected = header if sheet.has_header else ()
        sheets.append(read_sheet(_joined(test_data), [label], expected, encoding, decimal, sheet.decimal))
    spelt = pd.concat([part.cells[part.column(label, "the label")].astype(str) for part in sheets])
    classes, labels, numeric = read_classes(spelt, sheet.notes)
    for part, known in zip(sheets, np.split(labels >= 0, [len(sheet.cells)]), strict=False):
        if not known.all():
            part.notes.append(
                f"left out rows with no label ({(~known).sum():,}), from line {part.cells.index[~known][0]}"
            )
            part.cells = part.cells[known]
    labels = labels[labels >= 0]
    order, n_test = np.arange(len(labels)), len(labels) - len(sheet.cells)
    check_classes(classes, labels, n_test, f"The label {label} of {sheet.name}", numeric)
    if not n_test:
        order, n_test = test_rows_last(labels)
    columns = _columns(sheet, [name for name in header if name != label], order[:-n_test])
    check_memory(24 * len(labels) * sum(column.width for column in columns), sheet.name, "Use fewer rows or columns.")
    parts = [encode(part, columns) for part in sheets]
    raw = (np.concatenate(parts) if len(parts) > 1 else parts[0])[order]
    image_shape = _image_shape(columns, raw)
    if image_shape:
        raw = raw.astype(np.uint8)
        sheet.notes.append("took the columns as the pixels of {} x {} images".format(*image_shape))
        if is_by_column(Path(sheet.name).name):
            upright = _transposed(len(columns))
            raw, columns = raw[:, upright], [columns[at] for at in upright]  # so later rows are turned too
            sheet.notes.append("turned the images upright, as EMNIST stores them column by column")
    elif missing := int(np.isnan(raw).sum()):
        sheet.notes.append(f"filled missing numbers ({missing:,}) with their column's median over the training rows")
    table = {"label": label, "header": header, "has_header": sheet.has_header, "columns": columns}
    table |= {"decimal": sheet.decimal, "percent": in_percent(sheet, columns)}
    if test_data is not None:
        _compare_percent(sheets[1], table)
    notes = tuple(dict.fromkeys(note for part in sheets for note in part.notes))
    return Source(raw, labels[order], classes, n_test, image_shape, table, notes)


def read_rows(
    path: Any, table: dict[str, Any] | None, n_features: int, encoding: str | None, decimal: str | None
) -> tuple[Array, Sheet]:
    """Prepare new rows as those of `Source.table` were. Where training had no names, order must do."""
    if not table:
        sheet = read_sheet(path, (), (), encoding, decimal)
        names = [name for name in sheet.cells if plain_name(name) not in OBVIOUS]
        if len(names) != n_features:
            raise InputError(
                f"{path} has {len(names)} columns, and the network takes {n_features}. Give it just those."
            )
        if is_by_column(Path(sheet.name).name) and math.isqrt(n_features) ** 2 == n_features:
            names = [names[at] for at in _transposed(n_features)]
        return encode(sheet, [Column(name, None) for name in names]), sheet
    columns, header = [Column(*column) for column in table["columns"]], table["header"]
    texts = [column.name for column in columns if column.categories is not None]
    expected = header if table["has_header"] else header[:1]
    sheet = read_sheet(path, texts, expected, encoding, decimal, table.get("decimal"))
    if not sheet.has_header:
        for names in (header, [name for name in header if name != table["label"]]):
            if len(names) == sheet.cells.shape[1]:
                sheet.cells.columns = names
                break
        else:
            raise InputError(f"{path} has no header, and not the {len(header)} columns of the training table. Add one.")
    raw = encode(sheet, columns)
    _compare_percent(sheet, table)
    return raw, sheet


def _compare_percent(sheet: Sheet, table: dict[str, Any]) -> None:
    """40% is read as 40, and a spreadsheet stores it as 0.4."""
    here = in_percent(sheet, [Column(*column) for column in table["columns"]])
    for name in sorted(set(here) ^ set(table.get("percent", here))):
        where = "here and not in training" if name in here else "in training and not here"
        sheet.notes.append(f"{name} has % signs {where}; 40% counts as 40, not 0.4, so check that the two agree")


def _joined(data: Any) -> Any:
    if not isinstance(data, tuple | list):
        return data
    examples, labels = data
    if len(examples) != len(labels):
        raise InputError(f"There are {len(examples):,} examples but {len(labels):,} labels. Give one for each.")
    return pd.DataFrame(examples).assign(**{"(label)": np.asarray(labels)})


def _columns(sheet: Sheet, names: list[str], training: Array) -> list[Column]:
    found = [interpret(sheet, name, training) for name in names]
    columns = [column for column in found if isinstance(column, Column)]
    aside = ", ".join(f"{column.name} ({column.reason})" for column in found if isinstance(column, SetAside))
    if not columns:
        raise InputError(f"{sheet.name} has no column to learn from, beside the label. Set aside: {aside or 'none'}.")
    if aside:
        sheet.notes.append(f"set aside: {aside}")
    if encoded := [f"{column.name} ({column.width})" for column in columns if column.categories is not None]:
        sheet.notes.append(f"one-hot encoded: {', '.join(encoded)}")
    return columns


def _transposed(n_pixels: int) -> Array:
    """The order of a square image's pixels that swaps its rows and columns."""
    return np.arange(n_pixels).reshape(math.isqrt(n_pixels), -1).T.ravel()


def _image_shape(columns: list[Column], raw: Array) -> tuple[int, int] | None:
    side = math.isqrt(len(columns))
    if side < 8 or side**2 != raw.shape[1] or not all(PIXEL.fullmatch(column.name) for column in columns):
        return None
    bytes_only = raw.min() >= 0 and raw.max() <= 255 and (raw == raw.astype(np.uint8)).all()
    return (side, side) if bytes_only else None
