"""Sweeps with a known answer, drawn from real trials. `python -m tests.stats.simulation` prints the rates.

pool.csv has how many of 6,000 MNIST validation rows each of 40 seeds got right: study=all_four, and two wider nets.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from experiments.analysis.comparisons import compare
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.core.run_keys import FIRST_SEEDS
from experiments.stats.seed_allocation import allocate_seeds

ACCURACY = Metric("val_acc", "validation accuracy", percent=True, margin=0.005)


@dataclass(frozen=True)
class World:
    """Configurations, and (configuration, seed) scores whose means are the truth."""

    keys: pd.DataFrame
    scores: np.ndarray
    metric: Metric = ACCURACY

    @property
    def truth(self):
        return self.metric.sign * self.scores.mean(axis=1)

    def best_of_each_value(self):
        truth = pd.Series(self.truth)
        groups = {key: truth.groupby(self.keys[key], observed=True).idxmax() for key in self.keys}
        return {(key, value): at for key, best in groups.items() for value, at in best.items()}

    def shifted(self, behind):
        """With each configuration in `behind` moved to that far behind the best."""
        scores = self.scores.copy()
        for at, gap in behind.items():
            scores[at] += self.metric.sign * (self.truth.max() - gap - self.truth[at])
        return replace(self, scores=scores)

    def all_tied(self):
        return self.shifted(dict.fromkeys(self.best_of_each_value().values(), 0))

    def seeds(self, rng):
        """The pool's seeds in a new order, and then at random, for a race that needs more."""
        n = self.scores.shape[1]
        return self.scores[:, np.concatenate([rng.permutation(n), rng.integers(n, size=1000)])]

    def runs(self, scores, counts, **design):
        at, seed = np.nonzero(np.arange(np.max(counts)) < np.broadcast_to(counts, len(scores))[:, None])
        table = self.keys.iloc[at].assign(seed=seed, **{self.metric.name: scores[at, seed]})
        return Runs(table.reset_index(drop=True), list(self.keys), self.metric, **design)

    def sweep(self, rng, seeds, **design):
        scores = self.seeds(rng)
        if seeds != "auto":
            return self.runs(scores, seeds, **design)
        tried, cap = np.full(len(scores), design.get("folds", FIRST_SEEDS)), 10 * len(scores) + 200
        while True:
            runs = self.runs(scores, tried, raced=True, **design)
            step = allocate_seeds(runs.comparator, tried, cap - tried.sum())
            if (step.seeds == tried).all():
                return runs
            tried = step.seeds


def world(keys, scores, metric=ACCURACY):
    keys = keys.astype(str).apply(as_factor).reset_index(drop=True)
    order = keys.sort_values(list(keys)).index
    return World(keys.loc[order].reset_index(drop=True), np.asarray(scores, float)[order], metric)


@cache
def pool(query="hidden < 320"):
    table = pd.read_csv(Path(__file__).with_name("pool.csv")).query(query)
    return world(table.iloc[:, :4], table.iloc[:, 4:] / 6000)


def planted(gap):
    """The three runners-up, moved to within `gap` of the best."""
    return pool().shifted(dict.fromkeys(np.argsort(-pool().truth)[1:4], gap))


def collapsing(share):
    """Two with equal means, of which one loses 30 points on this share of its seeds."""
    steady = pool().scores[pool().truth.argmax()] - 0.1
    erratic = np.roll(steady, 1) + 0.3 * (share - (np.arange(40) < 40 * share))
    return world(pd.DataFrame({"kind": ["steady", "erratic"]}), [steady, erratic])


def erratic():
    """The pool, with its worst configuration made as good as the best on average, and ten times as noisy."""
    scores, noise = pool().scores.copy(), stats.norm.ppf(np.linspace(0, 1, 42)[1:-1])
    scores[pool().truth.argmin()] = pool().truth.max() + 0.035 * noise
    return replace(pool(), scores=scores)


def interpolated():
    """500 configurations between the pool's, each with the noise of the nearest in a new order."""
    grid, shape = pool().scores.reshape(3, 2, 3, 3, -1), (5, 2, 5, 10)
    keys = np.array(list(np.ndindex(shape)))
    places = keys * (np.array(grid.shape[:4]) - 1) / (np.array(shape) - 1)
    means = ndimage.map_coordinates(grid.mean(axis=-1), places.T, order=1)
    noise = (grid - grid.mean(axis=-1, keepdims=True))[tuple(places.round().astype(int).T)]
    scores = means[:, None] + np.random.default_rng(0).permuted(noise, axis=1)
    return world(pd.DataFrame(keys, columns=pool().keys.columns), scores)


def rates(world, seeds, sweeps, gap=0.01):
    """Of the winner's comparisons, the share of true gaps found and the share settled; sweeps with a false verdict."""
    rng, truth = np.random.default_rng(0), world.truth
    best = {value: truth[at] for value, at in world.best_of_each_value().items()}
    found, settled, false, trials = [], [], [], []
    for _ in range(sweeps):
        runs = world.sweep(rng, seeds)
        rows, winner = compare(runs), runs.names[runs.ranking[0]]
        true = np.array([best[row.factor, row.a] - best[row.factor, row.b] for row in rows.itertuples()])
        claimed = rows["verdict"].map({"better": 1, "worse": -1}).fillna(0).to_numpy()
        own = ((rows["a_at"] == winner) | (rows["b_at"] == winner)).to_numpy()
        found += list((claimed * true > 0)[own & (abs(true) >= gap)])
        settled += list(rows["verdict"][own] != "unclear")
        false.append(((claimed != 0) & (claimed * true < 1e-9)).any())
        trials.append(len(runs.table))
    shares = {"found": found or [np.nan], "settled": settled, "false": false, "trials": trials}
    return pd.Series({name: np.mean(values) for name, values in shares.items()} | {"most trials": max(trials)})


if __name__ == "__main__":
    worlds = {
        "the pool": pool(),
        "planted ties": planted(0),
        "planted near-ties": planted(0.001),
        "every value's best tied": pool().all_tied(),
        "500": interpolated(),
        "500, every value's best tied": interpolated().all_tied(),
        "an erratic tie": erratic(),
        "collapses on 30%": collapsing(0.3),
        "collapses on 10%": collapsing(0.1),
    }
    for name, one in worlds.items():
        sweeps = {3: 300, 5: 300, 10: 300, "auto": 100}
        table = pd.DataFrame({seeds: rates(one, seeds, n) for seeds, n in sweeps.items()})
        print(name, table.round(3), sep="\n", flush=True)
