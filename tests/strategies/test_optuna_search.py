import numpy as np
import optuna
import pandas as pd
import pytest

from experiments.objectives.mlp import trainer
from mlpcore import errors
from tests.strategies.made_up import exact

SPACE = {"lr": "tag(log,interval(0.00001,1))", "hidden": "int(interval(2,30))", "act": ["sigmoid", "tanh"]}


@pytest.mark.parametrize("search", ["random", "tpe"])
def test_a_search_is_repeatable_resumable_and_confirmed_on_fresh_seeds(sweep, tmp_path, monkeypatch, search):
    first = sweep(SPACE, search=search, budget=18)
    explored, confirmed = (first.trials.query(f"stage == '{stage}'") for stage in ("explore", "confirm"))
    assert (len(explored), len(confirmed), len(first.summary)) == (36, 15, 5)
    assert not set(explored["seed"]) & set(confirmed["seed"])
    best = confirmed.groupby(["lr", "hidden", "act"])["val_acc"].mean().max()
    assert first.summary["val_acc_mean"][0] == pytest.approx(best, abs=1e-6)
    assert first.summary["lr"][0] > 0.01
    elsewhere = sweep(SPACE, search=search, budget=18, results=tmp_path / "other", n_jobs=2)
    pd.testing.assert_frame_equal(first.trials.drop(columns="seconds"), elsewhere.trials.drop(columns="seconds"))
    assert set(sweep(SPACE, search=search, budget=4, search_seed=1).trials["lr"]).isdisjoint(first.trials["lr"])
    monkeypatch.delattr(trainer, "train")
    pd.testing.assert_frame_equal(first.trials, sweep(SPACE, search=search, budget=18).trials)


def test_random_search_spreads_evenly_and_warns_at_an_edge(sweep, digits):
    result = sweep(
        {"lr": "interval(0.01,0.17)"}, search="random", budget=16, data=digits, val=0.5, init="glorot", report=True
    )
    rates = result.trials.query("stage == 'explore'")["lr"].unique()
    assert np.histogram(rates, 4, (0.01, 0.17))[0] == pytest.approx(4, abs=1)  # rounding moves one
    assert any("near the highest" in finding for finding in result.findings)
    assert (result.folder / "plots/search.png").exists()


@pytest.mark.parametrize("search", ["random", "tpe"])
def test_hopeless_configurations_are_stopped_early(sweep, search):
    trials = sweep(SPACE, search=search, budget=18, epochs=27).trials
    assert trials.query("stage != 'confirm'")["epochs"].sum() < 0.7 * 18 * 2 * 27
    assert set(trials.query("stage == 'stopped'")["epochs"]) <= {3, 9}
    assert set(trials.query("stage == 'confirm'")["epochs"]) == {27}


def test_a_missing_extra_is_named(sweep, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(errors.InputError, match=r'pip install ".\[search\]"'):
        sweep(SPACE, search="tpe")


@pytest.mark.parametrize("method", ["random", "tpe"])
def test_no_configuration_is_tried_twice(search, method):
    few = search({"x": [0.1, 0.3, 0.5, 0.7]}, objective=exact, search=method, budget=6, seeds=1)
    assert sorted(few.trials.query("stage == 'explore'")["x"]) == sorted([0.1, 0.3, 0.5, 0.7] * 2)
    space = {"x": "int(interval(1,5))", "kind": ["a", "b", "c", "d"]}
    explored = search(space, objective=exact, search=method, budget=20, seeds=1).trials.query("stage == 'explore'")
    assert (len(explored), len(explored.drop_duplicates(["x", "kind"]))) == (40, 20)


def test_compute_covers_every_stage_of_the_halving(sweep):
    trials = sweep(SPACE, search="tpe", compute=30, epochs=9).trials
    assert trials["compute"].tolist() == pytest.approx((trials["epochs"] / 9).tolist(), abs=1e-6)
    assert 26 < trials["compute"].sum() <= 30


def test_a_users_sampler_draws_the_values_and_may_end_the_search(search):
    sampler = optuna.samplers.GridSampler({"x": [0.25, 0.7], "kind": ["a", "b"]}, seed=0)
    found = search({"x": "interval(0.0,1.0)", "kind": ["a", "b", "c"]}, objective=exact, search=sampler, seeds=1)
    assert set(zip(found.trials["x"], found.trials["kind"], strict=True)) == {
        (x, kind) for x in (0.25, 0.7) for kind in "ab"
    }
    assert found.best_params == {"x": 0.7, "kind": "b"}
