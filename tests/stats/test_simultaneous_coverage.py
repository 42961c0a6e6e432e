"""On normal scores with known means, all of a sweep's bounds hold together 95% of the time."""

from itertools import permutations

import numpy as np
import pytest

from experiments.stats.multiple_comparisons import Comparator
from experiments.stats.score_matrix import ScoreMatrix

SWEEPS = 300
SLACK = 2 * (0.05 * 0.95 / SWEEPS) ** 0.5  # two standard errors of the simulation itself
# The true means, with an axis for each key, and the standard deviations.
CASES = {
    "no difference": ([[0, 0], [0, 0]], 1),
    "five values alike": ([0] * 5, 1),
    "five good rates against one": ([[0, 0, 0, 0, 0], [0, -5, -5, -5, -5]], 1),
    "an erratic best behind a steady second": ([[0, -1], [-1, 0]], [[3, 0.05], [0.05, 3]]),
    "an erratic best against a steady one": ([[0, -0.5], [0, -0.5]], [[5, 0.02], [0.02, 0.02]]),
    "real differences": ([[0, 1, 2], [3, 0, 1]], 1),
}


@pytest.mark.parametrize("seeds", [5, 10])
@pytest.mark.parametrize("case", CASES)
def test_intervals_hold_all_together(case, seeds):
    truth, spread = (np.array(values, float) for values in CASES[case])
    levels = np.indices(truth.shape).reshape(truth.ndim, -1)
    rng, missed = np.random.default_rng(0), 0
    for _ in range(SWEEPS):
        scores = truth[..., None] + spread[..., None] * rng.normal(size=(*truth.shape, seeds))
        matrix = ScoreMatrix(scores.reshape(-1, seeds))
        ranking = matrix.ranking
        factors = [[ranking[axis[ranking] == level] for level in np.unique(axis)] for axis in levels]
        comparator = Comparator(matrix, factors)
        pairs = [pair for groups in factors for pair in permutations(groups, 2)]
        true = [truth.flat[a].max() - truth.flat[b].max() for a, b in pairs]
        differences = comparator.group_differences(*zip(*pairs, strict=True))
        missed += (differences.lower_bound(comparator.tail) > true).any()
    assert missed <= (0.05 + SLACK) * SWEEPS
