"""The knowledge gradient (Frazier, Powell and Dayanik 2009): how much one more run would raise the expected best."""

import math

import numpy as np
from scipy.special import ndtr

from experiments.stats.gaussian_process import Belief
from mlpcore.arrays import Array

N_RIVALS = 8  # the best points so far, any of which a run might put in the lead


def knowledge_gradient(belief: Belief, eligible: Array) -> Array:
    """(points,) the gain to expect from one run at each point of the belief.

    A run can change the leader to one of its rivals, or to the point that was run. This counts only the likeliest
    of those changes, for which there is a formula. Without noise, it is the expected improvement.

    Args:
        belief: at the points that have been run, and at candidates.
        eligible: the numbers of the points that could be declared the winner now.
    """
    means, variances = belief.means, belief.variances
    leaders = eligible[np.argsort(-means[eligible], kind="stable")[:N_RIVALS]]
    covariances = belief.covariances(leaders)
    # (points, challengers): how far a run that is one deviation high moves each challenger against the leader.
    moves = np.abs(np.c_[covariances[:, 1:], variances] - covariances[:, :1])
    moves = moves / np.sqrt(variances + belief.kernel.noise)[:, None] + 1e-12
    leads = np.c_[np.tile(means[leaders[1:]], (len(means), 1)), means] - means[leaders[0]]
    z = leads / moves
    return np.asarray((moves * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))).max(axis=1))
