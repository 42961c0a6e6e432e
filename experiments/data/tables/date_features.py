"""The key `dates`: a column of dates becomes a numeric feature, the days since 1970."""

from collections.abc import Sequence

import numpy as np

from experiments.data.tables import date_parsing, number_parsing
from experiments.data.tables.categorical import INTEGER_AS_FLOAT, as_categories
from experiments.data.tables.column_types import cell_error
from experiments.data.tables.reader import Sheet
from experiments.data.tables.time_column import ADVICE
from mlpcore.arrays import Array

DAY = 86_400  # seconds
SPREADSHEET_1970 = 25_569  # a spreadsheet's number for 1 January 1970


def replace_dates(sheet: Sheet, name: str, orders: Sequence[str] = ()) -> list[str]:
    """Replace a column's dates with the days since 1970. A blank stays a missing number.

    Args:
        sheet: the table, which is changed.
        name: the column.
        orders: of day, month and year that fit the training table, such as "dmy". They settle 01/02/2024.

    Returns:
        The orders that fit this column.

    Raises:
        InputError: if a cell is no date, or could be two.
    """
    name = sheet.column(name, "dates")
    cells = as_categories(sheet.cells[name].astype(object))
    spellings = [INTEGER_AS_FLOAT.sub(r"\1", cell) for cell in cells.cat.categories]
    codes = cells.cat.codes.to_numpy()
    found = date_parsing.readings_by_order(spellings, orders)
    first, *others = found.values()
    days = np.where(np.isnan(first), _numbers_as_days(spellings), first / DAY)
    is_unread = np.isnan(days) & ~np.array([number_parsing.is_missing(cell) for cell in spellings])
    if is_unread[codes].any():
        cause = "is not a date, or is not in the order of the other dates."
        raise cell_error(sheet, name, is_unread[codes], f"{cause}\n{ADVICE}")
    for other in others:
        if (differs := np.abs(first - other)[codes] > 0).any():
            raise cell_error(sheet, name, differs, f"could be either of two dates.\n{ADVICE}")
    sheet.cells[name] = days[codes]
    return [order for order in found if order in date_parsing.ORDERS]


def _numbers_as_days(spellings: list[str]) -> Array:
    """Read a spreadsheet's day numbers, and Unix times in seconds or smaller units. Anything else is NaN."""
    numbers = np.array([number_parsing.parse(cell, ".") for cell in spellings], float)
    days = np.where((numbers > 10_000) & (numbers < 60_000), numbers - SPREADSHEET_1970, np.nan)
    for unit in (1, 1e3, 1e6, 1e9):
        days = np.where((numbers > 1e8 * unit) & (numbers < 1e10 * unit), numbers / unit / DAY, days)
    return days
