"""Which objective a sweep has, and which a folder had."""

from typing import Any

from experiments.core.objective import Objective
from experiments.hydra.app.objective import App
from experiments.objectives.function.objective import Function
from experiments.objectives.mlp.objective import Mlp
from experiments.objectives.sklearn.estimators import is_estimator
from experiments.objectives.sklearn.objective import Estimator
from experiments.objectives.user_code.serialization import Code

KINDS: dict[str, type[Objective]] = {kind.kind: kind for kind in (Mlp, Function, Estimator, App)}


def objective_for(given: Any) -> Objective:
    """`given` is the value of the key `objective`."""
    if given is None:
        return Mlp()
    code = Code(given)
    return Estimator(code) if is_estimator(code.target) else Function(code)
