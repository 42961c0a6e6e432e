"""A Gaussian process for the means of noisy, repeated runs: stochastic kriging (Ankenman, Nelson and Staum 2010)."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from mlpcore.arrays import Array

MAX_FITTED = 200  # points that the kernel is fitted to, since each step of that fit takes cubic time
MIN_VARIANCE = 1e-6  # keeps the covariance matrix invertible
# The priors are normal, on the logs. These are the median and the deviation of the signal, the nugget and the noise.
PRIOR_VARIANCES, PRIOR_DEVIATIONS = np.array([0.6, 0.05, 0.25]), np.array([1.0, 2.0, 2.0])
PRIOR_LENGTH, PRIOR_LENGTH_DEVIATION = 0.3, 1.0  # the median is multiplied by the root of the number of keys


class Observations(NamedTuple):
    """The scores at each of some points, standardised.

    Attributes:
        points: (points, keys) in the unit cube.
        means: (points,)
        counts: (points,) how many runs each mean is over.
        squares: (points,) the sum of the runs' squared distances from their mean.
    """

    points: Array
    means: Array
    counts: Array
    squares: Array

    @classmethod
    def of(cls, points: Array, ids: Array, scores: Array) -> Self:
        """Group runs by point. `ids` (runs,) gives each run's row of `points`, and every row has a run."""
        counts = np.bincount(ids)
        means = np.bincount(ids, scores) / counts
        return cls(points, means, counts, np.bincount(ids, (scores - means[ids]) ** 2))

    def at_most(self, n: int) -> Self:
        """Half are the best points, and half are spread evenly over the rest."""
        if len(self.means) <= n:
            return self
        order = np.argsort(-self.means, kind="stable")
        kept = np.r_[order[: n // 2], order[np.linspace(n // 2, len(order) - 1, n - n // 2).astype(int)]]
        return type(self)(*(part[kept] for part in self))


@dataclass(frozen=True)
class Kernel:
    """A Matérn 3/2 kernel with a length for each key.

    Attributes:
        unordered: (keys,) true for a key whose different values are all equally far apart.
        logs: (keys + 3,) the logs of the lengths, and then those of the three variances below.
    """

    unordered: Array
    logs: Array

    @classmethod
    def prior(cls, unordered: Array) -> Self:
        lengths = np.full(len(unordered), PRIOR_LENGTH * math.sqrt(len(unordered)))
        return cls(unordered, np.log(np.r_[lengths, PRIOR_VARIANCES]))

    @property
    def lengths(self) -> Array:
        return np.asarray(np.exp(self.logs[:-3]))

    @property
    def signal(self) -> float:
        """The variance of the part of the true mean that varies smoothly."""
        return math.exp(self.logs[-3])

    @property
    def nugget(self) -> float:
        """The variance of the part of the true mean that belongs to each point alone."""
        return math.exp(self.logs[-2])

    @property
    def noise(self) -> float:
        """The variance between the seeds of one point."""
        return math.exp(self.logs[-1])

    def __call__(self, a: Array, b: Array) -> Array:
        """(a, b) the covariance of the true means at two sets of points."""
        ordered, lengths = ~self.unordered, self.lengths
        squares = cdist(a[:, ordered] / lengths[ordered], b[:, ordered] / lengths[ordered], "sqeuclidean")
        for key in np.flatnonzero(self.unordered):
            squares += (a[:, key, None] != b[:, key]) / lengths[key] ** 2
        return np.asarray(self.signal * _matern(squares)[0] + self.nugget * (squares == 0))

    def scaled(self, factor: float) -> "Kernel":
        """The kernel of scores that are `factor` times as far apart."""
        return Kernel(self.unordered, np.r_[self.logs[:-3], self.logs[-3:] + 2 * math.log(factor)])

    def fitted(self, data: Observations, is_noiseless: bool = False) -> "Kernel":
        """The most probable kernel given the data, found by starting from this one."""
        data = data.at_most(MAX_FITTED)
        gaps = data.points.T[:, :, None] - data.points.T[:, None, :]
        gaps = np.where(self.unordered[:, None, None], gaps != 0, gaps**2)
        bounds = [(math.log(0.02), math.log(100))] * len(gaps) + [(math.log(MIN_VARIANCE), math.log(100))] * 3
        if is_noiseless:
            bounds[-1] = math.log(MIN_VARIANCE), math.log(MIN_VARIANCE)
        cost = partial(_cost, unordered=self.unordered, data=data, gaps=gaps)
        found = minimize(cost, self.logs, method="L-BFGS-B", jac=True, bounds=bounds, tol=1e-4, options={"maxiter": 30})
        return Kernel(self.unordered, found.x)


class Posterior:
    """What the model believes of the true means, after the observations.

    Example:
        >>> data = Observations.of(np.array([[0.0], [1.0]]), np.array([0, 0, 1, 1]), np.array([-1.1, -0.9, 0.9, 1.1]))
        >>> posterior = Posterior(Kernel.prior(np.array([False])).fitted(data), data)
        >>> posterior.at(np.array([[0.0], [0.5], [1.0]])).means.round(1) + 0
        array([-1.,  0.,  1.])
    """

    def __init__(self, kernel: Kernel, data: Observations) -> None:
        self.kernel, self.points = kernel, data.points
        covariance = kernel(data.points, data.points) + np.diag(kernel.noise / data.counts)
        self.factor = cholesky(covariance, lower=True, check_finite=False)
        self.level, self.weights = _level_and_weights(self.factor, data.means)

    def at(self, points: Array, doubt: float = 1.0) -> "Belief":
        """`doubt` multiplies every standard deviation, that of the noise included. The means stay as they are."""
        return Belief(self, points, doubt)


class Belief:
    """The posterior at some points: a multivariate normal, whose covariance is computed a few columns at a time.

    Attributes:
        means: (points,)
    """

    def __init__(self, posterior: Posterior, points: Array, doubt: float) -> None:
        self.kernel, self.points, self._factor = posterior.kernel.scaled(doubt), points, doubt * posterior.factor
        self._with_observed = self.kernel(posterior.points, points)
        self.means: Array = posterior.level + posterior.weights @ self._with_observed / doubt**2

    @cached_property
    def _explained(self) -> Array:
        """(observations, points) The covariance is the prior's, less the product of this with itself."""
        return np.asarray(solve_triangular(self._factor, self._with_observed, lower=True, check_finite=False))

    @property
    def variances(self) -> Array:
        """(points,)"""
        prior = self.kernel.signal + self.kernel.nugget
        return np.asarray(np.maximum(prior - np.einsum("ij,ij->j", self._explained, self._explained), 0))

    def covariances(self, columns: Array) -> Array:
        """(points, columns) of every point with those whose numbers are given."""
        prior = self.kernel(self.points, self.points[columns])
        return np.asarray(prior - self._explained.T @ self._explained[:, columns])

    def expect_run(self, index: int) -> None:
        """Shrink the covariance as one more run at that point will. Its score is not known, so the means stay."""
        column = self.covariances(np.array([index]))[:, 0]
        self._explained = np.vstack([self._explained, column / math.sqrt(max(column[index], 0) + self.kernel.noise)])


def _matern(squares: Array) -> tuple[Array, Array]:
    """The correlation at these squared distances, and minus twice its derivative by them."""
    scaled = np.sqrt(3 * squares)
    decay = np.exp(-scaled)
    return (1 + scaled) * decay, 3 * decay


def _level_and_weights(factor: Array, means: Array) -> tuple[float, Array]:
    """The constant mean, by generalised least squares, and the inverse covariance times the distances from it."""
    of_ones, of_means = cho_solve((factor, True), np.c_[np.ones(len(means)), means], check_finite=False).T
    level = of_means.sum() / of_ones.sum()
    return level, of_means - level * of_ones


def _cost(logs: Array, unordered: Array, data: Observations, gaps: Array) -> tuple[float, Array]:
    """Minus the log of the posterior density of a kernel, and its gradient. `gaps` is (keys, points, points)."""
    kernel = Kernel(unordered, logs)
    correlation, slope = _matern(np.tensordot(kernel.lengths**-2, gaps, 1))
    covariance = kernel.signal * correlation + np.diag(kernel.nugget + kernel.noise / data.counts)
    factor = cholesky(covariance, lower=True, check_finite=False)
    level, weights = _level_and_weights(factor, data.means)
    n_repeats, squares = (data.counts - 1).sum(), data.squares.sum()
    deviations = np.r_[np.full(len(gaps), PRIOR_LENGTH_DEVIATION), PRIOR_DEVIATIONS]
    from_prior = (logs - Kernel.prior(unordered).logs) / deviations

    twice_cost = weights @ (data.means - level) + 2 * np.log(factor.diagonal()).sum() + from_prior @ from_prior
    twice_cost += n_repeats * logs[-1] + squares / kernel.noise
    lower_inverse = dpotri(factor, lower=True)[0]
    by_covariance = lower_inverse + np.tril(lower_inverse, -1).T - np.outer(weights, weights)
    twice_gradient = np.r_[
        kernel.signal * np.tensordot(gaps, by_covariance * slope) / kernel.lengths**2,
        kernel.signal * np.vdot(by_covariance, correlation),
        kernel.nugget * by_covariance.trace(),
        kernel.noise * (by_covariance.diagonal() / data.counts).sum() + n_repeats - squares / kernel.noise,
    ]
    return twice_cost / 2, twice_gradient / 2 + from_prior / deviations
