"""Searches that maximise a noisy training curve for a given compute: ours, Optuna's and SMAC3's."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from experiments.api import run_sweep

Keys = dict[str, float]  # each from 0 to 1


class Problem(NamedTuple):
    """What a search is given.

    Attributes:
        train: takes the keys and `seed`, and yields the score after each step. Higher is better.
        keys: their names.
        steps: of a whole training.
        compute: the whole trainings that may be spent.
        seed: of the search. No two searches with different ones may see the same noise.
    """

    train: Callable[..., Iterator[float]]
    keys: list[str]
    steps: int
    compute: int
    seed: int


class Answer(NamedTuple):
    """What a search gives back: its winner, the score that it claims, and an interval if it has one."""

    keys: Keys
    reported: float
    interval: tuple[float, float] | None = None


def searches() -> dict[str, Callable[[Problem], Answer]]:
    """By name, ours first. SMAC3 takes part if it is installed."""
    always: dict[str, Callable[[Problem], Answer]] = {
        "search=bayes": partial(_ours, "bayes"),
        "search=tpe": partial(_ours, "tpe"),
        "random search": partial(_optuna, sampler="RandomSampler"),
        "Optuna TPE": _optuna,
        "Optuna TPE, median pruner": partial(_optuna, pruner="MedianPruner"),
        "Optuna TPE, Hyperband": partial(_optuna, pruner="HyperbandPruner"),
        "Optuna TPE, three seeds": partial(_optuna, n_seeds=3),
    }
    return always | {"SMAC3": _smac} if find_spec("smac") else always


def _ours(search: str, problem: Problem) -> Answer:
    ranges = dict.fromkeys(problem.keys, "interval(0.0,1.0)")
    keys = {"search": search, "run.compute": problem.compute, "search_seed": problem.seed, "n_jobs": 1, "report": False}
    with tempfile.TemporaryDirectory() as results:
        best = run_sweep(ranges, objective=problem.train, results=results, **keys).summary.iloc[0]
    return Answer(dict(best[problem.keys]), best["expected"], (best["expected_low"], best["expected_high"]))


def _optuna(problem: Problem, sampler: str = "TPESampler", pruner: str = "NopPruner", n_seeds: int = 1) -> Answer:
    """Everything is at Optuna's defaults. It reports the score of its best trial."""
    import optuna  # an extra

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    lengths = {"max_resource": problem.steps} if pruner == "HyperbandPruner" else {}
    study = optuna.create_study(
        study_name=str(problem.seed),  # Hyperband's brackets depend on it
        direction="maximize",
        sampler=getattr(optuna.samplers, sampler)(seed=problem.seed),
        pruner=getattr(optuna.pruners, pruner)(**lengths),
    )
    seeds, steps_left = itertools.count(), problem.compute * problem.steps
    while steps_left >= n_seeds * problem.steps:
        trial = study.ask()
        keys = {key: trial.suggest_float(key, 0, 1) for key in problem.keys}
        runs = [problem.train(**keys, seed=next(seeds)) for _ in range(n_seeds)]
        for step, scores in enumerate(zip(*runs, strict=True), 1):
            steps_left -= n_seeds
            if step == problem.steps:
                study.tell(trial, fmean(scores))
            elif pruner != "NopPruner":
                trial.report(fmean(scores), step)
                if trial.should_prune():
                    study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                    break
    return Answer(study.best_params, study.best_value)


def _smac(problem: Problem) -> Answer:
    """Its facade for hyperparameters, which gives promising configurations up to three seeds."""
    from ConfigSpace import ConfigurationSpace
    from smac import HyperparameterOptimizationFacade, Scenario

    def cost(config: Any, seed: int = 0) -> float:
        *_, final = problem.train(**config, seed=seed)
        return -final

    with tempfile.TemporaryDirectory() as folder:
        space = ConfigurationSpace(dict.fromkeys(problem.keys, (0.0, 1.0)))
        scenario = Scenario(space, output_directory=Path(folder), n_trials=problem.compute, seed=problem.seed)
        facade = HyperparameterOptimizationFacade(scenario, cost, logging_level=False)
        best = facade.optimize()
    return Answer(dict(best), -facade.runhistory.average_cost(best))
