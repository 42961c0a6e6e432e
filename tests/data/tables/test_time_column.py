"""Splitting a table in the order of its `time` column."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from experiments import run_sweep
from experiments.data.loading import load
from mlpcore.errors import InputError

RNG = np.random.default_rng(0)
WALKS = pd.DataFrame(RNG.normal(size=(600, 6)).cumsum(axis=0), columns=[*"abcde", "label"])
WALKS = WALKS.assign(date=pd.date_range("2022-01-01", periods=600))
SHUFFLED = WALKS.sample(frac=1, random_state=0)
SHOPS = SHUFFLED.assign(
    date=SHUFFLED["date"][SHUFFLED.index // 10].to_numpy(), shop=[f"s{n % 10}" for n in SHUFFLED.index]
)


@pytest.fixture
def sweep(tmp_path):
    return lambda **keys: run_sweep(results=tmp_path, n_jobs=1, report=False, **{"data": SHUFFLED, "seeds": 2} | keys)


def test_neighbours_lose_their_score_once_the_warning_is_followed(sweep):
    keys = {"objective": KNeighborsRegressor(), "metric": "r2"}
    leaky, forward = sweep(**keys), sweep(**keys, time="date")
    assert leaky.summary["test_r2_mean"][0] > 0.9
    assert "time='date'" in next(finding for finding in leaky.findings if "close in date" in finding)
    rows, labels = WALKS[[*"abcde"]], WALKS["label"]
    later = KNeighborsRegressor().fit(rows[:432], labels[:432]).score(rows[480:], labels[480:])
    assert forward.summary["test_r2_mean"][0] == pytest.approx(later, rel=1e-5)
    guessing = DummyRegressor().fit(rows[:480], labels[:480]).score(rows[480:], labels[480:])
    assert later < 0
    assert yaml.safe_load((forward.folder / "config.yaml").read_text())["data"]["guess_score"] == pytest.approx(
        guessing
    )
    assert "close in date" not in str(forward)


def test_an_estimators_fold_trains_on_earlier_rows_alone(sweep):
    trials = sweep(objective=KNeighborsRegressor(), metric="r2", time="date", folds=2, test=0).trials
    rows, labels = WALKS[[*"abcde"]], WALKS["label"]
    first = KNeighborsRegressor().fit(rows[:200], labels[:200]).score(rows[200:400], labels[200:400])
    assert trials["val_r2"][0] == pytest.approx(first, rel=1e-5)


def test_a_networks_fold_trains_on_earlier_rows_alone(sweep):
    result = sweep(time="date", folds=2, test=0, recipe="modern", hidden=4, epochs=1, engine="numpy")
    means = [member.scaling.target_mean for member in result.best.members]
    assert means == pytest.approx([WALKS["label"][:end].mean() for end in (200, 400)])


def test_the_form_and_order_of_a_table_change_nothing(tmp_path):
    whole = SHOPS.round(dict.fromkeys([*"abcde", "label"], 3))
    whole[::-1].to_csv(tmp_path / "a.csv", index=False, date_format="%d.%m.%Y")
    unix = whole.assign(date=whole["date"].astype("int64"))
    forms = [whole, str(tmp_path / "a.csv"), whole.sort_index().set_index("date"), unix]
    for group in (None, "shop"):
        assert len({load(form, time="date", group=group).fingerprint for form in forms}) == 1


def test_test_rows_are_later_and_of_other_groups():
    source = load(SHOPS, time="date", group="shop")
    assert (source.n_fit, source.n_test) == (8 * 48, 2 * 12)
    assert source.times[: source.n_fit].max() < source.times[source.n_fit :].min()
    assert not set(source.groups[: source.n_fit]) & set(source.groups[source.n_fit :])
    assert any("left out 192 rows" in note for note in source.notes)


def test_a_given_test_set_stays_whole_and_settles_the_order_of_day_and_month():
    days = [f"{day}/{month}/2024" for month in (1, 2) for day in range(1, 13)]
    source = load(WALKS[:24].assign(date=days)[::-1], time="date", test_data=WALKS[24:25].assign(date="13/2/2024"))
    assert source.n_test == 1
    assert source.labels.tolist() == WALKS["label"][:25].tolist()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"data": WALKS[:24].assign(date=["01/02/2024", "02/01/2024"] * 12)}, "1 February 2024 or 2 January 2024"),
        ({"data": WALKS[:24].assign(date=["13/01/2024"] * 23 + ["01/14/2024"])}, "line 24: '01/14/2024'"),
        ({"data": WALKS[:24].assign(date=[1032024, 28022024] * 12)}, "cannot be read as a date"),
        ({"data": WALKS.assign(date=WALKS["date"].where(WALKS.index != 6))}, "line 7: .* gives no time"),
        ({"data": WALKS.assign(date=2024)}, "has one value"),
        ({"data": WALKS.assign(date=WALKS.index // 150), "folds": 3}, "too few different times for fold 2"),
        ({"data": WALKS.assign(label=WALKS.index // 200), "folds": 3}, "two different labels to train on for fold 0"),
        ({"data": WALKS[100:], "test_data": WALKS[:100]}, "is earlier than the last row"),
        ({"data": WALKS[:500], "test_data": WALKS[500:].drop(columns="date")}, "no column 'date' for time"),
        ({"data": (np.zeros((9, 2)), np.arange(9) % 2)}, "not a table"),
        ({"time": "label"}, "time names label, which is the label"),
    ],
)
def test_what_cannot_be_split_forward_is_refused(sweep, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(**{"time": "date"} | keys)
