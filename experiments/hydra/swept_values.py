"""Checking the values of swept keys, the seeds, and the number of trials that they make."""

import math
from dataclasses import replace
from typing import Any, NoReturn

from experiments.core import shell
from experiments.core.limits import MAX_TRIALS, check_trials
from experiments.core.parameters import Parameters
from experiments.core.plan import Plan
from experiments.core.run_keys import RUN_KEYS, Options
from experiments.core.space import Interval
from experiments.core.strategy import EXPLORING_SEEDS, FINALISTS
from mlpcore.errors import InputError
from mlpcore.keys import canonical

Values = list[Any] | Interval


def checked_values(key: str, values: Values, parameters: Parameters) -> Values:
    """The values of a swept key, in their canonical form."""
    if key in RUN_KEYS:
        _refuse_swept_run_key(key, parameters)
    if isinstance(values, list):
        return [parameters.canonical(key, value) for value in values]
    for end in (values.low, values.high):
        parameters.canonical(key, end)
    if values.low >= values.high or (values.log and values.low <= 0) or key == "data":
        raise InputError(f"{key}: an interval needs its lower end first. A log interval must lie above 0.")
    return replace(values, whole=values.whole or parameters.is_integer(key))


def without_duplicates(swept: dict[str, Values], zipped: tuple[str, ...], parameters: Parameters) -> dict[str, Values]:
    """Drop each key's repeated values. Zipped keys drop only a step at which all of them repeat."""
    lists = {key: values for key, values in swept.items() if isinstance(values, list)}
    _check_zip(lists, zipped)
    distinct = dict(swept)
    for key, values in lists.items():
        in_step = zipped if key in zipped else (key,)
        steps = zip(*(map(parameters.format, lists[other]) for other in in_step), strict=True)
        distinct[key] = list(dict(zip(steps, values, strict=True)).values())
    return distinct


def seeds_of(options: Options, swept: Values | None) -> list[int]:
    """The seeds that every configuration gets. `swept` holds the values of seed=1,2,3, if that was given."""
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
    """Refuse a sweep that is too large or has no end. `as_search` is the same command as a search, to suggest."""
    options, space = plan.options, plan.space
    if options.search != "grid":
        if not space.values:
            raise InputError(
                f"search={options.search} needs a range to search, such as "
                f"{shell.quote('lr=tag(log,interval(0.001,2))')}."
            )
        check_trials(math.ceil(options.compute or EXPLORING_SEEDS * options.budget + FINALISTS * len(plan.seeds)))
    elif space.intervals:
        raise InputError(
            f"A grid cannot list every {space.intervals[0]} in an interval. Give its values, or search it:\n"
            + shell.join(as_search)
        )
    else:
        is_listable = options.ablate or space.grid_size <= MAX_TRIALS
        check_trials(len(plan.seeds) * (len(plan.points) if is_listable else space.grid_size))
    if not plan.points:
        raise InputError("skip excludes every configuration. Skip fewer combinations.")


def _refuse_swept_run_key(key: str, parameters: Parameters) -> NoReturn:
    hints = {
        "seeds": "For particular seeds, write seed=1,2,3.",
        "drop": f"For several columns, write {shell.quote('drop=[a,b]')}.",
        "metric": f"For several, write {shell.quote('metric=[a,b]')}.",
        "run.gpus": f"For several, write {shell.quote('gpus=[0,1]')}.",
        "run.watch": f"For several files, write {shell.quote('watch=[a,b]')}.",
    }
    hint = hints.get(key, "Run the command once for each.")
    if parameters.key_for(f"params.{key}"):
        hint = f"For the parameter of that name, write params.{key}."
    raise InputError(f"{RUN_KEYS[key].name} takes one value, and cannot be swept. {hint}")


def _check_zip(lists: dict[str, list[Any]], zipped: tuple[str, ...]) -> None:
    if unlisted := [key for key in zipped if key not in lists]:
        raise InputError(f"zip names {unlisted[0]}, which has no list of values. Give it one: {unlisted[0]}=a,b.")
    if len(zipped) == 1:
        raise InputError(
            f"zip pairs up two or more keys, but names only {zipped[0]}. Write {shell.quote('zip=[a,b]')}."
        )
    if len({len(lists[key]) for key in zipped}) > 1:
        counts = ", ".join(f"{key} has {len(lists[key])}" for key in zipped)
        raise InputError(f"The keys of zip need the same number of values, but {counts}.")
