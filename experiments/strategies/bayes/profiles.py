"""model.csv: what a Bayesian search believes of each key, with the other keys at the winner's values."""

from typing import Any

import numpy as np

from experiments.core.plan import Plan
from experiments.core.space import Interval
from experiments.strategies.bayes.proposals import Beliefs
from experiments.strategies.unit_cube import Draw

POINTS = 41  # along a range
Z_95 = 1.96


def profiles(beliefs: Beliefs, winner: Draw, plan: Plan) -> list[dict[str, Any]]:
    """A line for each of some values of each factor, with the posterior mean of the metric and its 95% interval."""
    cube, metric, model = beliefs.cube, beliefs.scoring.metrics[0], beliefs.models[0]
    lines = []
    for index, ((name, factor), axis) in enumerate(zip(cube.factors.items(), cube.axes, strict=True)):
        if winner[index] is None:
            continue
        along = [*map(axis.draw_at, np.linspace(0, 1, POINTS)), winner[index]]
        drawn: list[Any] = sorted(set(along)) if isinstance(factor, Interval) else list(range(len(factor)))
        draws = [cube.without_inactive((*winner[:index], one, *winner[index + 1 :])) for one in drawn]
        belief = model.posterior.at(np.array(list(map(cube.position_of, draws))))
        ends = belief.means[:, None] + Z_95 * np.sqrt(belief.variances)[:, None] * [-1, 0, 1]
        for one, (low, mean, high) in zip(drawn, np.sort(metric.sign * model.scores(ends)).tolist(), strict=True):
            values = [one] if isinstance(factor, Interval) else factor[one].values()
            text = "/".join(map(plan.parameters.format, values))
            lines.append({"key": name, "value": text, "mean": mean, "low": low, "high": high})
    return lines
