"""What a Bayesian search believes, given its evidence: which runs are worth most, and which configurations are best."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from experiments.core.metric import Metric
from experiments.core.scoring import Requirement, Scoring
from experiments.stats.knowledge_gradient import knowledge_gradient
from experiments.stats.pareto import spread_over_fronts
from experiments.strategies.bayes.evidence import LOW_NOISE, Evidence, Model
from experiments.strategies.unit_cube import Draw
from mlpcore.arrays import Array

N_CANDIDATES = 300  # drawn from the whole space, and as many again near the leaders
N_LEADERS = 5
STEP_SIZES = (0.2, 0.1, 0.05)  # of a candidate's distance from a leader, as a share of each axis
FINE_STEP_SIZES = (0.2, 0.1, 0.03, 0.01)  # without noise. With it, so small a step would make no visible difference
KEYS_MOVED = 4  # on average, in a step from a leader. A step in every one of many keys seldom improves
MAX_REPEATED = 300  # the best configurations so far, which may get another seed
# Real scores have narrow peaks, which a Gaussian model finds too unlikely. Under noise it then settles too soon. So
# the runs are chosen as if it were this many times less sure.
DOUBT, DOUBT_AT_LOW_NOISE = 5, 2
SURE = 0.95  # the probability of meeting `require` that a winner should have


class Beliefs:
    """The models of one round. Each is fitted when it is first needed.

    Args:
        evidence: the runs so far. Some configuration must have a score.
        scoring: what is ranked, and what is required.
        rng: for this round alone, so that a search that resumes makes the same choices.
    """

    def __init__(self, evidence: Evidence, scoring: Scoring, rng: np.random.Generator) -> None:
        self.evidence, self.scoring, self.rng = evidence, scoring, rng
        self.cube, self.draws, self.positions = evidence.cube, list(evidence.numbers), evidence.positions
        self.can_win = evidence.can_win(scoring.metrics[0])
        self.is_noiseless = evidence.n_repeats > 0 and all(map(evidence.seeds_agree, scoring.metrics))

    @cached_property
    def models(self) -> list[Model]:
        """One for each metric, of its signed score."""
        return [self.evidence.model_of(metric, self.is_noiseless) for metric in self.scoring.metrics]

    def best(self, n: int) -> list[Draw]:
        """The `n` configurations with the best posterior means. With several metrics, they span the front."""
        means = np.column_stack([model.posterior.at(self.positions).means for model in self.models])
        eligible = self._eligible(self._chance_of_meeting(self.positions))
        return [self.draws[index] for index in spread_over_fronts(means, n, eligible)[: min(n, eligible.sum())]]

    def most_informative(self, n: int, accepts: Callable[[Draw], bool], new: bool, repeats: bool) -> list[Draw]:
        """Up to `n` runs, each chosen in view of those before it. One configuration may come several times.

        Args:
            n: how many are wanted.
            accepts: is asked before each new configuration is chosen.
            new: whether new configurations are considered.
            repeats: whether a configuration may get another seed.
        """
        posterior = self._pursued().posterior
        means = np.where(self.can_win, posterior.at(self.positions).means, -np.inf)
        chances = self._chance_of_meeting(self.positions)
        eligible = self._eligible(chances)
        old = np.lexsort((-means, ~eligible))[: min(MAX_REPEATED, self.can_win.sum())]
        candidates = self._candidates(self.positions[old[:N_LEADERS]]) if new else self.positions[:0]
        doubt = DOUBT_AT_LOW_NOISE if posterior.kernel.noise < LOW_NOISE else DOUBT
        belief = posterior.at(np.r_[self.positions[old], candidates], doubt if repeats else 1)
        weights = np.r_[chances[old] * repeats, self._chance_of_meeting(candidates)]
        is_open = np.r_[np.full(len(old), repeats), np.full(len(candidates), True)]
        draws = {place: self.draws[index] for place, index in enumerate(old.tolist())}
        contenders = np.flatnonzero(eligible[old])

        chosen: list[Draw] = []
        while len(chosen) < n:
            # While nothing meets the requirements, all that counts is to find something that does.
            gains = weights * (knowledge_gradient(belief, contenders) if chances.max() > 0.5 else belief.variances)
            for place in np.argsort(-gains, kind="stable").tolist():
                if is_open[place] and (place in draws or accepts(self.cube.draw_at(belief.points[place]))):
                    break
                is_open[place] = False
            else:
                break
            chosen.append(draws.setdefault(place, self.cube.draw_at(belief.points[place])))
            belief.expect_run(place)
            is_open[place] = repeats
            if weights[place] > 0.5:
                contenders = np.union1d(contenders, [place])
        return chosen

    def _pursued(self) -> Model:
        """The model of what this round tries to raise.

        With several metrics that is a mix of their ranks, with new weights in each round (ParEGO, Knowles 2006).
        """
        if len(self.scoring.metrics) == 1:
            return self.models[0]
        ranks = np.column_stack([rankdata(self.evidence.signed(metric)) for metric in self.scoring.metrics])
        shortfalls = (1 - ranks / len(ranks)) * self.rng.dirichlet(np.ones(ranks.shape[1]))
        return self.evidence.model(-shortfalls.max(axis=1) - 0.05 * shortfalls.sum(axis=1), self.is_noiseless)

    def _candidates(self, leaders: Array) -> Array:
        shape, rng = (N_CANDIDATES, leaders.shape[1]), self.rng
        is_moved = rng.random(shape) < KEYS_MOVED / shape[1]
        nearby, directions = rng.choice(leaders, N_CANDIDATES), is_moved * rng.normal(size=shape)
        nearby += directions * rng.choice(FINE_STEP_SIZES if self.is_noiseless else STEP_SIZES, (N_CANDIDATES, 1))
        # No small step leads from one listed value to another, so some keys are drawn anew.
        nearby = np.where(rng.random(shape) < 0.3 / shape[1], rng.random(shape), nearby.clip(0, 1))
        return np.unique(self.cube.snapped(np.r_[nearby, rng.random(shape)]), axis=0)

    def _eligible(self, chances: Array) -> Array:
        """(configurations,) those that could be the winner. If none surely meets the requirements, the likeliest."""
        chances = np.where(self.can_win, chances, -1)
        return np.asarray(chances >= min(SURE, chances.max()))

    def _chance_of_meeting(self, positions: Array) -> Array:
        """(positions,) the probability that the true means there meet every requirement."""
        chances = np.ones(len(positions))
        for model, low, high in self._requirement_models if len(positions) else ():
            belief = model.posterior.at(positions)
            means, deviations = belief.means, np.sqrt(belief.variances) + 1e-9
            low, high = (low - model.centre) / model.spread, (high - model.centre) / model.spread
            chances *= ndtr((high - means) / deviations) - ndtr((low - means) / deviations)
        return chances

    @cached_property
    def _requirement_models(self) -> list[tuple[Model, float, float]]:
        return list(map(self._requirement_model, self.scoring.requirements))

    def _requirement_model(self, requirement: Requirement) -> tuple[Model, float, float]:
        """Its model, and its bounds on that model's scale. Times and sizes span decades, so they are taken as logs."""
        metric = Metric(requirement.score, "", minimize=requirement.high < math.inf)
        scores, bounds = metric.impute(self.evidence.measured(metric)), np.array([requirement.low, requirement.high])
        if scores.min() > 0:
            scores, bounds = np.log(scores), _logs(bounds)
        is_noiseless = self.evidence.n_repeats > 0 and self.evidence.seeds_agree(metric)
        return self.evidence.model(scores, is_noiseless), float(bounds[0]), float(bounds[1])


def _logs(bounds: Iterable[float]) -> Array:
    return np.array([math.log(bound) if bound > 0 else -math.inf for bound in bounds])
