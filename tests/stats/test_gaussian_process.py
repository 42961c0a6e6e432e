import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from experiments.stats import gaussian_process
from experiments.stats.gaussian_process import Kernel, Observations, Posterior
from experiments.stats.knowledge_gradient import knowledge_gradient

RNG = np.random.default_rng(0)
POINTS, IDS = RNG.random((30, 2)), np.r_[np.arange(30), RNG.integers(30, size=30)]
DATA = Observations.of(POINTS, IDS, np.sin(5 * POINTS[IDS, 0]) + RNG.normal(0, 0.2, 60))
ORDERED = np.zeros(2, bool)


def test_the_posterior_is_scikit_learns():
    kernel = Kernel(ORDERED, np.log([0.3, 0.8, 1.5, 1e-12, 0.1]))
    posterior, new = Posterior(kernel, DATA), np.array([[0.1, 0.2], [0.15, 0.9], [0.7, 0.7]])
    peer = GaussianProcessRegressor(1.5 * Matern([0.3, 0.8], nu=1.5), alpha=0.1 / DATA.counts, optimizer=None)
    means, covariance = peer.fit(POINTS, DATA.means - posterior.level).predict(new, return_cov=True)
    belief = posterior.at(new)
    assert belief.means == pytest.approx(means + posterior.level)
    assert belief.covariances(np.arange(3)) == pytest.approx(covariance)
    assert belief.variances == pytest.approx(covariance.diagonal())


def test_an_expected_run_shrinks_the_variances_as_a_real_one_does():
    kernel = Kernel.prior(ORDERED)
    belief = Posterior(kernel, DATA).at(POINTS)
    belief.expect_run(4)
    after = Posterior(kernel, DATA._replace(counts=DATA.counts + (np.arange(30) == 4))).at(POINTS)
    assert belief.variances == pytest.approx(after.variances)


def test_the_gradient_of_the_fit_is_the_numerical_one():
    gaps = (POINTS.T[:, :, None] - POINTS.T[:, None, :]) ** 2
    logs = np.log([0.3, 0.8, 1.5, 0.05, 0.1])
    numerical = approx_fprime(logs, lambda at: gaussian_process._cost(at, ORDERED, DATA, gaps)[0])
    assert gaussian_process._cost(logs, ORDERED, DATA, gaps)[1] == pytest.approx(numerical, abs=1e-4)


def test_the_fit_finds_the_noise_and_the_idle_key():
    kernel = Kernel.prior(ORDERED).fitted(DATA)
    assert kernel.noise**0.5 == pytest.approx(0.2, abs=0.05)
    assert kernel.lengths[1] > 4 * kernel.lengths[0]


def test_the_knowledge_gradient_of_two_points_is_that_of_a_simulation():
    kernel = Kernel.prior(ORDERED)
    belief = Posterior(kernel, DATA).at(np.array([[0.3, 0.5], [0.4, 1.0]]))
    surprises = np.random.default_rng(1).normal(size=(200_000, 1))
    moves = belief.covariances(np.arange(2)) / np.sqrt(belief.variances + kernel.noise)
    simulated = [(belief.means + surprises * move).max(axis=1).mean() - belief.means.max() for move in moves.T]
    assert knowledge_gradient(belief, np.arange(2)) == pytest.approx(simulated, abs=1e-3)
