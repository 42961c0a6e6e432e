"""Reading dates and times from text. One order of day, month and year must fit a whole column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlpcore.arrays import Array

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, None)}
ORDERS = ("dmy", "mdy", "ymd")  # of day, month and year
ISO_DATE = r"\d{4}-\d\d-\d\d"
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
# The end of a cell, such as T09:30:15Z or ", 9:30 pm". It captures the time of day, with any time zone.
CLOCK = re.compile(
    r"(?:t|,? |, ?| at )(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+][\d:]{2,5}))?)$"
)
SEPARATOR = re.compile(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., ]+")
QUARTER = re.compile(r"(?=.*q([1-4]))(?:q\d[- /]?)?(\d{4})(?:[- /]?q\d)?")  # 2024Q1 or Q1 2024
FIRST_SHORT_YEAR = 1969  # a year of two digits is in the century from this one, as in POSIX
MAX_SHORT_YEARS_SPAN = 50 * 365.25 * 86_400  # seconds. Over a longer span, such a year's century is in doubt


def readings(spellings: Sequence[str]) -> list[Array]:
    """Read a column's cells as dates, in each order of day, month and year that fits the most of them.

    Returns:
        One array if the order is clear, and more if it is ambiguous. Each is (spellings,) seconds since 1970, with NaN
        for a cell that is no date. A time without a zone counts as UTC.

    Example:
        >>> [(seconds / 86_400).tolist() for seconds in readings(["1970-01-03", "2 Jan 1970, 12:00", "soon"])]
        [[2.0, 1.5, nan]]
        >>> len(readings(["01/02/2024", "13/02/2024"])), len(readings(["01/02/2024", "12/02/2024"]))
        (1, 2)
    """
    return list({seconds.tobytes(): seconds for seconds in readings_by_order(spellings).values()}.values())


def readings_by_order(spellings: Sequence[str], orders: Sequence[str] = ()) -> dict[str, Array]:
    """Like `readings`, under the name of each order that fits. If `orders` are given, no other is tried."""
    cells = pd.Series(spellings, dtype=str)
    standard = _seconds(cells.where(cells.str.match(ISO_DATE)), "ISO8601")  # the usual case needs no Python loop
    others = np.flatnonzero(np.isnan(standard))
    parts = [_split(spellings[at]) for at in others.tolist()]

    def read(order: str, century_from: int = FIRST_SHORT_YEAR) -> Array:
        seconds = standard.copy()
        seconds[others] = _seconds([_as_iso(fields, clock, order, century_from) for fields, clock in parts], "mixed")
        return seconds

    found = {order: read(order) for order in orders or ORDERS}
    fewest_failures = min(np.isnan(seconds).sum() for seconds in found.values())
    found = {order: seconds for order, seconds in found.items() if np.isnan(seconds).sum() == fewest_failures}
    # 15/03/24 seldom means 2015. That reading counts only if it brings the dates closest together, or is monthly.
    if "ymd" in found and _span(found["ymd"]) > min(map(_span, found.values())) and not _is_monthly(found["ymd"]):
        del found["ymd"]
    first = next(iter(found))
    if _span(found[first]) > MAX_SHORT_YEARS_SPAN:
        found[f"{first} with earlier years"] = read(first, FIRST_SHORT_YEAR - 50)
    return found


def _split(cell: str) -> tuple[list[str], str]:
    """Divide a cell into the fields of its date, and its time of day."""
    text = WEEKDAY.sub("", " ".join(cell.casefold().split()))
    clock = CLOCK.search(text)
    date = text[: clock.start()] if clock else text
    if quarter := QUARTER.fullmatch(date):
        fields = [quarter[2], str(3 * int(quarter[1]) - 2)]
    elif re.fullmatch(r"(19|20)\d{6}", date):
        fields = [date[:4], date[4:6], date[6:]]
    else:
        fields = SEPARATOR.split(date.rstrip("."))
    return fields, clock[1].upper().replace(",", ".") if clock else ""


def _as_iso(fields: list[str], clock: str, order: str, century_from: int) -> str | None:
    """Write a date year first. `order` applies where the fields do not show theirs. None if they are no date."""
    is_year = [len(field) == 4 and field.isdecimal() for field in fields]
    if len(fields) == 2 and any(is_year):  # a month stands for its first day
        fields, order = [*fields, "1"], "ymd" if is_year[0] else "myd"
    elif len(fields) != 3:
        return None
    elif is_year[0]:
        order = "ymd"
    elif fields[0] in MONTH_NUMBERS:
        order = "mdy"
    elif fields[1] in MONTH_NUMBERS and (is_year[2] or order == "mdy"):
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    month = str(MONTH_NUMBERS.get(month, month))
    if not re.fullmatch(r"(\d\d){1,2} (0?[1-9]|1[0-2]) \d\d?", f"{year} {month} {day}", re.ASCII):
        return None
    full_year = year if len(year) == 4 else century_from + (int(year) - century_from) % 100
    return f"{full_year}-{month:0>2}-{day:0>2} {clock}".strip()


def _seconds(texts: "pd.Series | list[str | None]", form: str) -> Array:
    times = pd.to_datetime(pd.Series(texts, dtype=object), format=form, utc=True, errors="coerce")
    return np.array((times - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds(), float)


def _is_monthly(seconds: Array) -> bool:
    days = pd.to_datetime(seconds[~np.isnan(seconds)], unit="s")
    return bool(days.is_month_start.all() or days.is_month_end.all())


def _span(seconds: Array) -> float:
    known = seconds[~np.isnan(seconds)]
    return float(np.ptp(known)) if len(known) else 0.0
