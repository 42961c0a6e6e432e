"""Detection and integer coding of id columns, such as a patient or customer number."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables.categorical import is_text, normalised_categories
from experiments.data.tables.column_types import ID_NAME
from experiments.data.tables.reader import Sheet
from mlpcore.arrays import Array

ENTITY_NAME = re.compile(  # such as patient, "Subject no." and user_name
    r"(?i)(patient|subject|participant|person|user|customer|client|speaker|student|household|account|device|session)"
    r"[\W_]?(id|no|nr|num|number|name|code|key)?\W?"
)
CODE = re.compile(r"[A-Za-z]*[-_ ]?\d{2,}")  # such as P017
MANY_CODES = 20  # a column needs more distinct codes than this to count as ids


def is_identifier(cells: pd.Series) -> bool:
    """Whether a column holds ids, judging by its name or by its having many codes such as P017."""
    if ID_NAME.fullmatch(str(cells.name)) or ENTITY_NAME.fullmatch(str(cells.name)):
        return True
    spellings = [cell for cell in cells.cat.categories[:200] if cell] if is_text(cells) else []
    return len(spellings) > MANY_CODES and all(CODE.fullmatch(cell) and not cell.isdigit() for cell in spellings)


def id_codes(sheets: list[Sheet], name: str, sort: bool = False) -> Array:
    """Give each distinct value of a column an integer code, across all the sheets.

    The codes follow the order of the rows or, with `sort`, that of the values.

    Returns:
        (rows of all the sheets,) codes. Each blank cell, and each row of a sheet that lacks the column, gets a code of
        its own that is at least the number of rows.
    """
    parts = []
    for sheet in sheets:
        if found := sheet.find(name):
            parts.append(normalised_categories(sheet.cells[found]).to_numpy(object))
        else:
            parts.append(np.full(len(sheet.cells), ""))
    cells = np.concatenate(parts)
    codes = pd.factorize(cells, sort=sort)[0]
    return np.where(cells == "", len(cells) + np.arange(len(cells)), codes)
