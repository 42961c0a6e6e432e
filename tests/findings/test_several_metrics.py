"""The Pareto front and `require`, in grids, races and searches."""

import math
import random
from functools import partial

import pytest

from experiments import run_sweep
from experiments.reporting.ranking_table import ranking
from experiments.sweeping.build_report import report_on_folder
from mlpcore.errors import InputError

MODELS = {"huge": (0.95, 20), "big": (0.9, 8), "slow": (0.7, 9), "mid": (0.8, 4), "poor": (0.6, 4.5), "tiny": (0.5, 1)}
BOTH = {"metric": ["acc", "ms"], "minimize": [False, True]}


def train(model, seed):
    if model == "crashes":
        raise ValueError
    acc, ms = MODELS.get(model, (math.nan, 0.1))
    return {"acc": acc + random.Random(f"{model}{seed}").gauss(0, 0.001), "ms": ms + seed % 2 / 10, "size": len(model)}


def pair(width, waste, seed):
    """The front is where waste is 0."""
    return width + random.Random(f"{width}{waste}{seed}").gauss(0, 0.002), 10 * width + 5 * waste


@pytest.fixture
def swept(tmp_path):
    return partial(run_sweep, objective=train, results=tmp_path, n_jobs=1, report=False, seeds=2)


def test_the_front_and_every_mean_are_in_the_summary(swept):
    sweep = swept({"model": [*MODELS, "diverges", "crashes"]}, **BOTH)
    summary = sweep.summary.set_index("model")
    assert summary.index[summary["pareto"]].tolist() == ["huge", "big", "mid", "tiny"]
    assert list(summary)[-6:] == ["expected_high", "pareto", "ms_mean", "ms_low", "ms_high", "size_mean"]
    # Two runs 0.1 apart have a standard error of 0.05, and t is 12.706.
    assert summary.loc["mid", "ms_mean":].tolist() == pytest.approx([4.05, 3.4147, 4.6853, 3], abs=1e-4)
    assert math.isnan(summary.loc["diverges", "ms_mean"])
    assert "4 are on the Pareto front" in sweep.findings[1]
    header, rows = ranking(report_on_folder(sweep.folder, None), 4)
    assert header == ["#", "model", "acc", "ms", "front", "runs"]
    assert [(row[0].text, row[1].text, row[3].detail) for row in rows][-1] == ("6", "tiny", "(0.4 to 1.7)")


@pytest.mark.parametrize("seeds", [2, "auto"])
def test_the_winner_is_the_best_that_meets_require(swept, seeds):
    sweep = swept({"model": list(MODELS)}, metric="acc", require={"ms": {"max": 5}}, seeds=seeds)
    summary = sweep.summary
    assert summary["model"].tolist() == ["mid", "poor", "tiny", "huge", "big", "slow"]
    assert summary["meets_require"].tolist() == [True] * 3 + [False] * 3
    assert summary["could_be_best"].tolist() == [True] + [False] * 5
    assert (sweep.best_params, summary["expected"][0]) == ({"model": "mid"}, pytest.approx(0.8, abs=0.003))
    assert summary["n"][0] == summary["n"].max()
    text = " ".join(sweep.findings)
    assert "Without the requirement, model=huge would win" in text
    assert "no score" not in text
    assert list(map(str, report_on_folder(sweep.folder, None).findings)) == sweep.findings


def test_when_nothing_meets_require_there_is_no_winner(swept):
    sweep = swept({"model": list(MODELS)}, require={"ms": {"max": 0.5}})
    assert "at most 0.5. The nearest is model=tiny, with ms 1.05" in sweep.findings[0]
    assert sweep.best_params is None


def test_a_misspelt_score_stops_the_sweep_at_its_first_trial(swept):
    with pytest.raises(InputError, match="returned no msec"):
        swept({"model": list(MODELS)}, require={"msec": {"max": 5}})
    assert swept({"model": list(MODELS)})._finished.n_trained >= 11


@pytest.mark.parametrize("method", ["tpe", "bayes"])
def test_a_search_finds_the_front_and_the_best_that_meets_require(swept, method):
    search = partial(swept, {"width": "interval(0,1)", "waste": [0, 1]}, objective=pair, search=method)
    front = search(compute=60, **BOTH).summary.query("pareto")
    assert (front["waste"] == 0).all()
    assert front["width"].max() - front["width"].min() > 0.6
    best = search(compute=70, metric="acc", require={"ms": {"max": 4}}).best_params
    assert best["waste"] == 0
    assert 0.3 < best["width"] <= 0.4


def test_a_stored_tuple_is_never_read_under_other_names(swept):
    grid = {"width": [1.0], "waste": [0]}
    assert swept(grid, objective=pair, **BOTH).summary["ms_mean"][0] == 10
    assert swept(grid, objective=pair, **BOTH)._finished.n_trained == 0
    assert swept(grid, objective=pair, metric=["ms", "acc"]).summary["acc_mean"][0] == 10
    assert swept(grid, objective=pair).summary["score_2_mean"][0] == 10


def test_each_method_is_tuned_within_require(swept):
    grid = {"waste": [0, 1], "width": [0.1, 0.5, 0.9]}
    sweep = swept(grid, objective=pair, metric="acc", require={"ms": {"max": 7}}, compare="waste")
    assert sweep._table("methods.csv").set_index("method")["width"].to_dict() == {0: 0.5, 1: 0.1}


def test_the_network_trades_accuracy_against_time(sweep):
    done = sweep({"epochs": [1, 10]}, metric=["acc", "seconds"], engine="numpy", batch=32, seeds=2)
    means = done.trials.groupby("epochs")["seconds"].mean()
    summary = done.summary.set_index("epochs")
    assert summary["seconds_mean"].to_dict() == pytest.approx(means.to_dict())
    assert summary["pareto"][means.idxmin()]
