"""Two measures of how much each key matters: over the whole grid, and once the other keys are tuned."""

import numpy as np

from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import VarianceShares
from experiments.core.space import INACTIVE


def total_shares(runs: Runs, importance: VarianceShares) -> dict[str, float]:
    """Each key's share of the variance, alone or with others. An interaction counts for each of its keys."""
    shares = importance.shares.set_index("term")["share"]
    return {key: sum(share for term, share in shares.items() if key in term.split(":")) for key in runs.varied}


def tuned_costs(runs: Runs) -> dict[str, float]:
    """How far each key's worst value falls behind its best, with each value at its best setting of the other keys.

    It is empty for a search or a sample, where the values met different settings. Conditional keys are left out.
    """
    groups = {key: values for key, values in runs.groups.items() if key in runs.varied and INACTIVE not in values}
    return {key: float(np.ptp([runs.means[group[0]] for group in values.values()])) for key, values in groups.items()}
