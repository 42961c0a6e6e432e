"""Which strategy the run keys ask for."""

from experiments.core.plan import Plan
from experiments.core.strategy import FINALISTS, Strategy
from experiments.strategies.grid import Grid
from mlpcore.errors import InputError, require_extra


def strategy_for(plan: Plan) -> Strategy:
    options = plan.options
    if options.seeds == "auto":
        _check_cap(plan)
    if options.search == "grid" and options.seeds == "auto":
        from experiments.strategies.racing import Race

        return Race(plan)
    if options.search == "grid":
        return Grid(plan)
    require_extra("optuna", "search", f"search={options.search}")
    from experiments.strategies.optuna_search import Search

    return Search(plan)


def _check_cap(plan: Plan) -> None:
    options = plan.options
    n = len(plan.choices) if options.search == "grid" else min(FINALISTS, options.budget)
    if (cap := options.trial_cap(n)) < (first_round := n * len(plan.seeds)):
        raise InputError(
            f"max_trials={cap} is too few: seeds=auto starts with {len(plan.seeds)} seeds for each configuration.\n"
            f"Give it at least {first_round}, or leave it out."
        )
