import pandas as pd
import pytest

from experiments.benchmark import plot, training


def test_the_peers_do_the_same_work(monkeypatch):
    monkeypatch.setattr(
        training, "WORKS", {name: spec for name, spec in training.WORKS.items() if spec.hidden == (20,)}
    )
    table = pd.DataFrame(training.measure(n_rows=1000, repeats=1)).query("contender != 'mlp-sweep, shuffled'")
    assert {"mlp-sweep", "numpy loop", "scikit-learn"} <= set(table["contender"])
    for _, rows in table.groupby("work"):
        assert rows["accuracy"].tolist() == pytest.approx([rows["accuracy"].iloc[0]] * len(rows), abs=0.005)
    assert plot.ratios(table.assign(ratio=table["value"])).startswith(b"\x89PNG")
