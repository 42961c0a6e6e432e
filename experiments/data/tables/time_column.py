"""The order of a table's rows in time: from the column that `time` names, or from dates that it does not name."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import date_parsing, number_parsing
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import cell_error, to_numbers
from experiments.data.tables.reader import Sheet
from mlpcore.arrays import Array
from mlpcore.errors import InputError

SAMPLE_ROWS = 5000  # of a date column that `time` does not name, only the first rows are read
YEAR_LAST = re.compile(r"([0-3]?\d[0-3]\d|[01]?\d\.)(19|20)\d\d")  # 01032024 and 03.2024 do not sort as numbers
ADVICE = "Write the dates year first, as in 2024-03-01."


def read_times(sheets: list[Sheet], name: str) -> Array:
    """Read the column `name`, which holds dates or numbers, from the table and any test table.

    Returns:
        (rows of all the sheets,) each row's place among the distinct times, counted from 0.

    Raises:
        InputError: if a time is missing, unreadable or ambiguous, or if a test row is earlier than a training row.
    """
    names = [sheet.column(name, "time") for sheet in sheets]
    cells = as_categories(
        pd.concat([sheet.cells[own].astype(object) for sheet, own in zip(sheets, names, strict=True)])
    )
    cells = cells.cat.remove_unused_categories()
    spellings, codes = list(cells.cat.categories), cells.cat.codes.to_numpy()
    ends = np.cumsum([len(sheet.cells) for sheet in sheets])

    def refuse(wrong: Array, cause: str) -> None:
        for sheet, own, part in zip(sheets, names, np.split(wrong, ends[:-1]), strict=True):
            if part.any():
                raise cell_error(sheet, own, part, cause)

    blank = np.array([number_parsing.is_missing(cell) for cell in spellings])
    refuse(blank[codes], "gives no time, so the row cannot be put in order.\nFill it in, or remove the row.")
    if _are_numbers(spellings):
        times = np.concatenate([to_numbers(sheet, own) for sheet, own in zip(sheets, names, strict=True)])
    else:
        first, *others = date_parsing.readings(spellings)
        refuse(np.isnan(first)[codes], f"cannot be read as a date, or is not in the order of the others.\n{ADVICE}")
        for other in others:
            differs = (first != other)[codes]
            days = (pd.Timestamp(one[codes[differs.argmax()]], unit="s") for one in (first, other))
            refuse(differs, f"could be {' or '.join(f'{day.day} {day:%B %Y}' for day in days)}.\n{ADVICE}")
        times = first[codes]

    is_early_test_row = (np.arange(len(times)) >= ends[0]) & (times < times[: ends[0]].max())
    cause = f"is earlier than the last row of {sheets[0].name}."
    refuse(
        is_early_test_row, f"{cause}\nWith time={name}, test rows come last. Join the tables, and leave test_data out."
    )
    if not np.ptp(times[: ends[0]]):
        raise InputError(f"time={name} has one value, so no rows are later than others. Name another column.")
    return np.unique(times, return_inverse=True)[1]


def sampled_dates(sheet: Sheet, names: list[str], n_rows: int) -> dict[str, Array]:
    """For each of these columns that holds dates, (n_rows,) times that sort as they do. A numeric column is trusted.

    A row that was not read is NaN. An ambiguous column is read in one of the ways that fit.
    """
    dates = {}
    for name in names:
        cells, times = sheet.cells[name].iloc[:SAMPLE_ROWS], np.full(n_rows, np.nan)
        if is_text(cells):
            codes, spellings = pd.factorize(cells)
            times[: len(cells)] = date_parsing.readings(list(spellings))[0][codes]
        else:
            times[: len(cells)] = cells
        if np.isfinite(times).sum() > len(cells) / 2:
            dates[name] = times
    return dates


def _are_numbers(spellings: list[str]) -> bool:
    """Whether most cells are numbers that grow with time, such as years, steps, Unix times or 20240301."""
    sample = spellings[:: len(spellings) // SAMPLE_ROWS + 1]
    is_number = [number_parsing.is_number(cell) for cell in sample]
    return 2 * sum(is_number) > len(sample) and not all(map(YEAR_LAST.fullmatch, sample))
