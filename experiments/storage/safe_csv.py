"""Writing a DataFrame as CSV in which users' text stays text in any spreadsheet, and reading it back."""

import io
from collections.abc import Collection

import pandas as pd

from experiments.storage.formula_escaping import escape, unescape


def to_csv(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        if any(escape(cell) is not cell for cell in set(safe[name].tolist())):
            safe[name] = safe[name].astype(object).map(escape)
    return bytes(safe.rename(columns=escape).to_csv(index=False, lineterminator="\n").encode())


def from_csv(content: bytes, as_text: Collection[str] = ()) -> pd.DataFrame:
    """The inverse of `to_csv`. Only an empty cell is missing, and the columns in `as_text` stay text."""
    table = pd.read_csv(
        io.BytesIO(content), dtype=dict.fromkeys(as_text, str), keep_default_na=False, na_values=[""], low_memory=False
    )
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if marked := [cell for cell in table[name].unique() if isinstance(cell, str) and cell[0] == "'"]:
            table[name] = table[name].replace({cell: unescape(cell) for cell in marked})
    return table
