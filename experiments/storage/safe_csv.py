"""CSV in which users' text stays text, whatever opens it."""

import io
import re
from collections.abc import Collection

import pandas as pd

FORMULA = re.compile(r"'*(?![-+]?\d*\.?\d+(e[-+]?\d+)?\Z)[-+=@\t\r]")


def to_csv(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        cells = safe[name].astype(object)
        safe[name] = cells.map({cell: _defused(cell) for cell in cells.dropna().unique()})
    return bytes(safe.rename(columns=_defused).to_csv(index=False, lineterminator="\n").encode())


def from_csv(content: bytes, as_text: Collection[str] = ()) -> pd.DataFrame:
    """The inverse of `to_csv`. Only an empty cell is missing."""
    table = pd.read_csv(
        io.BytesIO(content), dtype=dict.fromkeys(as_text, str), keep_default_na=False, na_values=[""], low_memory=False
    )
    for name in table.select_dtypes("str"):
        marked = [cell for cell in table[name].dropna().unique() if cell[0] == "'" and FORMULA.match(cell)]
        table[name] = table[name].replace({cell: cell[1:] for cell in marked})
    return table


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
