"""Which objective a sweep has, and which a folder had."""

from typing import Any

from experiments.core.objective import Objective
from experiments.objectives.mlp.objective import Mlp

KINDS: dict[str, type[Objective]] = {kind.kind: kind for kind in (Mlp,)}


def objective_for(given: Any) -> Objective:
    """`given` is the value of the key `objective`."""
    return Mlp()
