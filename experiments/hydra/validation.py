"""What a sweep varies: each key's values, the seeds, and how many trials they make."""

import math
import re
import shlex
from dataclasses import replace
from typing import Any, NoReturn

from experiments.core.limits import check_trials
from experiments.core.objective import Objective
from experiments.core.options import RUN_KEYS, Options
from experiments.core.plan import Interval, Plan
from experiments.core.trial import Settings
from experiments.hydra.composition import resolve
from mlpcore.errors import InputError
from mlpcore.keys import canonical

Values = list[Any] | Interval
Space = dict[str, Values]


class Common:
    """The values that every trial shares. Only those can be run keys, or stand in one or in a grid as ${key}."""

    def __init__(self, bases: list[Settings], defaults: Settings, swept: list[str]) -> None:
        """`bases` has the values for each combination of the swept config groups."""
        self.given, self.defaults = bases[0], defaults
        names = dict.fromkeys(name for base in bases for name in base)
        self.differing = [name for name in names if any(base.get(name) != bases[0].get(name) for base in bases[1:])]
        self.varying = swept + self.differing

    def run_keys(self) -> Settings:
        if differing := [name for name in self.differing if name in RUN_KEYS]:
            raise InputError(f"The swept config files differ in {differing[0]}. Give it one value for them all.")
        return self.resolve({name: value for name, value in self.given.items() if name in RUN_KEYS})

    def resolve(self, values: Settings) -> Settings:
        for name, value in values.items():
            named = re.findall(r"(?<!\\)\$\{([\w.]+)\}", str(value)) if isinstance(value, str | list) else []
            if varying := [key for key in named if key in self.varying]:
                raise InputError(f"{name} is settled once for the sweep, so it cannot name {varying[0]}, which varies.")
        return resolve(values, self.defaults | self.given)


def checked_values(name: str, values: Values, objective: Objective) -> Values:
    """The values of a swept key, in their canonical form."""
    if name in RUN_KEYS:
        _refuse_swept_run_key(name, objective)
    if isinstance(values, list):
        return [objective.value(name, value) for value in values]
    for end in (values.low, values.high):
        objective.value(name, end)
    if values.low >= values.high or (values.log and values.low <= 0) or name == "data":
        raise InputError(f"{name}: an interval runs from a lower number to a higher, above 0 if it is log.")
    return replace(values, whole=values.whole or objective.is_whole(name))


def without_repeats(space: Space, zipped: tuple[str, ...], objective: Objective) -> Space:
    """Each key's distinct values, or for the keys of `zip`, their distinct steps."""
    lists = {name: values for name, values in space.items() if isinstance(values, list)}
    _check_zip(lists, zipped)
    distinct = dict(space)
    for name in lists:
        in_step = zipped if name in zipped else (name,)
        steps = zip(*(map(objective.text, lists[key]) for key in in_step), strict=True)
        distinct[name] = list(dict(zip(steps, lists[name], strict=True)).values())
    return distinct


def seeds_of(options: Options, swept: Values | None) -> list[int]:
    """`swept` is the values of seed=1,2,3."""
    if options.seeds == "auto" and (swept is not None or options.seed is not None):
        raise InputError("seeds=auto chooses the seeds itself. Leave out either it or seed=.")
    if isinstance(swept, Interval):
        raise InputError("seed cannot be searched. For particular seeds, write seed=1,2,3.")
    if swept is not None:
        return list(dict.fromkeys(canonical(RUN_KEYS["seed"], seed) for seed in swept))
    if options.seed is not None:
        return [options.seed]
    check_trials(options.max_trials or options.first_seeds)
    return list(range(options.first_seeds))


def check_size(plan: Plan, as_search: list[str]) -> None:
    """`as_search` is the words of the same command with search=tpe, which an interval needs."""
    options = plan.options
    if options.search != "grid":
        if not plan.space:
            raise InputError(
                f"search={options.search} needs a range to search, such as 'lr=tag(log,interval(0.001,2))'."
            )
        check_trials(2 * options.budget + 5 * len(plan.seeds))
    elif ranges := [name for name, values in plan.space.items() if isinstance(values, Interval)]:
        raise InputError(
            f"A grid cannot list every {ranges[0]} in an interval. Give its values, or search it:\n"
            + shlex.join(as_search)
        )
    else:
        check_trials(len(plan.seeds) * math.prod(len(axis) for axis in plan.axes.values() if isinstance(axis, list)))


def _refuse_swept_run_key(name: str, objective: Objective) -> NoReturn:
    hints = {"seeds": "For particular seeds, write seed=1,2,3.", "drop": "For several columns, write 'drop=[a,b]'."}
    hint = hints.get(name, "Run the command once for each.")
    if objective.key(f"params.{name}"):
        hint = f"For the parameter of that name, write params.{name}."
    raise InputError(f"{name} takes one value, and cannot be swept. {hint}")


def _check_zip(lists: dict[str, list[Any]], zipped: tuple[str, ...]) -> None:
    if unlisted := [name for name in zipped if name not in lists]:
        raise InputError(f"zip names {unlisted[0]}, which has no list of values. Give it one: {unlisted[0]}=a,b.")
    if len(zipped) == 1:
        raise InputError(f"zip puts two keys or more in step, and names only {zipped[0]}. Write 'zip=[a,b]'.")
    if len({len(lists[name]) for name in zipped}) > 1:
        counts = ", ".join(f"{name} has {len(lists[name])}" for name in zipped)
        raise InputError(f"The keys of zip need as many values each, and {counts}.")
