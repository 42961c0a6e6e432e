"""Which strategy the run keys ask for."""

from experiments.core.plan import Plan
from experiments.core.strategy import Strategy
from experiments.strategies.grid import Grid
from mlpcore.errors import require_extra


def strategy_for(plan: Plan) -> Strategy:
    if plan.options.search == "grid":
        return Grid(plan)
    require_extra("optuna", "search", f"search={plan.options.search}")
    from experiments.strategies.search import Search

    return Search(plan)
