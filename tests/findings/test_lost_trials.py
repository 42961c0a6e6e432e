"""Trials that diverge or crash, and sentences that must not claim more than the trials show."""

import math
from functools import partial
from random import Random

import pytest

from experiments import run_sweep
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.hydra.run_sweep_arguments import as_overrides
from experiments.reporting.ranking_table import ranking
from experiments.storage.sweep_list import list_sweeps
from experiments.sweeping.from_terminal import run_and_print


@pytest.fixture
def sweep(tmp_path):
    return partial(run_sweep, results=tmp_path, n_jobs=1, report=False, seeds=8)


def noise(*seed):
    return Random(str(seed)).gauss(0, 0.002)


def fragile(kind, seed):
    if kind == "broken":
        raise RuntimeError("out of memory")
    if (kind == "crashes" and seed > 0) or (kind == "flaky" and seed == 0):
        raise ValueError("bad batch")
    if kind == "blank" or (kind == "diverges" and seed > 0):
        return math.nan
    return noise(kind, seed) + (1 if kind == "healthy" else 2)


def cells(result):
    return [[" ".join(cell).strip() for cell in row] for row in ranking(result._finished.report, 12)[1]]


def test_what_mostly_fails_ranks_below_what_is_healthy(sweep):
    result = sweep({"kind": ["broken", "blank", "diverges", "crashes", "healthy"]}, objective=fragile)
    assert result.summary["kind"].tolist() == ["healthy", "crashes", "diverges", "blank", "broken"]
    assert result.summary["n_failed"].tolist() == [0, 7, 0, 0, 8]
    assert result.summary["could_be_best"].tolist() == [True, False, False, False, False]
    _, crashes, diverges, blank, broken = cells(result)
    assert crashes[3] == "8 (7 crashed)"
    assert diverges[2].endswith("(includes diverged)")
    assert blank[2:] == ["–", "8 (8 diverged)"]
    assert broken[1:] == ["broken", "–", "8 (all crashed)"]
    assert "8 failed with RuntimeError: out of memory. 7 failed with ValueError: bad batch." in str(result)
    assert "15 of 40 trials diverged." in str(result)
    assert "That affects kind=blank (8 of 8) and kind=diverges (7 of 8)" in str(result)
    assert "beats" not in str(result)
    assert "seeds='auto'" not in str(result)


def test_a_winner_that_lost_a_trial_is_marked(sweep):
    winner = sweep({"kind": ["healthy", "flaky"]}, objective=fragile).findings[0]
    assert "Of the 8 trials of kind=flaky, 1 crashed. Its mean leaves out the crashes." in winner


def test_a_race_spends_little_on_what_mostly_fails(sweep):
    result = sweep({"kind": ["healthy", "crashes", "diverges"]}, objective=fragile, seeds="auto")
    assert result.summary["kind"][0] == "healthy"
    assert "seeds=auto ran 30 trials, 10 for each configuration." in str(result)


def test_a_sweep_without_any_score_is_blank_and_has_failed(sweep, tmp_path):
    keys = {"objective": fragile, "kind": "blank", "results": tmp_path, "n_jobs": 1, "report": False, "name": "blank"}
    assert sweep(**keys).summary["score_mean"].isna().all()
    with pytest.raises(SystemExit, match="every trial diverged"):
        run_and_print(*plan_sweep(new_loader(), as_overrides({}, keys), ""))
    assert {entry.name: entry.state for entry in list_sweeps(tmp_path)}["blank"] == "failed"


def test_a_score_that_diverges_on_some_seeds_depends_on_the_seed(sweep):
    assert "never varies" not in str(sweep(objective=lambda seed: 1 if seed else math.nan))


def test_a_functions_test_score_goes_by_its_own_name(sweep):
    result = sweep({"x": [0, 1]}, objective=lambda x, seed: {"val_acc": 0.821 + x / 10, "test_acc": 0.521})
    assert result.findings[0].startswith("Best: x=1, with test_acc 0.521.")
    assert result.findings[0].endswith("chosen for its val_acc 0.921.")


def test_a_key_that_is_idle_only_beside_the_winner_is_not_called_idle(sweep):
    def train(opt, momentum, seed):
        return (-1) ** seed / 100 + (0.9 if opt == "adam" else 0.5 + 0.3 * momentum)

    result = sweep({"opt": ["sgd", "adam"], "momentum": [0, 0.9]}, objective=train)
    assert "when opt=adam. With opt=sgd, momentum=0 scores 0.5 and momentum=0.9 scores 0.77" in str(result)


@pytest.mark.parametrize(("spread", "words"), [(0.0001, "lead is below"), (0.002, "lead may be below")])
def test_a_lead_is_under_the_margin_only_if_its_interval_is(sweep, spread, words):
    result = sweep({"x": [0, 1]}, objective=lambda x, seed: 1 + x * (0.004 + spread * (-1) ** seed), margin=0.005)
    assert words in result.findings[0]


def test_a_listed_choice_is_at_the_edge_and_not_near_it(sweep):
    grid = {"batch": [64, 128], "x": "interval(0,1)"}
    result = sweep(grid, objective=lambda batch, x, seed: batch + x, search="random", budget=12, seeds=2)
    assert "batch=128 is the highest" in str(result)


@pytest.mark.parametrize(("seeds", "collapses"), [(2, False), (4, True)])
def test_of_two_seeds_neither_is_a_collapse(sweep, seeds, collapses):
    result = sweep(
        {"x": [0, 1]}, objective=lambda x, seed: noise(x, seed) + (0.1 if x == seed == 1 else 1), seeds=seeds
    )
    assert ("collapsed on some" in str(result)) == collapses
