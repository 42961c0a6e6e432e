"""Simulations with a known answer, and peers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from experiments.analysis.comparisons import compare
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.analysis.variance_shares import variance_shares
from experiments.core.metric import Metric

SWEEPS = 300


def simulate(truth, seeds, spread=1.0, count=SWEEPS, replicate="seed"):
    """Sweeps whose true means are `truth`, with an axis for each key."""
    truth, rng = np.array(truth, float), np.random.default_rng(0)
    factors = ["a", "b", "c"][: truth.ndim]
    grid = pd.MultiIndex.from_product([range(n) for n in (*truth.shape, seeds)], names=[*factors, "seed"]).to_frame(
        index=False
    )
    grid = grid.assign(**{factor: as_factor(grid[factor].astype(str)) for factor in factors})
    for _ in range(count):
        scores = truth[..., None] + np.array(spread)[..., None] * rng.normal(size=(*truth.shape, seeds))
        yield Runs(grid.assign(y=scores.ravel()), factors, Metric("y", "y"), replicate)


def test_two_standard_deviations_are_found_at_ten_seeds():
    assert np.mean([compare(runs)["verdict"][0] == "worse" for runs in simulate([0, 2], 10)]) >= 0.9


def test_an_erratic_failure_does_not_blur_a_clear_verdict():
    sweeps = simulate([[10, 0], [7, -50]], 10, [[0.5, 0.5], [0.5, 30]], count=50)
    assert np.mean([compare(runs)["verdict"][0] == "better" for runs in sweeps]) >= 0.9


@pytest.mark.parametrize("seeds", [5, 10])
def test_summary_intervals_cover_95_per_cent_and_the_best_is_seldom_ruled_out(seeds):
    summaries = pd.concat(summarise(runs, [runs.metric]) for runs in simulate([0] * 20, seeds, count=200))
    assert 0.93 <= ((summaries["y_low"] <= 0) & (summaries["y_high"] >= 0)).mean() <= 0.97
    assert summaries["could_be_best"].mean() >= 0.95


@pytest.mark.parametrize("replicate", ["seed", None])
def test_two_values_get_the_textbook_test(replicate):
    (runs,) = simulate([0, 1], 8, [1, 2], count=1, replicate=replicate)
    peer = stats.ttest_rel(*runs.matrix.scores) if replicate else stats.ttest_ind(*runs.matrix.scores, equal_var=False)
    row = compare(runs).iloc[0]
    assert [row["low"], row["high"], row["p"]] == pytest.approx([*peer.confidence_interval(), peer.pvalue], rel=2e-3)


@pytest.mark.parametrize("replicate", ["seed", None])
def test_the_plain_p_is_scipys_for_each_sides_best_configuration(replicate):
    (runs,) = simulate([[0, 1, 3], [2, 0, 1]], 5, count=1, replicate=replicate)
    scores = dict(zip(runs.names, runs.matrix.scores, strict=True))
    for row in compare(runs).itertuples():
        a, b = scores[row.a_at], scores[row.b_at]
        peer = stats.ttest_rel(a, b) if replicate else stats.ttest_ind(a, b, equal_var=False)
        assert row.p_plain == pytest.approx(peer.pvalue)


def test_equivalence_and_the_seeds_that_would_settle_it():
    def judged(differences, **options):
        n = len(differences)
        table = pd.DataFrame(
            {"a": as_factor(pd.Series(["x"] * n + ["y"] * n)), "seed": [*range(n)] * 2, "y": [*differences, *[0] * n]}
        )
        return compare(Runs(table, ["a"], Metric("y", "y", **{"margin": 0.005} | options))).iloc[0]

    assert judged([0.001, 0.002, 0.001, 0.002])["verdict"] == "equivalent"
    assert judged([1, 1.1, 1.2], minimize=True)["verdict"] == "worse"
    assert judged([1])["verdict"] == "unclear"
    # A mean of 0.4 and a deviation of 1 give t = 1.8 at 20 seeds, and 2.2 at 30.
    unclear = judged([-0.6, 0.4, 1.4])
    assert (unclear["verdict"], unclear["seeds_needed"]) == ("unclear", 30)


@pytest.mark.parametrize("seeds", [5, 10])
def test_the_variance_split_matches_statsmodels(seeds):
    (runs,) = simulate(np.random.default_rng(1).normal(size=(2, 3, 4)), seeds, count=1)
    squares = anova_lm(ols("y ~ a * b * c", runs.table).fit())["sum_sq"].rename({"Residual": "noise"})
    assert variance_shares(runs).shares.set_index("term")["share"].to_dict() == pytest.approx(
        (squares / squares.sum()).to_dict()
    )


def test_an_incomplete_grid_averages_statsmodels_over_both_orders():
    (runs,) = simulate(np.random.default_rng(1).normal(size=(3, 3)), 5, spread=0.2, count=1)
    table = runs.table.iloc[7:]
    both = sum(anova_lm(ols(formula, table).fit())["sum_sq"] for formula in ("y ~ a + b", "y ~ b + a"))
    split = variance_shares(Runs(table, ["a", "b"], Metric("y", "y")))
    shares = split.shares.set_index("term")["share"]
    assert shares[["a", "b"]].tolist() == pytest.approx((both / both.sum())[["a", "b"]].tolist())
    assert shares.sum() == pytest.approx(1)
    assert "incomplete" in split.method
