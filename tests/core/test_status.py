from math import nan

from experiments.core.metric import Metric
from experiments.core.status import leaders_of


def test_a_leader_that_mostly_diverged_comes_last_and_is_marked():
    leaders = leaders_of(["x=1"] * 3 + ["x=2"] * 3, [10, nan, nan, 1, 2, 3], Metric("score", "score"))
    assert [(leader.name, leader.mean, leader.n_diverged) for leader in leaders] == [("x=2", 2, 0), ("x=1", 4, 2)]
