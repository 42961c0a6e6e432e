"""Explore a space on two seeds, then train the finalists on seeds that had no part in choosing them."""

import warnings
from dataclasses import replace
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from experiments.config.overrides import Interval
from experiments.config.planning import Plan
from experiments.running.runner import Runner
from mlpcore.spec import Spec

EXPLORING_SEEDS = 2
FINALISTS = 5
ROUND = 4  # configurations asked for at once; fixed, so that the search does not depend on the workers
HALVING = 3  # each rung has this many times the epochs, and this many times fewer configurations


def search(plan: Plan, runner: Runner) -> None:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            scores = _Exploration(plan, runner).finish()
    finally:
        optuna.logging.set_verbosity(verbosity)
    finalists: dict[Spec, dict[str, Any]] = {}
    for _, choice in sorted(scores, key=lambda scored: scored[0], reverse=True):
        if len(finalists) < FINALISTS:
            finalists.setdefault(plan.spec(choice).effective(), choice)
    tagged = [
        (plan.spec(choice), plan.groups(choice) | {"stage": "confirm", "step": None}) for choice in finalists.values()
    ]
    runner.run([entry for spec, tags in tagged for entry in runner.enter(spec, plan.seeds, tags)])


class _Sobol(optuna.samplers.QMCSampler):
    """Optuna's would draw at random until a first trial had shown it the space."""

    def __init__(self, space: dict[str, BaseDistribution], seed: int) -> None:
        super().__init__(scramble=True, seed=seed)
        self.space = space

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return {name: axis for name, axis in self.space.items() if not axis.single()}


class _Exploration:
    def __init__(self, plan: Plan, runner: Runner) -> None:
        self.plan, self.runner, options = plan, runner, plan.options
        self.adaptive = options.search == "tpe"
        self.axes = {name: self._axis(values) for name, values in plan.space.items()}
        self.first_rung = max(1, max(spec.epochs for spec in plan.specs) // HALVING**2)
        first_seed = max(10**6, max(plan.seeds) + 1)
        self.seeds = list(range(first_seed, first_seed + EXPLORING_SEEDS))
        self.study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(
                seed=options.search_seed, multivariate=True, constant_liar=True, n_startup_trials=3 * ROUND
            )
            if self.adaptive
            else _Sobol(self.axes, options.search_seed),
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=self.first_rung, reduction_factor=HALVING),
        )
        self.scores: list[tuple[tuple[bool, float], dict[str, Any]]] = []  # whether it ran to its end, and how well

    def finish(self) -> list[tuple[tuple[bool, float], dict[str, Any]]]:
        budget = self.plan.options.budget
        at_once = ROUND if self.adaptive else budget
        for done in range(0, budget, at_once):
            alive, epochs = ([self.study.ask(self.axes) for _ in range(min(at_once, budget - done))], self.first_rung)
            while alive:
                alive, epochs = self._rung(alive, epochs), epochs * HALVING
        return self.scores

    def _rung(self, alive: list[optuna.Trial], epochs: int) -> list[optuna.Trial]:
        """Train for about this long, and give back the configurations that deserve longer."""
        batches, survivors = [], []
        for asked in alive:
            choice = self._choice(asked.params)
            spec = self.plan.spec(choice)
            last = 2 * epochs > spec.epochs
            tags = self.plan.groups(choice) | {"stage": "rung", "step": asked.number + 1}
            entries = self.runner.enter(spec if last else replace(spec, epochs=epochs), self.seeds, tags)
            batches.append((asked, choice, last, entries))
        self.runner.run([entry for *_, entries in batches for entry in entries])
        # Best first, since the pruner judges each against those that came before it.
        for asked, choice, last, entries in sorted(batches, key=lambda batch: -self.runner.score(batch[-1])):
            score = self.runner.score(entries)
            asked.report(score, epochs)
            if last or asked.should_prune():
                entries[0].tags["stage"] = "explore" if last else "stopped"  # its seeds share their tags
                self.study.tell(asked, score if last else None, TrialState.COMPLETE if last else TrialState.PRUNED)
                self.scores.append(((last, score), choice))
            else:
                survivors.append(asked)
        return survivors

    def _axis(self, values: list[Any] | Interval) -> BaseDistribution:
        if isinstance(values, Interval):
            if values.whole:
                return IntDistribution(int(values.low), int(values.high), log=values.log)
            return FloatDistribution(values.low, values.high, log=values.log)
        if self.adaptive and isinstance(values[0], str):
            return CategoricalDistribution(range(len(values)))
        return IntDistribution(0, len(values) - 1)

    def _choice(self, drawn: dict[str, Any]) -> dict[str, Any]:
        choice = {}
        for name, values in self.plan.space.items():
            if isinstance(values, list):
                choice[name] = values[drawn[name]]
            else:  # three digits are enough to tune by, and can be read
                rounded = drawn[name] if values.whole else float(f"{drawn[name]:.3g}")
                choice[name] = rounded if values.low <= rounded <= values.high else drawn[name]
        return choice
