"""Which strategy the run keys ask for."""

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.strategy import FINALISTS, Strategy
from experiments.strategies.grid import GridSearch
from mlpcore.errors import InputError, require_extra


def strategy_for(objective: Objective, plan: Plan) -> Strategy:
    """Raises InputError if max_trials is too low, or if the extra that a search needs is missing."""
    options = plan.options
    if options.seeds == "auto":
        _check_max_trials(plan)
    if options.search != "grid":
        require_extra("optuna", "search", f"search={options.search}")
        from experiments.strategies.optuna_search import OptunaSearch  # an extra

        return OptunaSearch(objective, plan)
    if options.seeds == "auto":
        from experiments.strategies.racing import RacedGrid  # it imports pandas, which is slow

        return RacedGrid(objective, plan)
    return GridSearch(objective, plan)


def _check_max_trials(plan: Plan) -> None:
    options = plan.options
    n_raced = len(plan.points) if options.search == "grid" else min(FINALISTS, options.budget)
    cap, first_round = options.trial_cap(n_raced), n_raced * len(plan.seeds)
    if cap < first_round:
        raise InputError(
            f"max_trials={cap} is too few: seeds=auto starts with {len(plan.seeds)} seeds for each configuration.\n"
            f"Give it at least {first_round}, or leave it out."
        )
