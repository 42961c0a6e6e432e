"""Columns that say whose row it is."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables.categorical import is_text, keys_of
from experiments.data.tables.column_types import IDENTIFIER
from experiments.data.tables.reader import Sheet
from mlpcore.arrays import Array

SOMEONE = re.compile(
    r"(?i)(patient|subject|participant|person|user|customer|client|speaker|student|household|account|device|session)"
    r"[\W_]?(id|no|nr|num|number|name|code|key)?\W?"
)
CODE = re.compile(r"[A-Za-z]*[-_ ]?\d{2,}")  # such as P017
MANY = 20


def is_identifier(cells: pd.Series) -> bool:
    """By the column's name, or by its many codes."""
    if IDENTIFIER.fullmatch(str(cells.name)) or SOMEONE.fullmatch(str(cells.name)):
        return True
    spellings = [cell for cell in cells.cat.categories[:200] if cell] if is_text(cells) else []
    return len(spellings) > MANY and all(CODE.fullmatch(cell) and not cell.isdigit() for cell in spellings)


def numbered(sheets: list[Sheet], name: str) -> Array:
    """(rows of all the sheets,) a number for each value of a column. A blank or absent cell gets one of its own."""
    keys = [
        keys_of(sheet.cells[found]).to_numpy(object) if (found := sheet.find(name)) else np.full(len(sheet.cells), "")
        for sheet in sheets
    ]
    cells = np.concatenate(keys)
    numbers = pd.factorize(cells)[0]
    return np.where(cells == "", len(cells) + np.arange(len(cells)), numbers)
