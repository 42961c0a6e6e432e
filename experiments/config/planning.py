"""From overrides to a checked plan."""

import itertools
import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader

from experiments.config.composing import compose, resolve
from experiments.config.groups import ChosenFiles
from experiments.config.overrides import Assignment
from experiments.core.limits import check_trials
from experiments.core.objective import Objective
from experiments.core.options import OPTION_DEFAULTS, RUN_KEYS, Options
from experiments.core.plan import IN_MEMORY, PROGRAM, Choice, Interval, Plan
from experiments.core.trial import Settings
from experiments.core.values import is_plain
from experiments.objectives.kinds import objective_for
from mlpcore.errors import InputError, did_you_mean
from mlpcore.keys import canonical

Space = dict[str, list[Any] | Interval]


def make_plan(
    loader: ConfigLoader, arguments: Sequence[str | Assignment], command: str, program: tuple[str, ...] = PROGRAM
) -> Plan:
    """`arguments` are overrides as they are typed or, from Python, already parsed. They win over any file."""
    files = ChosenFiles(loader, arguments)
    chosen, groups = files.chosen, files.swept_groups()
    named = chosen.get("objective") or Assignment("objective", files.composed.values.get("objective"))
    objective = objective_for(None if named.swept else named.value)
    for group in files.groups:
        if group in chosen and group in objective.refused:
            raise InputError(f"{group} sets keys of the built-in network, and objective= names another. Leave it out.")
    bases = {
        names: files.values(dict(zip(groups, names, strict=True))) for names in itertools.product(*groups.values())
    }
    plan = plan_of(
        objective, [one for one in chosen.values() if one.swept or one.name not in files.groups], bases, files.groups
    )
    recipe = {}
    if (name := files.composed.recipe) and "recipe" not in groups:
        sets = objective.settle(compose(loader, [f"recipe={name}"]).values)
        recipe = {"name": name, "sets": {key: value for key, value in sets.items() if value != objective.defaults[key]}}
    plan = replace(plan, command=command, program=program, recipe=recipe, overridden=list(chosen))
    check_size(plan, [argument for argument in arguments if isinstance(argument, str)])
    _ = plan.configurations  # keys that do not go together are refused here
    return plan


def plan_of(
    objective: Objective,
    assignments: list[Assignment],
    bases: dict[tuple[str, ...], Settings],
    groups: Sequence[str] = (),
) -> Plan:
    """`bases` has what config files set, for each combination of the `groups` that are swept."""

    def key(typed: str) -> str:
        return typed if typed in groups else _key(typed, objective, groups)

    given, fixed, space = {}, {}, Space()
    for name, value, swept in assignments:
        name = key(name)
        if swept:
            space[name] = value if name in groups else _values(name, value, objective)
        elif _stays_in_memory(name, value, objective):
            given[name], fixed[name] = value, IN_MEMORY
        else:
            fixed[name] = value
    bases = {names: {key(name): value for name, value in base.items()} | fixed for names, base in bases.items()}
    defaults = OPTION_DEFAULTS | objective.defaults
    first = resolve(
        {name: value for name, value in next(iter(bases.values())).items() if name in RUN_KEYS},
        defaults | next(iter(bases.values())),
    )
    options = Options(**first)
    if options.zip:
        options = replace(options, zip=tuple(dict.fromkeys(map(key, options.zip))))
    seeds = space.pop("seed", None)
    space = _in_step(space, options.zip or (), objective)
    swept_groups = [name for name in space if name in groups]

    def settings(choice: Choice) -> Settings:
        values = bases[tuple(choice[group] for group in swept_groups)] | choice
        own = {name: value for name, value in values.items() if name not in RUN_KEYS and name not in groups}
        return objective.settle(resolve(own, defaults | values))

    if options.seeds == "auto" and (seeds is not None or options.seed is not None):
        raise InputError("seeds=auto chooses the seeds itself. Leave out either it or seed=.")
    if not isinstance(seeds, list):
        check_trials(options.max_trials or options.first_seeds)
        seeds = list(range(options.first_seeds)) if options.seed is None else [options.seed]
    return Plan(objective, options, space, settings, seeds, "", groups=swept_groups, given=given)


