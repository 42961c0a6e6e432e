import numpy as np
import pandas as pd
import pytest

from experiments.data.loading import load
from mlpcore.errors import InputError
from tests.helpers import customers

TABLE = customers(120)
X = np.random.default_rng(0).normal(size=(120, 2))


@pytest.mark.parametrize(
    ("y", "task", "n_classes"),
    [
        (np.arange(120) % 40, "auto", 40),  # three rows each
        (np.arange(120) % 41, "auto", 0),
        (np.arange(120) % 7, "auto", 7),
        (np.arange(120) % 7, "regression", 0),
        (np.arange(120) % 41, "classification", 41),
        (np.arange(120) % 4 / 2, "auto", 4),
        (X[:, 0], "auto", 0),
    ],
)
def test_numbers_are_classes_until_they_seldom_repeat(y, task, n_classes):
    table, arrays = load(pd.DataFrame(X).assign(label=y), task=task), load((X, y), task=task)
    assert len(table.classes) == n_classes
    assert table.fingerprint == arrays.fingerprint
    assert sorted(np.array(table.class_values)[table.labels] if n_classes else table.labels) == sorted(y)


def test_a_target_is_read_as_people_write_it(read):
    written = TABLE.assign(spend=[f"{1000 * value:,.1f} €".translate({44: ".", 46: ","}) for value in TABLE["spend"]])
    written.loc[5, "spend"] = "n/a"
    source = read(written.to_csv(sep=";", index=False), "spend")
    np.testing.assert_allclose(np.sort(source.labels), np.sort(1000 * TABLE["spend"].drop(5)))
    assert "left out rows with no label (1), from line 7" in source.notes
    written.loc[5, "spend"] = "ask"
    with pytest.raises(InputError, match="line 7: 'ask' in column spend"):
        read(written.to_csv(sep=";", index=False), "spend")


def test_a_rare_class_is_a_note_and_is_trained_on():
    source = load(TABLE.assign(churn=["maybe", *TABLE["churn"][1:]]), "churn")
    assert source.counts[source.classes.index("maybe")] == 1
    assert "'maybe' (1)" in source.notes[0]


def test_dropped_and_group_columns_are_no_features():
    wider = TABLE.assign(Secret=TABLE["churn"], shop=np.arange(120) % 15)
    assert load(wider, "churn", drop=("secret", "shop")).fingerprint == load(TABLE, "churn").fingerprint
    grouped = load(wider, "churn", drop=("secret",), group="shop", test=0.4)
    assert grouped.raw.shape == (120, 5)
    assert grouped.n_test == 48
    assert not set(grouped.groups[:72]) & set(grouped.groups[72:])


def test_the_frame_has_the_rows_of_the_features_as_they_were_written():
    notes = [f"note number {at}" for at in range(120)]
    source = load(TABLE.assign(id=range(120), note=notes), "churn", as_frame=True)
    assert list(source.frame) == ["age", "spend", "plan", "note"]
    assert source.frame["spend"].tolist() == source.raw[:, 1].tolist()
    rows = [notes.index(note) for note in source.frame["note"]]
    assert source.frame["plan"].tolist() == TABLE["plan"][rows].tolist()


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [("iris", (150, 4), 3), ("wine", (178, 13), 3), ("breast_cancer", (569, 30), 2), ("diabetes", (442, 10), 0)],
)
def test_named_tables_give_way_to_files(name, shape, n_classes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = load(name)
    assert (source.raw.shape, len(source.classes), source.notes) == (shape, n_classes, ())
    TABLE.to_csv(name, index=False)
    assert len(load(name, "churn").raw) == 120


@pytest.mark.parametrize(
    ("data", "keys", "words"),
    [
        (TABLE, {"label": "churn", "task": "regression"}, "needs numbers"),
        (TABLE.assign(spend=1.5), {"label": "spend", "task": "regression"}, "1.5 in every row"),
        (TABLE, {"label": "churn", "drop": ("agee",)}, "Did you mean age"),
        (TABLE, {"label": "churn", "drop": ("churn",)}, "which is the label"),
        (TABLE, {"label": "churn", "drop": ("age", "spend", "plan")}, "no column to learn from"),
        (TABLE.assign(shop="a"), {"label": "churn", "group": "shop"}, "has one value"),
        (TABLE, {"label": "churn", "test_data": TABLE, "test": 0}, "comes with its own"),
        ((X, X[:, 0]), {"group": "shop"}, "not a table"),
    ],
)
def test_what_cannot_be_done_is_refused(data, keys, words):
    with pytest.raises(InputError, match=words):
        load(data, **keys)
