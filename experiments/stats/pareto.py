"""The Pareto front: the points that no other point beats on every score."""

import numpy as np

from mlpcore.arrays import Array


def pareto_front(scores: Array) -> Array:
    """(points,) true unless another point is as good on every score and better on one. A point with a NaN is false.

    Args:
        scores: (points, scores), where higher is better.

    Example:
        >>> pareto_front(np.array([[3, 1], [2, 2], [2, 1], [1, 3]])).tolist()
        [True, True, False, True]
    """
    on_front = np.zeros(len(scores), bool)
    # In this order the first point that remains is always on the front.
    remaining = np.lexsort(-scores.T[::-1])
    remaining = remaining[~np.isnan(scores[remaining]).any(axis=1)]
    while len(remaining):
        best, rest = scores[remaining[0]], scores[remaining]
        on_front[remaining[(rest == best).all(axis=1)]] = True
        remaining = remaining[(rest > best).any(axis=1)]
    return on_front


def spread_over_fronts(scores: Array, n: int, among: Array) -> list[int]:
    """Order all the points so that the first `n` stand for the best trade-offs. With one score, that is best first.

    Args:
        scores: (points, scores), where higher is better.
        n: so many are taken from the front, evenly along it. If it has fewer, the front behind it is next.
        among: (points,) true for those that may be among the first `n`.
    """
    by_first_score = np.argsort(-scores[:, 0], kind="stable")
    remaining, chosen = by_first_score[among[by_first_score]], list[int]()
    while scores.shape[1] > 1 and len(chosen) < n and len(front := remaining[pareto_front(scores[remaining])]):
        places = np.linspace(0, len(front) - 1, min(len(front), n - len(chosen))).round().astype(int)
        chosen += front[places].tolist()
        remaining = remaining[~np.isin(remaining, front)]
    return list(dict.fromkeys([*chosen, *remaining.tolist(), *by_first_score.tolist()]))
