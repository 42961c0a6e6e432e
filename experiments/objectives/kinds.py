"""Which objective a sweep has, and which a folder had."""

from typing import Any

from experiments.core.objective import Objective
from experiments.objectives.function import Function
from experiments.objectives.mlp.objective import Mlp
from experiments.objectives.shipping import Code

KINDS: dict[str, type[Objective]] = {kind.kind: kind for kind in (Mlp, Function)}


def objective_for(given: Any) -> Objective:
    """`given` is the value of the key `objective`."""
    return Mlp() if given is None else Function(Code(given))
