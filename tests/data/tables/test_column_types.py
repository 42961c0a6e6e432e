"""Which columns are features, and what their values mean later."""

import numpy as np
import pandas as pd
import pytest

from experiments.data.new_rows import read_rows
from experiments.data.tables.row_numbers import are_row_numbers
from mlpcore.errors import InputError
from tests.helpers import customers

TABLE = customers(120)
RNG = np.random.default_rng(0)
SERIALS = {
    "one row deleted": np.delete(np.arange(1, 122), 50),
    "most rows deleted": np.sort(RNG.choice(600, 120, replace=False)),
    "shuffled": RNG.choice(200, 120, replace=False) + 7000,
    "falling": np.delete(np.arange(5121, 5000, -1), 9),
    "a block for each class": np.concatenate([1000 * block + np.arange(40) for block in (1, 2, 3)]),
    "a row twice": np.sort([*range(119), 7]),
}


def with_column(values):
    return TABLE.assign(thing=values).to_csv(index=False)


@pytest.mark.parametrize("name", SERIALS)
def test_row_numbers_are_known_by_their_values(read, name):
    source = read(with_column(SERIALS[name]))
    assert source.raw.shape[1] == 5
    assert "set aside: thing (row numbers)" in source.notes


def test_an_index_that_was_saved_three_times(read):
    table = TABLE.set_axis(RNG.choice(10**5, 120, replace=False))
    for name in ("Unnamed: 0", "Unnamed: 0.1"):
        table.insert(0, name, RNG.choice(10**5, 120, replace=False))
    assert read(table.to_csv()).fingerprint == read(TABLE.to_csv(index=False)).fingerprint


@pytest.mark.parametrize(
    "values",
    [np.sort(RNG.choice(10**5, 120, replace=False)), np.arange(120) * 10, np.arange(120) // 3, np.arange(120) % 60],
    ids=["sorted incomes", "doses", "patients", "restarted"],
)
def test_a_doubtful_column_is_kept_and_named(read, values):
    source = read(with_column(values))
    assert source.raw.shape[1] == 6
    assert any("drop=[thing]" in note for note in source.notes)


def test_measurements_are_not_taken_for_row_numbers_even_when_sorted():
    rng, taken = np.random.default_rng(1), []
    for n in (15, 30, 100, 1000):
        for spread in np.geomspace(3, 1e5, 100):
            for values in (rng.normal(0, spread, n), rng.uniform(0, spread, n), rng.exponential(spread, n)):
                taken += [are_row_numbers("x", values.round()), are_row_numbers("x", np.sort(values.round()))]
    assert np.mean(taken) < 0.002


def test_a_name_alone_does_not_make_row_numbers(read):
    source = read(TABLE.rename(columns={"age": "NO"}).to_csv(index=False))
    assert source.raw.shape[1] == 5
    assert not any("NO" in note for note in source.notes)


@pytest.fixture
def later(read, tmp_path):
    """Train on two spellings; the features of two later ones, those of the first two, and the notes."""

    def later(trained, new, sep=","):
        table = pd.DataFrame({"x": trained * 6, "u": 1, "churn": ["a", "b"] * 6})
        source = read(table.to_csv(index=False, sep=sep))
        pd.DataFrame({"x": new, "u": 1}).to_csv(tmp_path / "new.csv", index=False, sep=sep)
        raw, sheet = read_rows(tmp_path / "new.csv", source.table, 0, None, None)
        return raw.tolist(), [source.raw[source.labels == at][0].tolist() for at in (0, 1)], sheet.notes

    return later


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (["True", "False"], ["1", "0"]),
        (["TRUE", "FALSE"], ["1.0", "0.0"]),
        (["1", "0"], ["true", "False"]),
        (["yes", "no"], ["True", "False"]),
        (["007", "012"], ["7", "12"]),
    ],
)
def test_a_value_means_the_same_at_prediction(later, trained, new):
    found, expected, notes = later(trained, new)
    assert found == expected
    assert found[0] != found[1]
    assert not notes


def test_the_decimal_mark_of_training_settles_a_later_table(later):
    assert later(["1.234", "0,5"], ["1.234", "2"], "\t")[0] == [[1234, 1], [2, 1]]


def test_what_may_not_mean_the_same_is_said(later, read):
    assert later(["f", "m"], ["0", "23"])[2] == ["x: a category unseen in training in 2 of the rows, such as '0'"]
    assert "% signs in training and not here" in later(["40%", "50%"], ["0.4", "0.5"])[2][0]
    with pytest.raises(InputError, match=r"line 3: '0\.5' in column thing has no % sign"):
        read(with_column(["40%", "0.5"] * 60))


def test_true_and_1_in_one_column_are_one_value(read):
    mixed = ["True", "0", "1", "False"] * 30
    source = read(TABLE.assign(thing=mixed, churn=mixed).to_csv(index=False))
    assert source.table["columns"][-1].categories == ["false", "true"]
    assert source.classes == ("0", "True")
