"""Sentences about tables whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest

from experiments.core.metric import Metric
from experiments.findings import range_extension
from experiments.findings.imported_report import table_report
from tests.stats.simulation import ACCURACY, pool, world


def said(truth, spread=0.003, seeds=10, metric=ACCURACY):
    """The findings on a grid of `a` by `b`, under their topics."""
    truth = np.array(truth, float)
    noise = np.random.default_rng(0).normal(size=(truth.size, seeds))
    keys = pd.DataFrame(list(np.ndindex(truth.shape)), columns=["a", "b"])
    grid = world(keys, truth.reshape(-1, 1) + np.reshape(spread, (-1, 1)) * noise, metric)
    return by_topic(grid.runs(grid.scores, seeds))


def by_topic(runs):
    findings = pd.DataFrame(map(vars, table_report(runs, "", []).findings))
    return findings.groupby("topic")["text"].agg(" ".join)


def test_a_flip_needs_a_verdict_on_both_halves():
    assert "The best b depends on a" in said([[0.9, 0.8], [0.6, 0.7]])["Interaction"]
    assert said([[0.944, 0.944], [0.6, 0.9]])["Interaction"].startswith("How much")


def test_each_verdict_gives_its_own_gap():
    assert said([[0.9, 0.5], [0.3, 0.6]], spread=0.03)["Verdict"].count("by 30 points (") == 2


def test_one_network_under_two_names_is_not_unclear():
    twice = pool("hidden == 80 and act == 'sigmoid' and lr == 0.2")
    keys = pd.concat([twice.keys[["init"]].assign(idle=name) for name in "xy"])
    twins = world(keys, np.vstack([twice.scores] * 2))
    findings = by_topic(twins.runs(twins.scores, 3))
    assert "idle=x gives exactly the same scores as idle=y" in findings["Verdict"]
    assert "Rows 1 and 2 tie" in findings["Winner"]


def test_no_shares_are_given_of_noise_or_of_equal_scores():
    assert "chance" in said([[0.5] * 3] * 3, spread=0.05)["What mattered"]
    assert "too few" in said([[0.5] * 3] * 3, spread=0.05, seeds=1)["What mattered"]
    assert "same score" in said([[0.5] * 2] * 2, spread=0)["What mattered"]


def test_every_key_has_its_share():
    shares = by_topic(pool().runs(pool().scores, 3))["What mattered"]
    assert all(re.search(rf"{key} (explains |\()\d+%", shares) for key in ("hidden", "act", "init", "lr"))


def test_a_value_that_swamps_the_shares_is_named():
    text = said([[0.1, 0.1], [0.9, 0.88], [0.9, 0.88]])["What mattered"]
    assert "a=0 does so badly. Without it, b matters most" in text


def test_an_interval_that_says_nothing_is_put_in_words():
    verdict = said([[0.9], [0.6]], spread=[0.01, 0.2], seeds=2)["Verdict"]
    assert "too few or too noisy" in verdict
    assert "(" not in verdict


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e10, 1e300])
def test_an_exploding_loss_is_beaten_and_blamed(size):
    truth, spread = [[0.3, 0.5], [1, 1.4], [2, size]], [0.01] * 5 + [size / 5]
    findings = said(truth, spread, 4, Metric("loss", "loss", minimize=True))
    assert "Best: a=0 b=0," in findings["Winner"]
    assert "a=2 b=1 does so badly" in findings["What mattered"]


def test_a_single_run_can_lose_but_cannot_win():
    def winner(once):
        pair = world(pd.DataFrame({"kind": ["repeated", "once"]}), [[0.911, 0.905, 0.917], [once] * 3])
        return by_topic(pair.runs(pair.scores, [3, 1], replicate=None))

    assert "beats kind=once" in winner(0.3)["Verdict"]
    assert "ran only once" in winner(0.3)["Verdict"]
    assert "could be chance" in winner(0.99)["Winner"]


@pytest.mark.parametrize(
    ("swept", "best", "expected"),
    [
        ([0.004, 0.2], 0.2, "0.1,0.2,0.4,0.8"),
        ([0.5, 1], 1, "0.5,1,2,4"),
        ([0.5, 1], 0.5, "0.125,0.25,0.5,1"),
        ([0.5, 0.9], 0.9, "0.5,0.9,0.95,0.975"),
        ([-1, 0], 0, "-1,0,1,2"),
        ([10, 20, 80], 80, "20,80,160,320"),
    ],
)
def test_values_beyond_an_edge(swept, best, expected):
    edge = range_extension.edge_of_grid(swept, best, pd.DataFrame(), 0)
    assert ",".join(range_extension.extended_values(edge, 2, lambda value: True)) == expected
