"""The literals are those of rliable 1.2.0, whose arrays are the transposes of these."""

import numpy as np
import pytest
from scipy import stats

from experiments.stats.aggregates import Bootstrap, mean_difference, percentile_interval, signed_rank_test

A = np.array([[0.9, 0.8, 1, 0.7, 0.85], [0.2, 0, 0.3, 0.25, 0.1], [0.55, 0.6, 0.45, 0.5, 0.7]])
B = np.array([[0.6, 0.75, 0.5, 0.7, 0.4], [0.2, 0.4, 0.15, 0.05, 0.3], [0.35, 0.6, 0.2, 0.3, 0.1]])


def test_aggregates_and_their_intervals_match_rliable():
    rng = np.random.default_rng(0)
    a, b = Bootstrap(A, rng), Bootstrap(B, rng)
    for statistic, estimate, ends, tolerance in [
        (a.mean(), 0.5266666667, (0.4767, 0.5767), 0.005),
        (a.iqm(), 0.5388888889, (0.4889, 0.5889), 0.007),
        (a.beats(b), 0.7333333333, (0.5733, 0.88), 0.02),
    ]:
        assert statistic[0] == pytest.approx(estimate)
        assert percentile_interval(statistic)[1:] == pytest.approx(ends, abs=tolerance)
    assert a.profile(np.array([0.1, 0.5, 0.8]))[0] == pytest.approx([0.86666667, 0.53333333, 0.2])


def test_a_problem_with_more_runs_counts_no_more():
    runs = Bootstrap(np.array([[0.0] * 6, [1, 1, *[np.nan] * 4]]), np.random.default_rng(0))
    assert (runs.mean()[0], runs.iqm()[0]) == pytest.approx((0.5, 0.5))


def test_widened_intervals_cover_the_truth_on_three_seeds():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        runs = Bootstrap(rng.normal(0.5, 0.05, (4, 3)), rng, n_runs=10_000)
        _, low, high = percentile_interval(runs.mean(), runs.widening())
        covered.append(low < 0.5 < high)
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("paired", [True, False])
def test_on_one_problem_the_difference_is_scipys_t_test(paired):
    theirs = stats.ttest_rel(A[0], B[0]) if paired else stats.ttest_ind(A[0], B[0], equal_var=False)
    _, *ours = mean_difference(A[None, :1], B[None, :1], paired, 0.05)
    assert np.ravel(ours) == pytest.approx([*theirs.confidence_interval(), theirs.pvalue], rel=1e-3)


@pytest.mark.parametrize("n_lucks", [1, 6], ids=["a seed's luck is shared", "each problem has its own"])
def test_equal_methods_seldom_differ(n_lucks):
    a, b = np.broadcast_to(np.random.default_rng(0).normal(size=(2, 2000, n_lucks, 3)), (2, 2000, 6, 3))
    assert 0.01 < np.mean(mean_difference(a, b, True, 0.05).p < 0.05) < 0.06
    assert np.mean(mean_difference(a + 15 / n_lucks, b, True, 0.05).low > 0) > 0.9


def test_the_signed_rank_test_is_exact_and_ignores_ties():
    assert signed_rank_test(np.array([1.0, 2, 3, 4, 5, 6, 0])) == (pytest.approx(2 / 2**6), 1)
    assert signed_rank_test(np.array([-1.0, -2, -3, -4, 100]))[1] == -1
    assert signed_rank_test(np.zeros(3)) == (1, 0)