def check_size(plan: Plan, typed: list[str]) -> None:
    """`typed` is the overrides, for the command that would put it right."""
    options = plan.options
    if options.search != "grid":
        if not plan.space:
            raise InputError(
                f"search={options.search} needs a range to search, such as 'lr=tag(log,interval(0.001,2))'."
            )
        check_trials(2 * options.budget + 5 * len(plan.seeds))
    elif ranges := [name for name, values in plan.space.items() if isinstance(values, Interval)]:
        others = [argument for argument in typed if not argument.startswith("search=")]
        raise InputError(
            f"A grid cannot list every {ranges[0]} in an interval. Give its values, or search it:\n"
            + shlex.join([*plan.program, "-m", "search=tpe", *others])
        )
    else:
        check_trials(len(plan.seeds) * math.prod(len(axis) for axis in plan.axes.values() if isinstance(axis, list)))


def _key(typed: str, objective: Objective, groups: Sequence[str]) -> str:
    if typed in RUN_KEYS and typed not in objective.refused:
        return typed
    if name := objective.key(typed):
        return name
    if typed in RUN_KEYS:
        raise InputError(f"{typed} means nothing to objective={objective.name}. Leave it out.")
    known = [name for name in (*objective.defaults, *RUN_KEYS, *groups) if name not in objective.refused]
    raise InputError(f"There is no key {typed}.{did_you_mean(typed, known)}\nThe keys are {', '.join(known)}.")


def _stays_in_memory(name: str, value: Any, objective: Objective) -> bool:
    if name in ("data", "test_data", "objective"):
        return not isinstance(value, str | None)
    return objective.users_code and name not in RUN_KEYS and not is_plain(value)


def _values(name: str, values: list[Any] | Interval, objective: Objective) -> list[Any] | Interval:
    if name == "seed" and isinstance(values, list):
        return list(dict.fromkeys(canonical(RUN_KEYS[name], value) for value in values))
    if name in RUN_KEYS:
        hint = "For particular seeds, write seed=1,2,3." if "seed" in name else "Run the command once for each."
        if objective.key(f"params.{name}"):
            hint = f"For the parameter of that name, write params.{name}."
        raise InputError(f"{name} takes one value, and cannot be swept. {hint}")
    if isinstance(values, list):
        return [objective.value(name, value) for value in values]
    for end in (values.low, values.high):
        objective.value(name, end)
    if values.low >= values.high or (values.log and values.low <= 0) or name == "data":
        raise InputError(f"{name}: an interval runs from a lower number to a higher, above 0 if it is log.")
    return replace(values, whole=values.whole or objective.is_whole(name))


def _in_step(space: Space, zipped: tuple[str, ...], objective: Objective) -> Space:
    """Each key's distinct values, or for the keys of `zip`, their distinct steps."""
    lists = {name: values for name, values in space.items() if isinstance(values, list)}
    if unlisted := [name for name in zipped if name not in lists]:
        raise InputError(f"zip names {unlisted[0]}, which has no list of values. Give it one: {unlisted[0]}=a,b.")
    if len(zipped) == 1:
        raise InputError(f"zip puts two keys or more in step, and names only {zipped[0]}. Write 'zip=[a,b]'.")
    if len({len(lists[name]) for name in zipped}) > 1:
        counts = ", ".join(f"{name} has {len(lists[name])}" for name in zipped)
        raise InputError(f"The keys of zip need as many values each, and {counts}.")
    for names in [zipped, *((name,) for name in lists if name not in zipped)]:
        steps = {tuple(map(objective.text, step)): step for step in zip(*(lists[name] for name in names), strict=True)}
        space = space | dict(zip(names, map(list, zip(*steps.values(), strict=True)), strict=True))
    return space
