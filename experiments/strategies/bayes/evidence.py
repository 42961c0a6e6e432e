"""The runs that a Bayesian search has seen, as the arrays that its models are fitted to."""

from typing import NamedTuple

import numpy as np

from experiments.core.metric import Metric
from experiments.core.trial import Result
from experiments.stats.gaussian_process import Kernel, Observations, Posterior
from experiments.strategies.unit_cube import Draw, UnitCube
from mlpcore.arrays import Array

MAX_MODELLED = 2000  # configurations. Of more, the model takes the best and an even sample of the rest
LOW_NOISE = 0.03  # a share of the variance of the warped scores
DISASTERS = 0.05  # this share of the scores, the worst, is raised to the next, so that they do not set the scale


class Warp(NamedTuple):
    """Puts the scores below `median` on a log scale, so that the model attends to the differences among good ones.

    >>> warp = Warp(median=0.9, reach=0.05)
    >>> warp(np.array([0.95, 0.9, 0.1])).round(2).tolist(), warp.undo(warp(np.array([0.1]))).round(2).tolist()
    ([1.0, 0.0, -2.83], [0.1])
    """

    median: float
    reach: float  # from the median to the best score

    def __call__(self, signed: Array) -> Array:
        above = (signed - self.median) / self.reach
        return np.asarray(np.maximum(above, 0) - np.log1p(np.maximum(-above, 0)))

    def undo(self, warped: Array) -> Array:
        return np.asarray(self.median + self.reach * (np.maximum(warped, 0) - np.expm1(np.maximum(-warped, 0))))


class Model(NamedTuple):
    """A Gaussian process of one score. After any warp, that is `centre` plus `spread` times the posterior."""

    posterior: Posterior
    centre: float
    spread: float
    warp: Warp | None = None

    def scores(self, standardised: Array) -> Array:
        """What values of the posterior stand for."""
        values = self.centre + self.spread * standardised
        return self.warp.undo(values) if self.warp else values


class Evidence:
    """Every run so far. Configurations are numbered from 0, in the order in which they were first run.

    Attributes:
        numbers: each configuration's number, by its draw.
        ids: the number of each run's configuration.
        seeds: each run's configuration and seed.
        results: each run's.
    """

    def __init__(self, cube: UnitCube) -> None:
        self.cube = cube
        self.numbers: dict[Draw, int] = {}
        self.ids: list[int] = []
        self.seeds: set[tuple[Draw, int]] = set()
        self.results: list[Result] = []
        self._predicted: dict[int, float] = {}  # for each pruned run, by its place in `results`
        self._positions: list[list[float]] = []

    def add(self, draw: Draw, seed: int, result: Result, predicted: float | None) -> None:
        """`predicted` is the score that a pruned run would probably have reached."""
        if predicted is not None:
            self._predicted[len(self.results)] = predicted
        if draw not in self.numbers:
            self.numbers[draw] = len(self.numbers)
            self._positions.append(self.cube.position_of(draw))
        self.ids.append(self.numbers[draw])
        self.seeds.add((draw, seed))
        self.results.append(result)

    @property
    def positions(self) -> Array:
        """(configurations, factors)"""
        return np.array(self._positions)

    @property
    def n_repeats(self) -> int:
        return len(self.ids) - len(self.numbers)

    def measured(self, metric: Metric) -> Array:
        """(runs,) in the metric's own direction, with NaN where there is none."""
        return np.array([metric.score_of(result) for result in self.results])

    def signed(self, metric: Metric) -> Array:
        """(runs,) higher is better. A run that failed or diverged has the worst score, to steer the search away."""
        scores = metric.impute(self.measured(metric))
        scores[list(self._predicted)] = list(self._predicted.values())
        return metric.sign * scores

    def can_win(self, metric: Metric) -> Array:
        """(configurations,) true if at least half of its runs gave a score. If none has, one score is enough."""
        n_scored = np.bincount(self.ids, ~np.isnan(self.measured(metric)), len(self.numbers))
        mostly = 2 * n_scored >= np.bincount(self.ids, minlength=len(self.numbers))
        return np.asarray(mostly if mostly.any() else n_scored > 0)

    def seeds_agree(self, metric: Metric) -> bool:
        """Whether no configuration's score or curve has varied with the seed. It is true until one is run twice."""
        first: dict[int, object] = {}
        for number, result in zip(self.ids, self.results, strict=True):
            outcome = result.scores.get(metric.name, result.seconds), result.curve.get(metric.name)
            if result.scores and repr(first.setdefault(number, outcome)) != repr(outcome):
                return False
        return True

    def model(self, scores: Array, is_noiseless: bool = False) -> Model:
        """Fit a model to a number for each run."""
        centre, spread = float(scores.mean()), float(scores.std()) or 1.0
        data = Observations.of(self.positions, np.array(self.ids), (scores - centre) / spread).at_most(MAX_MODELLED)
        kernel = Kernel.prior(self.cube.unordered).fitted(data, is_noiseless)
        return Model(Posterior(kernel, data), centre, spread)

    def model_of(self, metric: Metric, is_noiseless: bool) -> Model:
        """Fit a model to the metric's signed scores.

        They are warped only if the seeds differ little. Under noise, the best mean of warped scores may belong to a
        configuration that often fails.
        """
        signed = self.signed(metric)
        median = float(np.median(signed))
        if reach := float(signed.max()) - median:
            warp = Warp(median, reach)
            model = self.model(warp(signed), is_noiseless)
            if model.posterior.kernel.noise < LOW_NOISE:
                return model._replace(warp=warp)
        return self.model(_without_disasters(signed), is_noiseless)


def _without_disasters(signed: Array) -> Array:
    """Raise the worst scores. A search needs to know that a setting is bad, but not how bad."""
    floor = np.quantile(signed, DISASTERS)
    return np.asarray(np.maximum(signed, floor) if floor < signed.max() else signed)
