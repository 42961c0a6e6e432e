"""Which objective the key `objective` asks for, and which reporter goes with each kind."""

from typing import TYPE_CHECKING, Any

from experiments.core.objective import Objective
from experiments.objectives.function.objective import FunctionObjective
from experiments.objectives.mlp.objective import MlpObjective
from experiments.objectives.sklearn.estimator_setup import is_estimator
from experiments.objectives.sklearn.objective import EstimatorObjective
from experiments.objectives.user_code.serialization import UserCode

if TYPE_CHECKING:
    from experiments.objectives.reporter import Reporter


def objective_for(given: Any) -> Objective:
    """The built-in network for None. Otherwise `given` is a function or an estimator, or text that names one."""
    if given is None:
        return MlpObjective()
    code = UserCode(given)
    return EstimatorObjective(code) if is_estimator(code.target) else FunctionObjective(code)


def reporter_for(kind: str) -> "Reporter":
    """The reporter for an `Objective.kind`."""
    # Reporters import pandas, which would delay the first trial.
    from experiments.objectives.mlp.reporter import MlpReporter
    from experiments.objectives.sklearn.reporter import EstimatorReporter
    from experiments.objectives.user_code.reporter import UserCodeReporter

    reporters = {
        "mlp": MlpReporter,
        "estimator": EstimatorReporter,
        "function": UserCodeReporter,
        "app": UserCodeReporter,
        "command": UserCodeReporter,
    }
    return reporters[kind]()
