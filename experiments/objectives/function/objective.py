"""A user's function as an objective. Its signature declares the keys."""

import inspect
import time
from dataclasses import dataclass

from experiments.core.objective import Trainer
from experiments.core.options import TABLE_KEYS
from experiments.core.plan import Plan
from experiments.core.trial import FinishedTrial, Result, Settings, Trial
from experiments.objectives.user_code.returned_scores import Scored, measured, seed_globally
from experiments.objectives.user_code.serialization import Code, arguments
from mlpcore.errors import InputError


class Function(Scored):
    kind = "function"
    refused = (*TABLE_KEYS, "recipe")

    def __init__(self, code: Code) -> None:
        try:
            declared = list(inspect.signature(code.target).parameters.values())
        except (TypeError, ValueError):
            raise InputError(
                f"objective={code.name} is neither a Python function nor a scikit-learn estimator."
            ) from None
        if by_place := [one.name for one in declared if one.kind == one.POSITIONAL_ONLY and one.default is one.empty]:
            raise InputError(f"{code.name} takes {by_place[0]} only by position. Let it take every parameter by name.")
        named = {one.name: one for one in declared if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}
        super().__init__(code.name, {name: one.default for name, one in named.items() if name != "seed"})
        self.code, self.takes_seed = code, "seed" in named
        self.whole = {name for name, one in named.items() if one.annotation in (int, "int")}
        self.takes_any_key = any(one.kind == one.VAR_KEYWORD for one in declared)
        self.needs_worker = code.entry is not None

    def is_whole(self, key: str) -> bool:
        return key.removeprefix("params.") in self.whole

    def open(self, plan: Plan) -> list[str]:
        self.identity = self.code.adopt(plan, lambda key: key != "objective", plan.options.version)
        if not self.takes_seed:
            self.notes.append(
                f"{self.name} has no parameter seed, so each trial seeded the global generators of random, numpy "
                "and, if it was loaded, torch."
            )
        return super().open(plan)

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        parameters = self.code.as_json(self.changes(settings))
        return [Trial(self.identity, parameters, seed) for seed in seeds]

    def trainer(self, trial: Trial) -> Trainer:
        return FunctionTrainer(self.code, self.takes_seed, frozenset(self.defaults))


@dataclass(frozen=True)
class FunctionTrainer(Trainer):
    code: Code
    takes_seed: bool
    keys: frozenset[str]

    def run(self, trial: Trial, threads: int) -> FinishedTrial:
        given = arguments(self.code, trial.parameters)
        if self.takes_seed:
            given["seed"] = trial.seed
        else:
            seed_globally(trial.seed, self.code.snapshot.imports)
        began = time.perf_counter()
        scores, curve = measured(self.code.target(**given), self.keys | set(trial.parameters))
        return FinishedTrial(trial, Result(scores, curve, seconds=time.perf_counter() - began))
