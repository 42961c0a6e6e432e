import math
from itertools import pairwise

from experiments.core.steps import MAX_POINTS, StepLog, thinned


def test_a_long_curve_keeps_even_points_and_its_end_and_a_rare_score_keeps_all():
    log = StepLog("digest")
    for step in range(1, 1001):
        log.add({"loss": 1 / step} | ({} if step % 250 else {"acc": step}))
    curves = log.snapshot().curves
    assert curves["acc"] == [(250, 250), (500, 500), (750, 750), (1000, 1000)]
    for curve in (curves["loss"], thinned([1 / step for step in range(1, 1001)])):
        assert MAX_POINTS / 2 <= len(curve) <= MAX_POINTS
        assert (curve[0], curve[-1]) == ((1, 1), (1000, 0.001))
        assert len({later[0] - earlier[0] for earlier, later in pairwise(curve[:-1])}) == 1
        assert all(score == 1 / step for step, score in curve)
    assert thinned([math.nan]) == []
