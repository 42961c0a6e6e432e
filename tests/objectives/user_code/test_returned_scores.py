from functools import partial

import pytest

from experiments import run_sweep


@pytest.fixture
def sweep(tmp_path):
    return partial(run_sweep, {"x": [1, 2]}, results=tmp_path, n_jobs=1, report=False, seeds=2)


def test_text_is_a_column_nested_names_are_joined_and_the_rest_is_left_out(sweep, capsys):
    def train(x):
        return {"status": "ok", "eval": {"acc": x / 10, "by": "=me"}, "model": object(), "curve": [1, 2], "no": None}

    for _ in ("trained", "stored"):
        found = sweep(objective=train)
        columns = ["x", "seed", "status", "eval.acc", "status_returned", "eval.by", "no", "seconds", "evidence"]
        assert list(found.trials) == columns
        assert found.trials.loc[3, columns[:6]].tolist() == [2, 1, "ok", 0.2, "ok", "=me"]
    assert capsys.readouterr().err.count("train was not run for 4 stored trials.") == 1


def test_none_for_the_metric_counts_as_nan(sweep):
    found = sweep(objective=lambda x: {"acc": 0.5 if x == 1 else None, "size": 3}, metric="acc")
    assert found.trials["status"].tolist() == ["ok", "ok", "diverged", "diverged"]


def test_a_dict_with_no_number_fails(sweep):
    assert "it gave {'status': 'ok'}" in sweep(objective=lambda x: {"status": "ok"}).findings[0]


@pytest.mark.parametrize(
    ("name", "minimize", "winner"),
    [("val_loss", None, 1), ("RMSE", None, 1), ("val_loss", False, 2), ("neg_log_loss", None, 2), ("acc", None, 2)],
)
def test_a_name_that_means_a_loss_is_minimised(sweep, name, minimize, winner):
    found = sweep(objective=lambda x: {name: x}, minimize=minimize)
    assert found.summary["x"][0] == winner
    assert any("taken as better, because of its name" in finding for finding in found.findings) == (winner == 1)
