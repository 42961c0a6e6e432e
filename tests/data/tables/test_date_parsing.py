import numpy as np
import pandas as pd
import pytest

from experiments.data.tables.date_parsing import readings

TIMES = pd.date_range("1999-12-20 07:05", periods=60, freq="31h")


def as_times(seconds):
    return list(pd.to_datetime(seconds, unit="s"))


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d. %m. %Y."),
        *("%d-%b-%y", "%B %d, %Y", "%A, %dth %B %Y", "%Y %b %d"),
        *("%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y, %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S GMT"),
    ],
)
def test_what_strftime_wrote_is_read_back(form):
    (seconds,) = readings(list(TIMES.strftime(form)))
    assert as_times(seconds) == list(TIMES if "%M" in form else TIMES.normalize())


def test_months_quarters_and_time_zones():
    cells = ["2024-04", "04/2024", "Apr 2024", "2024Q2", "Q2 2024", "2024-04-01 02:00+02:00", "31/3/2024 19:00 -0500"]
    assert as_times(readings(cells)[0]) == [pd.Timestamp("2024-04-01")] * len(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "03/04/2024"],
        ["24/01/15", "24/01/28"],
        ["18/01/01", "24/02/01"],
        ["15/03/55", "15/03/75", "15/03/95"],
    ],
    ids=["day or month", "year first or last", "monthly, year first", "century"],
)
def test_an_ambiguous_column_has_several_readings(cells):
    assert len(readings(cells)) > 1


@pytest.mark.parametrize("cell", ["March 1", "Mar-24", "9:30", "2024-02-30", "2024-13-01", "1/3/2024 25:00", "now", ""])
def test_nothing_is_made_up(cell):
    assert np.isnan(readings([cell])).all()
