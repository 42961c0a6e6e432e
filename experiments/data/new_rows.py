"""Rows to predict, prepared as the training table's were."""

import math
from pathlib import Path
from typing import Any

from experiments.data.columns import IDENTIFIER, Column, encode
from experiments.data.idx import is_by_column
from experiments.data.labels import OBVIOUS
from experiments.data.layout import plain_name
from experiments.data.sheet import Sheet, read_sheet
from experiments.data.tabular import compare_percent, transposed
from mlpcore.arrays import Array
from mlpcore.errors import InputError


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
            names = [names[at] for at in transposed(n_features)]
        return encode(sheet, [Column(name, None) for name in names]), sheet
    columns, header = [Column(*column) for column in table["columns"]], table["header"]
    texts = [column.name for column in columns if column.categories is not None]
    expected = header if table["has_header"] else header[:1]
    sheet = read_sheet(path, [*texts, *id_columns(table)], expected, encoding, decimal, table.get("decimal"))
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


def id_columns(table: dict[str, Any]) -> list[str]:
    """The names under which new rows may carry an id, even if the training table had none."""
    named = [name for name in table["header"] if IDENTIFIER.fullmatch(name) and name != table["label"]]
    return [*table.get("ids", named), "id"]
