import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest

from experiments.benchmark import multiply_add_peak, plot, table_accuracy, training_speed, yardstick
from mlpcore.errors import InputError
from tests.helpers import customers


def test_the_peers_do_the_same_work(monkeypatch):
    monkeypatch.setattr(
        training_speed, "WORKS", {name: spec for name, spec in training_speed.WORKS.items() if spec.hidden == (20,)}
    )
    table = pd.DataFrame(training_speed.measure(n_rows=1000, repeats=1))
    table = table[~table["contender"].isin(["mlp-sweep, shuffled", "the multiply-add peak"])]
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
    errors = {row.contender: row.value for row in table_accuracy.measure(tmp_path, 1) if row.work == "churn"}
    assert errors == pytest.approx({"study=tabular": 100, "linear": 100, "boosting": 100}, abs=8)


def test_each_repeat_on_the_tables_has_its_own_seed(tmp_path, monkeypatch):
    monkeypatch.setattr(table_accuracy, "_contenders", lambda _: {"guess": lambda problem: 1.0 + 2 * problem.seed})
    for name, truth in {"a": 0, "b": 5}.items():
        pd.DataFrame({"x": 0, "target": range(30)}).to_csv(tmp_path / f"{name}.train.csv", index=False)
        pd.DataFrame({"x": 0, "target": [truth]}).to_csv(tmp_path / f"{name}.test.csv", index=False)
    a, b, both, *_ = table_accuracy.measure(tmp_path, 2)  # the errors are 1 and 3, and then 4 and 2
    assert (a.value, a.error, b.value, b.error) == pytest.approx((2, 1, 3, 1))
    assert both.value == pytest.approx((4**0.5 + 6**0.5) / 2)


def test_the_peak_is_scaled_to_the_multiply_adds_of_an_epoch(monkeypatch):
    monkeypatch.setattr(multiply_add_peak.time, "perf_counter", iter([0.0, 1.0]).__next__)
    monkeypatch.setattr(multiply_add_peak, "TURNS", 1)
    seconds, _ = multiply_add_peak.seconds_at_peak((3, 4, 2), np.array([[1, 0, 0], [1, 1, 0]]))
    monkeypatch.undo()
    in_a_turn = multiply_add_peak.CHAINS * multiply_add_peak.JOINED * multiply_add_peak.LANES
    assert seconds * in_a_turn == pytest.approx(2 * 3 * 4 + 3 * 2 * 4 * 2)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_yardstick_gets_its_width_and_mnist(tmp_path, monkeypatch):
    monkeypatch.setattr(yardstick, "WIDTHS", (7,))
    monkeypatch.setattr(yardstick, "EPOCHS", 1)
    source = tmp_path / "count.c"
    source.write_text(
        '#include <stdio.h>\nint main(void) { int n = 0; while (getchar() != EOF) n++; printf("%d.%d", n, H); }'
    )
    theirs, ours = yardstick.measure(source, repeats=1)
    assert (theirs.contender, ours.contender) == ("count.c", "mlp-sweep")
    assert theirs.value == 16 + 60_000 * 784 + 8 + 60_000 + 0.7
    source.write_text("not C")
    with pytest.raises(InputError, match="does not compile"):
        yardstick.measure(source, repeats=1)
