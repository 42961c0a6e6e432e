"""Which strategy the run keys ask for."""

from functools import partial
from typing import TYPE_CHECKING

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.strategy import FINALISTS, Strategy
from experiments.storage.trial_store import TrialStore
from experiments.strategies.grid import GridSearch
from mlpcore.errors import InputError, require_extra

if TYPE_CHECKING:
    from experiments.strategies.search import Search


def check_strategy(plan: Plan) -> None:
    """Refuse what can be refused before any data is read: too low a max_trials, or a search whose extra is missing."""
    options = plan.options
    if options.seeds == "auto":
        _check_max_trials(plan)
    if options.search not in ("grid", "bayes"):
        require_extra("optuna", "search", f"search={options.search}")
    if options.prune and plan.weighs_several_scores:
        raise InputError("prune judges a run by one score, but this sweep has several. Leave out prune=true.")


def strategy_for(objective: Objective, plan: Plan, store: TrialStore) -> Strategy:
    """Each is imported only when it is chosen, since scipy's optimisers, pandas and Optuna are slow to import."""
    options = plan.options
    if options.search != "grid" and (options.across or options.compare):
        from experiments.strategies.per_problem import SearchPerProblem

        return SearchPerProblem(objective, plan, partial(_search, objective, store))
    if options.search != "grid":
        return _search(objective, store, plan)
    if options.seeds == "auto":
        from experiments.strategies.racing import RacedGrid

        return RacedGrid(objective, plan)
    return GridSearch(objective, plan)


def _search(objective: Objective, store: TrialStore, plan: Plan) -> "Search":
    if plan.options.search == "bayes":
        from experiments.strategies.bayes.search import BayesSearch

        return BayesSearch(objective, plan, store)
    from experiments.strategies.optuna_search import OptunaSearch

    return OptunaSearch(objective, plan)


def _check_max_trials(plan: Plan) -> None:
    options = plan.options
    n_raced = len(plan.points) if options.search == "grid" else min(FINALISTS, options.budget)
    cap, first_round = options.trial_cap(n_raced), n_raced * len(plan.seeds)
    if cap < first_round:
        raise InputError(
            f"max_trials={cap} is too few: seeds=auto starts with {len(plan.seeds)} seeds for each configuration.\n"
            f"Give it at least {first_round}, or leave it out."
        )
