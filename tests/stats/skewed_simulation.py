"""Sweeps with a known answer, whose seeds are far from normal. `python -m tests.stats.skewed_simulation` prints rates.

arlbench.npz has the final returns of nine reinforcement-learning tasks, each of 256 configurations on 10 seeds.
They are from ARLBench (Becktepe and others, AutoML Hannover, 2024), github.com/automl/arlbench, under the BSD licence.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.stats.multiple_comparisons import Comparator
from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import t_interval
from experiments.stats.winners_curse import expected_score


@cache
def tasks():
    """Each task's (configurations, seeds) scores, in units of its spread: the best mean minus the median one."""
    with np.load(Path(__file__).with_name("arlbench.npz")) as stored:
        recorded = [scores.astype(float) for scores in stored.values()]
    return [scores / (scores.mean(axis=1).max() - np.median(scores.mean(axis=1))) for scores in recorded]


def replay(recorded, seeds, rng):
    """For each row of `recorded`, so many of its scores, drawn with replacement."""
    return np.take_along_axis(recorded, rng.integers(recorded.shape[1], size=(len(recorded), seeds)), axis=1)


def winners_rates(configurations, seeds, sweeps):
    """The coverage, bias and width of the winner's `plain` and `expected` score, over so many sweeps of each task."""
    rng, rows = np.random.default_rng(0), []
    for task in tasks() * sweeps:
        recorded = rng.choice(task, configurations, replace=False)
        matrix = ScoreMatrix(replay(recorded, seeds, rng))
        winner = matrix.ranking[0]
        truth = recorded[winner].mean()
        estimates = {"plain": t_interval(matrix.scores[winner]), "expected": expected_score(matrix, winner)}
        for name, (mean, low, high) in estimates.items():
            rows.append((name, low - 1e-9 <= truth <= high + 1e-9, mean - truth, high - low))
    return pd.DataFrame(rows, columns=["score", "coverage", "bias", "width"]).groupby("score").mean()


def beaten(scores, shape):
    """(configurations,) true for those that the winner beats, on a grid of this shape."""
    matrix = ScoreMatrix(scores)
    ranking, levels = matrix.ranking, np.indices(shape).reshape(len(shape), -1)
    factors = [[ranking[axis[ranking] == level] for level in np.unique(axis)] for axis in levels]
    return ~Comparator(matrix, factors).could_be_best


def false_verdicts(shape, seeds, sweeps):
    """The share of sweeps in which the winner beats a rival, on a grid whose configurations all replay the same one."""
    rng = np.random.default_rng(0)
    alike = (np.tile(rng.choice(task), (np.prod(shape), 1)) for task in tasks() * sweeps)
    return np.mean([beaten(replay(recorded, seeds, rng), shape).any() for recorded in alike])


def gaps_found(configurations, seeds, sweeps):
    """The share of the rivals that are beaten, among those that are truly half a spread or more behind the best."""
    rng, found = np.random.default_rng(0), []
    for task in tasks() * sweeps:
        recorded = rng.choice(task, configurations, replace=False)
        truth = recorded.mean(axis=1)
        found += list(beaten(replay(recorded, seeds, rng), [configurations])[truth <= truth.max() - 0.5])
    return np.mean(found)


if __name__ == "__main__":
    for configurations in (2, 30, 100):
        table = pd.concat({seeds: winners_rates(configurations, seeds, 300) for seeds in (3, 5, 10)})
        print(f"the winner of {configurations}", table.round(3), sep="\n", flush=True)
    for shape in [(2,), (3, 3), (30,), (100,)]:
        shares = {seeds: f"{false_verdicts(shape, seeds, 100):.1%}" for seeds in (3, 5, 10)}
        print(f"false verdicts on a grid of {shape}", shares, flush=True)
    print("gaps found among 30", {seeds: f"{gaps_found(30, seeds, 100):.1%}" for seeds in (3, 5, 10)})
