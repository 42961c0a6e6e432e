import numpy as np
import pytest

from experiments.stats.early_stopping import likely_final, score_floors
from tests.helpers import sql
from tests.strategies.made_up import SQUARE, learning, slow_starter, truth


@pytest.mark.parametrize(("method", "compute"), [("bayes", 55), ("random", 30), ("tpe", 30)])
def test_runs_that_lag_are_stopped_and_charged_for_their_steps(search, method, compute):
    found = search(SQUARE, objective=learning, search=method, prune=True, compute=compute, seeds=3)
    trials, pruned = found.trials, found.trials.query("status == 'pruned'")
    assert len(pruned) >= 2
    assert pruned["score"].isna().all()
    assert len(found.curves) / 10 == pytest.approx(trials["compute"].sum())
    assert trials["compute"].sum() <= compute
    assert truth(**found.best_params) > 0.85
    assert set(pruned["x"]).isdisjoint(found.summary["x"])


def test_a_pruned_generator_is_closed_and_is_not_taken_for_a_whole_run(search, tmp_path):
    def train(x, y, seed):
        try:
            yield from learning(x, seed, y)
        finally:
            (tmp_path / f"closed {seed}").touch()

    trials = search(SQUARE, objective=train, compute=20).trials
    assert len(list(tmp_path.glob("closed *"))) == len(trials)
    pruned = trials.query("status == 'pruned'").iloc[0]
    assert sql(tmp_path / "results/trials.db", "SELECT 1 FROM trials WHERE status = 'pruned'")
    whole = search(objective=train, search="grid", x=pruned["x"], y=pruned["y"], seed=pruned["seed"])
    assert (whole.trials["status"].tolist(), len(whole.curves)) == (["ok"], 10)


def test_nothing_is_stopped_where_early_scores_mislead_or_prune_is_off(search):
    misled = search(SQUARE, objective=slow_starter, compute=25)
    assert set(misled.trials["status"]) == {"ok"}
    assert any("did not predict" in finding for finding in misled.findings)
    assert set(search(SQUARE, objective=learning, compute=25, prune=False).trials["status"]) == {"ok"}
    assert set(search(SQUARE, objective=learning, search="tpe", budget=12).trials["status"]) == {"ok"}


def test_the_network_is_pruned_too(sweep):
    found = sweep({"lr": "tag(log,interval(0.00001,0.3))"}, search="bayes", compute=40, epochs=10, metric="log_loss")
    pruned = found.trials.query("status == 'pruned'")
    assert len(pruned)
    assert (pruned["compute"] <= 0.5).all()
    assert found.best is not None


def test_unrelated_early_scores_seldom_get_a_floor():
    rng = np.random.default_rng(0)
    assert sum(bool(score_floors(list(curves), curves[:, -1])) for curves in rng.normal(size=(200, 10, 2))) <= 2


def test_a_stopped_run_stands_for_the_runs_that_were_like_it():
    curves = [np.array([start, start]) for start in (0, 1, 2, 8, 9, 10)]
    assert likely_final(np.array([1.2]), curves, np.array([5, 7, 6, 20, 21, 22])) == 6
