import numpy as np
import pandas as pd
import pytest

from experiments.objectives.mlp import trainer
from mlpcore import errors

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
    assert any("near the top" in finding for finding in result.findings)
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
