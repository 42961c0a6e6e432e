"""The winner's expected score, on sweeps whose true means are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.analysis.summary import expected_of, summarise
from experiments.core.metric import Metric
from experiments.findings.winner import winner_finding
from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.winners_curse import Estimate, expected_score
from tests.stats.simulation import world
from tests.stats.skewed_simulation import winners_rates

NOISE = np.random.default_rng(0).normal(size=(12, 5))
SCORE = Metric("score", "score")


def runs_of(scores, metric=SCORE, key="kind"):
    grid = world(pd.DataFrame({key: range(len(scores))}), scores, metric)
    return grid.runs(grid.scores, grid.scores.shape[1])


def of_winner(scores, **design):
    matrix = ScoreMatrix(np.array(scores, float), **design)
    return expected_score(matrix, matrix.ranking[0])


def test_the_best_of_thirty_skewed_configurations_is_not_flattered():
    rates = winners_rates(30, seeds=3, sweeps=25)
    plain, expected = rates.loc["plain"], rates.loc["expected"]
    assert plain["coverage"] < 0.85 < 0.92 <= expected["coverage"]
    assert abs(expected["bias"]) < 0.03 < plain["bias"]
    assert expected["width"] < 1.6 * plain["width"]


def test_one_configuration_gets_students_interval():
    interval = stats.ttest_1samp(NOISE[0], 0).confidence_interval()
    assert of_winner(NOISE[:1]) == pytest.approx((NOISE[0].mean(), *interval))


def test_a_seed_that_helps_every_configuration_is_no_luck_of_the_winners():
    scores = np.arange(12)[:, None] + 0.01 * NOISE + 10 * NOISE[0]
    assert of_winner(scores).mean == pytest.approx(scores[-1].mean())
    assert of_winner(scores, paired=False).mean < scores[-1].mean() - 1


def test_an_exploding_rival_does_not_swamp_the_estimate():
    mean, low, high = of_winner([1 + 0.01 * NOISE[0], [1, 0.9, -1e30, 0.9, 0.9]])
    assert 0.8 < low < mean < high < 1.2


def test_a_configuration_that_scored_higher_and_lost_was_no_candidate():
    assert expected_score(ScoreMatrix(np.vstack([NOISE[0], NOISE[1] + 9])), 0) == of_winner(NOISE[:1])


def test_single_runs_get_no_estimate():
    assert np.isnan(of_winner(NOISE[:, :1])).all()


def test_the_summary_ends_with_the_estimate_in_the_metrics_own_direction():
    gains, losses = runs_of(NOISE), runs_of(-NOISE, replace(SCORE, minimize=True))
    summary = summarise(gains, [gains.metric])
    assert list(summary.columns[-3:]) == ["expected", "expected_low", "expected_high"]
    assert summary.iloc[1:, -3:].isna().all(axis=None)
    mean, low, high = expected_of(summary)
    assert low < mean < summary["score_mean"].iloc[0] <= high
    assert expected_of(summarise(losses, [losses.metric])) == pytest.approx((-mean, -high, -low))


@pytest.mark.parametrize(("key", "metric"), [("expected", "score"), ("kind", "expected")])
def test_a_users_name_is_kept_and_a_given_estimate_is_the_one_said(key, metric):
    runs = runs_of(10 + NOISE, Metric(metric, metric), key)
    summary = summarise(runs, [runs.metric], Estimate(10.0, 9.0, 11.0))
    assert summary["run.expected"].iloc[0] == 10
    assert summary[[key, f"{metric}_low"]].notna().all(axis=None)
    text = winner_finding(runs, summary).text
    assert "expect it to average 10.0 (95% interval 9.0 to 11.0)." in text
    assert text.count("interval") == 1
