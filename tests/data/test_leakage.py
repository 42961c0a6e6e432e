import numpy as np
import pandas as pd
import pytest

from experiments.data.leakage import find_leaks
from experiments.data.loading import load
from tests.helpers import customers

TABLE = customers(400).rename(columns={"churn": "label"})
RNG = np.random.default_rng(0)
LEFT = TABLE["label"] == "yes"


def leaks(data, **keys):
    source = load(data, **keys)
    return find_leaks(source, source.splitter(0.1, None).held())


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.sort_values("label").assign(flag=0, wave=np.arange(400) % 2),
        pd.DataFrame(RNG.integers(3, size=(400, 5)), columns=[*"abcd", "label"]),  # its rows repeat by chance
        TABLE.assign(shop_id=np.arange(400) % 4),
        *("iris", "wine", "breast_cancer", "digits", "diabetes"),
    ],
    ids=lambda data: data if isinstance(data, str) else "table",
)
def test_an_honest_table_has_none(data):
    assert leaks(data) == []


def test_copied_rows_are_counted():
    (leak,) = leaks(TABLE[:300], test_data=TABLE[280:])
    assert leak.text.startswith("20 of the 120 test rows are copies")
    assert "validation rows" in leaks(pd.concat([TABLE, TABLE]), test=0)[0].text


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient", np.arange(400) // 4),
        ("visitor_id", np.arange(400) // 2),
        ("who", [f"P{n // 4:03}" for n in range(400)]),
    ],
)
def test_an_id_on_both_sides_is_named_until_it_is_the_group(name, ids):
    assert [leak[1:] for leak in leaks(TABLE.assign(**{name: ids}))] == [("group", name)]
    assert leaks(TABLE.assign(**{name: ids}), group=name) == []


def test_a_group_that_spans_two_files_is_named():
    table = TABLE.assign(patient=np.arange(400) % 50)
    (leak,) = leaks(table[:300], test_data=table[300:], group="patient")
    assert "100 of the 100 test rows have a patient" in leak.text
    assert leak.key is None


@pytest.mark.parametrize(
    ("label", "column"),
    [
        ("label", np.where(LEFT, "closed", "open")),
        ("label", np.where(LEFT, RNG.integers(30, size=400), np.nan)),
        ("label", LEFT + RNG.uniform(size=400)),
        ("spend", (TABLE["spend"] * 1.19).round(1)),
    ],
)
def test_a_column_that_gives_the_label_away_is_named(label, column):
    assert [leak[1:] for leak in leaks(TABLE.assign(later=column), label=label)] == [("drop", "later")]


DAYS = pd.date_range("2023-01-01", periods=400)
WALK = np.random.default_rng(1).normal(size=400).cumsum()
SHOP_WALKS = np.random.default_rng(1).normal(size=(40, 10)).cumsum(axis=0).ravel()


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"day": DAYS, "label": WALK}, {}),
        ({"day": DAYS.strftime("%m/%d/%Y"), "label": np.median(WALK) < WALK}, {"drop": ("day",)}),
        ({"day": DAYS.strftime("%Y%m%d").astype(int), "label": WALK}, {}),
        ({"day": DAYS[:40].repeat(10), "label": SHOP_WALKS, "shop": [*"abcdefghij"] * 40}, {}),
    ],
)
def test_a_date_whose_neighbours_are_alike_is_named_until_it_is_the_time(columns, keys):
    table = TABLE.assign(**columns).sample(frac=1, random_state=0)
    assert [leak[1:] for leak in leaks(table, **keys)] == [("time", "day")]
    assert leaks(table, **keys, time="day") == []


def test_a_date_that_tells_nothing_is_not_named():
    assert leaks(TABLE.assign(day=DAYS)) == []
    assert leaks(TABLE.assign(day=DAYS[:4].repeat(100)).sort_values("label")) == []
