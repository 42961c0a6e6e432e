"""Finding the stored trials of other sweeps that lie inside a search's space."""

import itertools
import json
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from experiments.core.objective import Objective
from experiments.core.plain_values import is_plain
from experiments.core.plan import Plan
from experiments.core.space import Interval, Point
from experiments.core.trial import Trial
from experiments.storage.trial_store import TrialStore
from experiments.strategies.first_draws import number_within
from experiments.strategies.unit_cube import Draw, UnitCube
from mlpcore.errors import InputError

MAX_GUESSES = 256  # at a stored trial's draw

Guesses = tuple[tuple[float, ...], ...]  # for each factor, what a stored trial may have drawn


def earlier_trials(objective: Objective, plan: Plan, cube: UnitCube, store: TrialStore) -> list[tuple[Draw, int]]:
    """The draw and the seed of each one.

    A stored trial shows some of its values, but not an object, a config group, or a key that had no effect. So its
    draw is guessed, and a guess counts only if it gives the very same digest.
    """
    (sample,) = objective.trials(plan.configurations[0], [0])
    seeds: dict[str, list[int]] = defaultdict(list)  # both are by the digest of a configuration's trial on seed 0
    values: dict[str, dict[str, Any]] = {}
    for identity, config in store.finished():
        if sample.objective.keys() <= identity.keys():
            digest = Trial({}, identity, 0).digest
            seeds[digest].append(identity["seed"])
            values[digest] = plan.parameters.defaults | identity | config

    def trials_at(draw: Draw, seeds: list[int]) -> list[Trial]:
        return objective.trials(plan.settings_at(cube.point(draw)), seeds)

    draws_by_digest = cache(lambda guesses: _by_digest(guesses, cube, trials_at))
    found = []
    for digest, own_seeds in seeds.items():
        guesses = tuple(_guesses(name, factor, values[digest]) for name, factor in cube.factors.items())
        if draw := draws_by_digest(guesses).get(digest):
            trials = trials_at(draw, sorted(own_seeds))
            found += [(draw, trial.seed) for trial in trials if _has_the_metric(trial, objective, store)]
    return found


def _guesses(name: str, factor: list[Point] | Interval, values: dict[str, Any]) -> tuple[float, ...]:
    if isinstance(factor, Interval):
        number = number_within(values.get(name), factor)
        return ((number_within(factor.low, factor) if number is None else number) or 0,)
    matching = [index for index, level in enumerate(factor) if all(_same(level[key], values.get(key)) for key in level)]
    return tuple(matching or range(len(factor)))


def _same(value: Any, stored: Any) -> bool:
    return is_plain(value) and is_plain(stored) and json.dumps(value) == json.dumps(stored)


def _by_digest(
    guesses: Guesses, cube: UnitCube, trials_at: Callable[[Draw, list[int]], list[Trial]]
) -> dict[str, Draw]:
    draws: dict[str, Draw] = {}
    for draw in filter(
        cube.allows, map(cube.without_inactive, itertools.islice(itertools.product(*guesses), MAX_GUESSES))
    ):
        try:
            draws.setdefault(trials_at(draw, [0])[0].digest, draw)
        except InputError:  # these values do not go together, so no trial had them
            continue
    return draws


def _has_the_metric(trial: Trial, objective: Objective, store: TrialStore) -> bool:
    stored = store.result(trial)
    if stored and (second := objective.trial_for_missing_score(trial, stored)):
        stored = store.result(second)
    return stored is not None
