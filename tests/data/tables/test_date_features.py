import numpy as np
import pandas as pd
import pytest

from experiments.data.loading import load
from experiments.data.new_rows import features_of
from mlpcore.errors import InputError


def table_of(dates):
    return pd.DataFrame({"day": dates * 4, "size": np.arange(4 * len(dates)) ** 0.5}).assign(
        label=lambda table: table.index % 2
    )


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-31", "2024-02-01", ""],
        ["31/01/2024", "01/02/2024", "n/a"],
        ["Jan 31, 2024", "Feb 1, 2024", None],
        [20240131, 20240201, np.nan],
        [45322, 45323, np.nan],
        [1706659200000, 1706745600000, np.nan],
        list(pd.to_datetime(["2024-01-31", "2024-02-01", None])),
    ],
)
def test_every_form_gives_the_same_days(dates):
    source = load(table_of(dates), dates=("day",), test=0)
    np.testing.assert_array_equal(source.raw[:3, 0], [19753, 19754, np.nan])


def test_new_rows_are_read_in_the_training_tables_order():
    new = pd.DataFrame({"day": ["01/02/2024"], "size": 1})
    for dates, days in ((["31/01/1960", "01/03/2024"], 19754), (["01/31/2024", "03/01/2024"], 19724)):
        assert features_of(new, load(table_of(dates), dates=("day",)).table, 2)[0, 0] == days
    with pytest.raises(InputError, match="either of two dates"):
        features_of(new, load(table_of(["2024-01-31", "2024-02-01"]), dates=("day",)).table, 2)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"dates": ("size",)}, "is not a date"),
        ({"dates": ("label",)}, "it is the label"),
        ({"dates": ("day",), "drop": ("day",)}, "it is in drop"),
        ({"dates": ("dya",)}, "no column 'dya'"),
    ],
)
def test_what_is_no_column_of_dates_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        load(table_of(["2024-01-31", "2024-02-01"]), **keys)


def test_dates_are_offered_but_times_of_day_are_not():
    assert "to learn from dates too, add 'dates=[day]'" in load(table_of(["2024-01-31", "2024-02-01"])).notes
    assert "dates=" not in str(load(table_of(["9:30", "10:15"])).notes)
