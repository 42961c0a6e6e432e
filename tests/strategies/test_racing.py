"""seeds=auto, from the keys to the report."""

import numpy as np
import pytest

from experiments import run_sweep
from experiments.analysis.comparisons import compare
from experiments.storage.folder_reader import read_sweep
from mlpcore.errors import InputError

TRUTH = {"best": 10, "near": 9.5, "far": 0, "broken": None}


def noisy(kind, seed=0):
    return TRUTH[kind] + np.random.default_rng([seed, len(kind), ord(kind[0])]).normal(0, 0.5)


@pytest.fixture
def raced(tmp_path):
    def run(space, objective=noisy, n_jobs=1, results=tmp_path, **keys):
        return run_sweep(space, objective=objective, results=results, report=False, seeds="auto", n_jobs=n_jobs, **keys)

    return run


def test_seeds_go_where_a_verdict_is_open_and_the_report_agrees(raced):
    sweep = raced({"kind": list(TRUTH)})
    counts = sweep.trials.groupby("kind", sort=False)["seed"].agg(list)
    assert list(counts.index) == list(TRUTH)
    assert all(seeds == list(range(len(seeds))) for seeds in counts)
    assert len(counts["best"]) == len(counts["near"]) > 10
    assert len(counts["far"]) == len(counts["broken"]) == 3
    assert list(sweep.summary["could_be_best"]) == [True, False, False, False]
    assert list(sweep.comparisons.query("a == 'best'")["verdict"]) == ["better"] * 2


def test_the_cap_is_kept_and_a_higher_one_goes_on_from_the_store(raced):
    capped = raced({"kind": ["best", "near"]}, max_trials=15)
    assert len(capped.trials) == 14
    assert capped.comparisons["verdict"][0] == "unclear"
    assert any("settled 0 of the winner's 1 comparison" in finding for finding in capped.findings)
    assert any("max_trials=40" in finding for finding in capped.findings)
    settled = raced({"kind": ["best", "near"]})
    assert settled.comparisons["verdict"][0] == "better"
    assert len(capped.trials.merge(settled.trials)) == 14  # `seconds` too, so none was run again


def test_workers_and_a_rebuilt_report_change_nothing(raced, tmp_path):
    alone, shared = (raced({"kind": ["best", "near", "far"]}, n_jobs=n, results=tmp_path / str(n)) for n in (1, 2))
    assert alone.trials.drop(columns="seconds").equals(shared.trials.drop(columns="seconds"))
    saved = read_sweep(shared.folder)
    assert saved.runs.raced
    assert list(compare(saved.runs)["low"]) == pytest.approx(list(alone.comparisons["low"]))


def test_under_folds_whole_shuffles_are_added(sweep):
    counts = sweep({"lr": [0.1, 0.2]}, seeds="auto", folds=4, epochs=20).summary["n"]
    assert counts.max() > 4
    assert (counts % 4 == 0).all()


def test_a_score_that_ignores_the_seed_gets_no_more(raced):
    assert len(raced({"x": [1, 2]}, objective=lambda x, seed=0: x).trials) == 6


def test_a_searchs_finalists_are_raced(raced):
    sweep = raced({"kind": ["best", "near", "far"]}, search="random", budget=4)
    counts = sweep.trials.query("stage == 'confirm'")["kind"].value_counts()
    assert counts["far"] == 3
    assert counts["best"] > 10
    assert sweep.summary["could_be_best"].sum() == 1


def test_keys_that_do_not_go_with_it_are_refused(raced, sweep):
    with pytest.raises(InputError, match="at least 6"):
        raced({"kind": ["best", "near"]}, max_trials=5)
    with pytest.raises(InputError, match="chooses the seeds itself"):
        raced({"kind": ["best", "near"]}, seed=4)
    with pytest.raises(InputError, match="Add seeds=auto"):
        sweep(max_trials=50)
