"""By how much one configuration surely leads another. docs/methods.md gives the reasons for each step."""

from typing import NamedTuple

import numpy as np
from scipy import special

from experiments.analysis.runs import Runs
from experiments.stats.sampling_error import UNSHARED
from experiments.stats.t_intervals import Sample, critical_t, difference, variance_ratio
from mlpcore.arrays import Array

FLOORS = (0, 0, 0.25, 0.5, 0.75, 1)  # for each test, the quantile of a rival's scores to which lower ones are raised
ASSISTED_TAIL = 0.001  # the most risk that any test but the plain one may take
LEADERS = 8  # configurations whose noise is the usual noise
BORROWED_FREEDOM = 7  # the most that the usual noise adds to a pair's degrees of freedom
STEADIER = 0.005  # level at which a pair's own seeds show it to be steadier than usual
SEEDS_MATTER = 0.2  # share of a lead's variance that must be due to seeds, for more of them to be of use
CHUNK = 200_000  # scores handled at once


class Leads(NamedTuple):
    """The evidence on pairs of configurations. Every field is (test, pair), and higher is better.

    The first test is the plain t-test. The others take the usual noise, and raise the rival's scores to a floor.
    """

    gap: Array  # between the means in the ranking
    mean: Array  # of the difference from the floored rival
    by_seeds: Array  # the variance of that mean which more seeds would shrink,
    by_rows: Array  # and that which they would not
    n: Array
    freedom: Array
    known: Array  # the part of `by_rows` that was not estimated from the seeds

    def at_least(self, tail: float) -> Array:
        """(pair,): the lead is this much or more, but for a chance of `tail`."""
        error, freedom = self._error()
        t = np.vstack([critical_t(freedom[:1], tail), critical_t(freedom[1:], min(tail, ASSISTED_TAIL))])
        bounds = self.mean - t * error
        return np.asarray(np.minimum(bounds, self.gap).max(axis=0))

    def p(self) -> Array:
        """(pair,): the smallest tail at which the lead is above 0."""
        error, freedom = self._error()
        with np.errstate(divide="ignore", invalid="ignore"):
            p = special.stdtr(freedom, -np.nan_to_num(self.mean / error))
        p[1:][p[1:] > ASSISTED_TAIL] = 1
        return np.where(self.gap[0] > 0, p.min(axis=0), 1)

    def seeds_matter(self) -> Array:
        """(pair,): whether more seeds would narrow the bound by much."""
        return np.asarray(self.by_seeds[0] >= SEEDS_MATTER * (self.by_seeds + self.by_rows)[0])

    def with_seeds(self, seeds: int) -> "Leads":
        """As if every pair had this many, and the means and spreads stayed as they are."""
        n = np.maximum(self.n, seeds)
        return self._replace(by_seeds=self.by_seeds * self.n / n, n=n, freedom=np.maximum(self.freedom, n - 1))

    def of(self, pairs: Array) -> "Leads":
        """Only these pairs."""
        return Leads(*(field[:, pairs] for field in self))

    def unfloored(self) -> "Leads":
        """Only the tests that take the rival's scores as they are."""
        return Leads(*(field[:2] for field in self))

    def _error(self) -> tuple[Array, Array]:
        """The standard error, and Satterthwaite's degrees of freedom for it."""
        variance = self.by_seeds + self.by_rows
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = np.square(variance / (variance - self.known))
        freedom = np.where(self.known > 0, np.fmin(self.freedom * gain, 1000).round(), self.freedom)
        return np.sqrt(variance), freedom


class Evidence:
    """What the runs show of any pair of configurations."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.floors = _quantiles(runs.scores, runs.counts)
        self.n_leaders = min(LEADERS, len(runs.means))
        self.usual = self._usual_variance()

    def leads(self, ahead: Array, behind: Array) -> Leads:
        """Each configuration in `ahead` against the one at the same place in `behind`. The two are broadcast."""
        ahead, behind = np.broadcast_arrays(np.atleast_1d(ahead), behind)
        size = max(1, CHUNK // self.runs.scores.shape[1])
        parts = [self._leads(ahead[at : at + size], behind[at : at + size]) for at in range(0, len(ahead) or 1, size)]
        return Leads(*np.concatenate(parts, axis=-1))

    def _leads(self, ahead: Array, behind: Array) -> Leads:
        runs = self.runs
        floored = np.maximum(runs.scores[behind], self.floors[:, behind, None])  # (test, pair, replicate)
        own = difference(runs.scores[ahead], floored, runs.paired)
        variance, freedom = self._with_usual_noise(own)
        variance[0], freedom[0] = own.variance[0], own.freedom[0]
        luck = self._luck_of_rows(ahead, behind)
        by_rows = variance * runs.overlap if runs.folds else luck
        gap = runs.means[ahead] - runs.means[behind]
        return Leads(*np.broadcast_arrays(gap, own.mean, variance / own.n, by_rows, own.n, freedom, luck))

    def _usual_variance(self) -> float:
        """Of a difference between two leaders. It is read from the lower quartile, which erratic ones do not reach."""
        leaders = self.runs.scores[self.runs.ranking[:LEADERS]]
        first, second = np.triu_indices(len(leaders), 1)
        pairs = difference(leaders[first], leaders[second], self.runs.paired)
        variances = pairs.variance * variance_ratio(pairs.freedom, 0.25)
        variances = variances[np.isfinite(variances) & (variances > 0)]
        return float(np.quantile(variances, 0.25)) if len(variances) > 1 else 0.0

    def _with_usual_noise(self, own: Sample) -> tuple[Array, Array]:
        """A pair is at least as noisy as usual, unless its own seeds rule that out. In return it gains freedom."""
        if not self.usual:
            return own.variance, own.freedom
        plausible = np.minimum(self.usual, own.variance * variance_ratio(own.freedom, STEADIER))
        borrowed = np.minimum(own.freedom * self.n_leaders / 2, BORROWED_FREEDOM)
        return np.maximum(own.variance, plausible), own.freedom + borrowed

    def _luck_of_rows(self, ahead: Array, behind: Array) -> Array:
        runs = self.runs
        if runs.rows is None or not runs.few_rows:
            return np.zeros(len(ahead))
        each = runs.rows.variance(runs.sign * runs.means)
        return np.where(runs.twins(ahead, behind), 0, UNSHARED * (each[ahead] + each[behind]))


def _quantiles(scores: Array, counts: Array) -> Array:
    """(test, configuration). numpy's nanquantile would take the rows one at a time."""
    ordered, rows = np.sort(scores, axis=1), np.arange(len(scores))
    places = np.outer(FLOORS, counts - 1)
    below, above = ordered[rows, np.floor(places).astype(int)], ordered[rows, np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))
