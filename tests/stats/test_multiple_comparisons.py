"""The rule on real trials. These are short runs of the simulations behind docs/methods.md."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.analysis.comparisons import against_best, compare
from experiments.analysis.summary import summarise
from experiments.core.metric import Metric
from experiments.stats.sampling_error import ValidationSet
from experiments.stats.seed_allocation import allocate_seeds
from experiments.stats.t_intervals import t_interval
from mlpcore.metrics import score
from tests.stats.simulation import collapsing, planted, pool, rates, world
from tests.stats.skewed_simulation import false_verdicts


def two(first, second, **design):
    pair = world(pd.DataFrame({"kind": ["x", "y"]}), [first, second])
    return pair.runs(pair.scores, len(first), **design)


@pytest.mark.parametrize(("seeds", "wanted"), [(3, 0.75), (5, 0.9), (10, 0.98)])
def test_gaps_of_a_point_are_found(seeds, wanted):
    measured = rates(pool(), seeds, sweeps=15)
    assert measured["found"] >= wanted
    assert measured["false"] == 0


@pytest.mark.parametrize("tied", [planted(0), pool().all_tied()], ids=["planted", "every value"])
def test_ties_are_seldom_called_better(tied):
    assert rates(tied, 5, sweeps=40)["false"] <= 0.05


def test_copies_of_one_skewed_configuration_are_seldom_told_apart():
    assert false_verdicts((30,), seeds=3, sweeps=12) <= 0.06


def test_three_successes_beat_three_failures_only_if_no_other_configuration_has_both():
    def verdict(between):
        grid = world(pd.DataFrame({"kind": range(3)}), [[0.901, 0.9, 0.902], [0.1, 0.102, 0.101], between])
        return compare(grid.runs(grid.scores, 3))["verdict"][0]

    assert verdict([0.5, 0.51, 0.49]) == "better"
    assert verdict([0.9, 0.1, 0.9]) == "unclear"


def test_a_race_settles_the_winners_comparisons_on_few_trials():
    measured = rates(pool(), "auto", sweeps=8)
    assert measured["settled"] >= 0.95
    assert measured["most trials"] <= 350
    assert measured["false"] == 0


def test_a_race_among_ties_spends_its_trials_and_claims_nothing():
    measured = rates(pool().all_tied(), "auto", sweeps=4)
    assert measured["false"] == 0
    assert 700 <= measured["most trials"] <= 740


def test_a_race_does_not_overlook_the_winners_collapse():
    pair = collapsing(0.3)
    scores = np.sort(pair.scores)[:, ::-1][:, [*range(9), -1]]  # the erratic one leads, and falls on its tenth seed
    tried = np.array([5, 10])
    assert list(allocate_seeds(pair.runs(scores, tried, raced=True).comparator, tried, 100).seeds) == [10, 10]


@pytest.mark.parametrize("seeds", [2, 3, 10, "auto"])
def test_a_value_is_beaten_just_when_it_has_no_star(seeds):
    runs = planted(0.003).sweep(np.random.default_rng(1), seeds)
    summary, comparisons = summarise(runs, [runs.metric]), compare(runs)
    for factor in runs.factors:
        rows = against_best(comparisons, factor, summary[factor].iloc[0])
        starred = rows["b"].isin(summary.query("could_be_best")[factor])
        assert (starred == (rows["low"] <= 0)).all()
    assert ((comparisons["p"] < 0.05) == (comparisons["low"] * comparisons["high"] > 0)).all()


def test_a_loss_in_other_units_gets_the_same_verdicts():
    errors = replace(pool(), scores=1000 * (1 - pool().scores), metric=Metric("e", "e", minimize=True, margin=5))
    shares, losses = (compare(one.sweep(np.random.default_rng(0), 5)) for one in (pool(), errors))
    assert list(shares["verdict"]) == list(losses["verdict"])
    assert list(losses["low"]) == pytest.approx(list(-1000 * shares["high"]))


def test_a_collapse_is_no_chance_to_be_best():
    runs = two([0.944, 0.947, 0.943, 0.946, 0.945], [0.92, 0.40, 0.93, 0.39, 0.75])
    row = compare(runs).iloc[0]
    assert row["p"] < 0.001 < 0.05 < row["p_plain"] == pytest.approx(stats.ttest_rel(*runs.matrix.scores).pvalue)
    assert list(summarise(runs, [runs.metric])["could_be_best"]) == [True, False]


def test_two_steady_leaders_are_told_apart_among_erratic_ones():
    spreads, means = np.array([[0.001] * 2 + [1] * 8]).T, np.array([[1, 1.01] + [5] * 8]).T
    scores = means + spreads * np.random.default_rng(0).normal(size=(10, 10))
    losses = world(pd.DataFrame({"kind": range(10)}), scores, Metric("loss", "loss", minimize=True))
    assert compare(losses.runs(losses.scores, 10))["verdict"][0] == "better"


def test_folds_get_nadeau_and_bengios_variance():
    leads = np.array([0.03, -0.01, 0.02, 0.04, 0.0, 0.01, 0.03, 0.02, -0.02, 0.03])
    base = np.linspace(0.6, 0.8, 10)
    reach = stats.t.ppf(0.975, 9) * leads.std(ddof=1) * (1 / 10 + 1 / 4) ** 0.5
    row = compare(two(base + leads, base, folds=5)).iloc[0]
    assert [row["low"], row["high"]] == pytest.approx([0.015 - reach, 0.015 + reach])
    assert t_interval(leads, fold_overlap=1 / 4)[2] == pytest.approx(0.015 + reach)
    assert pd.isna(row["seeds_needed"])
    assert compare(two(base + leads, base))["verdict"][0] == "better"


@pytest.mark.parametrize(("n_rows", "verdict"), [(60, "unclear"), (6000, "better")])
def test_more_seeds_do_not_outweigh_the_luck_of_few_rows(n_rows, verdict):
    scores = np.random.default_rng(0).normal([[0.78], [0.75]], 0.01, (2, 100))
    row = compare(two(*scores, validation_set=ValidationSet(n_rows))).iloc[0]
    assert row["verdict"] == verdict
    assert pd.isna(row["seeds_needed"])


@pytest.mark.parametrize("measure", ["acc", "balanced_acc", "auc", "f1", "log_loss", "rmse", "mae", "r2"])
def test_the_luck_of_rows_is_near_that_of_fresh_rows(measure):
    rng, scores = np.random.default_rng(0), []
    for _ in range(60):
        signal = rng.normal(-1.5, 2, 200)
        chances = 1 / (1 + np.exp(-signal))
        labels, guesses = (rng.random(200) < chances).astype(int), (chances > 0.5).astype(int)
        if measure in ("rmse", "mae", "r2"):
            labels, guesses = signal + rng.laplace(size=200), signal
        scores.append(score(measure, labels, guesses, np.column_stack([1 - chances, chances])))
    ratio = ValidationSet(200, measure, 2, 0.7).variance(np.mean(scores)) ** 0.5 / np.std(scores)
    assert 0.65 < ratio < 1.6
