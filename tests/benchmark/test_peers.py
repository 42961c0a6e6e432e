from functools import partial

import pandas as pd
import pytest

from experiments.benchmark import plot, table_accuracy, training_speed
from tests.helpers import customers


def test_the_peers_do_the_same_work(monkeypatch):
    monkeypatch.setattr(
        training_speed, "WORKS", {name: spec for name, spec in training_speed.WORKS.items() if spec.hidden == (20,)}
    )
    table = pd.DataFrame(training_speed.measure(n_rows=1000, repeats=1)).query("contender != 'mlp-sweep, shuffled'")
    assert {"mlp-sweep", "numpy loop", "scikit-learn"} <= set(table["contender"])
    for _, rows in table.groupby("work"):
        assert rows["accuracy"].tolist() == pytest.approx([rows["accuracy"].iloc[0]] * len(rows), abs=0.005)
    assert plot.plot_ratios(table.assign(ratio=table["value"])).startswith(b"\x89PNG")


def test_every_contender_is_scored_on_a_tables_test_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(table_accuracy, "run_sweep", partial(table_accuracy.run_sweep, epochs=3))
    monkeypatch.setattr(table_accuracy, "find_spec", lambda _: None)
    table = customers().rename(columns={"churn": "target"})
    table.to_csv(tmp_path / "churn.train.csv.gz", index=False)
    reversed_labels = table["target"].map({"yes": "no", "no": "yes"})
    table.assign(target=reversed_labels).to_csv(tmp_path / "churn.test.csv.gz", index=False)
    errors = {row.contender: row.value for row in table_accuracy.measure(tmp_path) if row.work == "churn"}
    assert errors == pytest.approx({"study=tabular": 100, "linear": 100, "boosting": 100}, abs=8)
