"""From overrides and config files to an objective and a checked plan."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hydra.core.config_loader import ConfigLoader

from experiments.core.objective import Objective
from experiments.core.parameters import Parameters
from experiments.core.plain_values import escape_interpolations, is_plain
from experiments.core.plan import IN_MEMORY, PROGRAM, Plan
from experiments.core.run_keys import OPTION_DEFAULTS, RUN_KEYS, RUN_PREFIX, SAMPLER, listed_name
from experiments.core.space import Point, Space
from experiments.core.trial import Settings
from experiments.hydra.composition import Composed, Composer
from experiments.hydra.config_groups import GroupSelection
from experiments.hydra.grid_lists import with_grids
from experiments.hydra.interpolation import SharedValues, has_interpolation, resolve
from experiments.hydra.launcher_detection import refuse_job_settings
from experiments.hydra.overrides import DELETED, Assignment
from experiments.hydra.run_key_values import check_named_keys, conditions_of, options_of, with_table_spelling
from experiments.hydra.swept_values import check_size, checked_values, seeds_of, without_duplicates
from experiments.objectives.registry import objective_for
from mlpcore.errors import InputError, did_you_mean

FileValues = dict[tuple[str, ...], Settings]  # what the config files set, for each combination of the swept groups


class PlannedSweep(NamedTuple):
    """The first two arguments of `run_plan`."""

    objective: Objective
    plan: Plan


def plan_sweep(
    loader: ConfigLoader,
    arguments: Sequence[str | Assignment],
    command: str,
    program: tuple[str, ...] = PROGRAM,
    main: str | None = None,
    objective: Objective | None = None,
    grids: Sequence[Settings] = (),
) -> PlannedSweep:
    """Compose the config files, lay the arguments over them, and check the result. Nothing is trained.

    Args:
        loader: finds the config files.
        arguments: overrides as they are typed, or already parsed if they come from Python.
        command: what the user typed or called, for the report.
        program: the words that begin a suggested command.
        main: the main config file, if Hydra is running the command. Without it, the settings of jobs are refused.
        objective: what to train, if the key `objective` does not say.
        grids: if there are several, only their points are tried. The arguments have all their values.

    Example:
        >>> from experiments.hydra.composition import new_loader
        >>> objective, plan = plan_sweep(new_loader(), ["lr=0.2,0.004", "seeds=3"], command="")
        >>> objective.name, plan.points, plan.seeds
        ('mlp', [{'lr': 0.2}, {'lr': 0.004}], [0, 1, 2])
    """
    started = time.time()
    selection = GroupSelection(Composer(loader, main or "config"), arguments)
    shared = selection.compose_shared()
    if not main:
        refuse_job_settings(shared.hydra)
    named = named_objective(selection, shared.values)
    if objective and named is not None:
        raise InputError(f"Both objective= and the command {objective.name} say what to train. Leave out one.")
    objective = objective or objective_for(named)
    groups, given = selection.groups, selection.assignments
    if refused := [group for group in groups if group in given and group in objective.parameters.refused]:
        raise InputError(f"{refused[0]} sets keys of the built-in network, and objective= names another. Leave it out.")

    assignments = [one for one in given.values() if one.swept or one.name not in groups]
    plan = build_plan(objective, assignments, _file_values(selection, shared), groups, grids)
    recipe = _recipe(selection, shared, objective.parameters)
    plan = replace(plan, command=command, program=program, recipe=recipe, overridden=list(given), started=started)
    typed = [one for one in arguments if isinstance(one, str) and not one.lstrip("+").startswith("search=")]
    ending = ["--", *objective.command] if objective.command else []
    check_size(plan, as_search=[*program, "-m", "search=bayes", *typed, *ending])
    _ = plan.configurations  # this refuses keys that conflict
    return PlannedSweep(objective, plan)


def named_objective(selection: GroupSelection, from_files: Settings) -> Any:
    """The value of the key `objective`. A sweep of it gives None here, and is refused later like any swept run key."""
    assignment = selection.assignments.get("objective")
    if not assignment:
        return from_files.get("objective")
    return None if assignment.swept or assignment.value is DELETED else assignment.value


def build_plan(
    objective: Objective,
    assignments: Sequence[Assignment],
    file_values: FileValues | None = None,
    groups: Sequence[str] = (),
    grids: Sequence[Settings] = (),
) -> Plan:
    """Sort parsed overrides into run keys, fixed values and the space.

    Args:
        objective: declares the keys.
        assignments: the overrides. Of those on config groups, only the swept ones.
        file_values: what config files set. The assignments win over them.
        groups: the names of all config groups.
        grids: as for `plan_sweep`.
    """
    parameters = objective.parameters
    for one in assignments:
        parameters.add_keys_within(one.name, one.value if one.swept and isinstance(one.value, list) else [one.value])

    def key(typed: str) -> str:
        return typed if typed in groups else _key_named(typed, objective, groups)

    swept = {key(one.name): one.value for one in assignments if one.swept}
    fixed = {key(one.name): one.value for one in assignments if not one.swept}
    if sampler := fixed.get("search") if hasattr(fixed.get("search"), "sample_independent") else None:
        fixed["search"] = SAMPLER
    objects = {name: value for name, value in fixed.items() if _stays_in_memory(name, value, parameters)}
    fixed |= dict.fromkeys(objects, IN_MEMORY)

    def with_fixed(from_files: Settings) -> Settings:
        values = {key(name): value for name, value in from_files.items()} | fixed
        return {name: value for name, value in values.items() if value is not DELETED}

    unswept = {choices: with_fixed(values) for choices, values in (file_values or {(): {}}).items()}
    defaults = OPTION_DEFAULTS | parameters.defaults
    shared = SharedValues(list(unswept.values()), defaults, list(swept))
    given = {name.removeprefix(RUN_PREFIX): value for name, value in shared.run_keys().items()}
    options, other_metrics = options_of(given, has_sampler=sampler is not None)
    options = with_table_spelling(options, key)

    if not parameters.keeps_interpolations:
        swept = shared.resolve(swept)
    given |= dict.fromkeys(swept.keys() & {"seed"})
    seeds = seeds_of(options, swept.pop("seed", None))
    swept |= {name: checked_values(name, values, parameters) for name, values in swept.items() if name not in groups}
    if len(grids) > 1:
        respelt = [{key(name.lstrip("+")): values for name, values in grid.items()} for grid in grids]
        swept, options = with_grids(respelt, swept, options, parameters, parameters.defaults | shared.values, groups)
    zipped, swept_groups = options.zip or (), tuple(name for name in swept if name in groups)
    space = Space(without_duplicates(swept, zipped, parameters), zipped, swept_groups)
    space = replace(space, conditions=conditions_of(options, space, parameters, parameters.defaults | shared.values))
    check_named_keys(options, space)

    def settings_at(point: Point) -> Settings:
        values = unswept[tuple(point[group] for group in swept_groups)] | point
        for name in space.conditions.inactive(point):
            values.pop(name, None)
        if not parameters.keeps_interpolations:  # swept values are resolved already, and must not be again
            values |= {name: escape_interpolations(value) for name, value in point.items() if has_interpolation(value)}
        own = {name: value for name, value in values.items() if name not in RUN_KEYS and name not in groups}
        return parameters.complete(own if parameters.keeps_interpolations else resolve(own, defaults | values))

    plan = Plan(parameters, options, space, settings_at, seeds, objects)
    return replace(plan, given=frozenset(given), other_metrics=other_metrics, sampler=sampler)


def _file_values(selection: GroupSelection, shared: Composed) -> FileValues:
    groups = selection.swept_groups()
    if not groups:
        return {(): shared.values}
    combinations = itertools.product(*groups.values())
    return {choices: selection.compose(dict(zip(groups, choices, strict=True))).values for choices in combinations}


def _recipe(selection: GroupSelection, shared: Composed, parameters: Parameters) -> dict[str, Any]:
    """The `name` of the recipe that every trial has, and what it `sets` that is not a default."""
    name = shared.hydra["runtime"]["choices"].get("recipe")
    if not name or "recipe" in selection.swept_groups():
        return {}
    values = selection.composer.values_of(f"recipe={name}", shared.hydra["searchpath"])
    own = {key: value for key, value in values.items() if key not in RUN_KEYS}
    settings = parameters.complete(resolve(own, OPTION_DEFAULTS | parameters.defaults | values))
    return {"name": name, "sets": {key: value for key, value in settings.items() if value != parameters.defaults[key]}}


def _key_named(typed: str, objective: Objective, groups: Sequence[str]) -> str:
    parameters = objective.parameters
    if typed in RUN_KEYS and typed not in parameters.refused:
        return typed
    if key := parameters.key_for(typed):
        return key
    if RUN_PREFIX + typed in RUN_KEYS.keys() - parameters.refused:
        return RUN_PREFIX + typed
    if listed_name(typed) in RUN_KEYS:
        if parameters.key_for(f"params.{typed}"):
            raise InputError(
                f"{typed} is a run key that does not apply here. For your own parameter, write params.{typed}."
            )
        raise InputError(f"{typed} does not apply to objective={objective.name}. Leave it out.")
    names = (*parameters.defaults, *RUN_KEYS, *groups)
    known = list(dict.fromkeys(name.removeprefix(RUN_PREFIX) for name in names if name not in parameters.refused))
    raise InputError(f"There is no key {typed}.{did_you_mean(typed, known)}\nThe keys are {', '.join(known)}.")


def _stays_in_memory(key: str, value: Any, parameters: Parameters) -> bool:
    """Whether a fixed value is a Python object, for which `IN_MEMORY` must stand in the settings."""
    if value is DELETED or parameters.keeps_interpolations:
        return False
    if key in ("data", "test_data", "objective"):
        return not isinstance(value, str | None)
    return parameters.takes_objects and key not in RUN_KEYS and not is_plain(value)
