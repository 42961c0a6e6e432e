"""From overrides to a checked plan."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader

from experiments.core.objective import Objective
from experiments.core.options import OPTION_DEFAULTS, RUN_KEYS, Options
from experiments.core.plan import IN_MEMORY, PROGRAM, Choice, Plan
from experiments.core.trial import Settings
from experiments.core.values import is_plain
from experiments.hydra.composition import Composed, Composer, resolve
from experiments.hydra.config_groups import ChosenFiles
from experiments.hydra.job_settings import refuse_job_settings
from experiments.hydra.overrides import DELETED, Assignment
from experiments.hydra.validation import Common, check_size, checked_values, seeds_of, without_repeats
from experiments.objectives.registry import objective_for
from mlpcore.errors import InputError, did_you_mean

Bases = dict[tuple[str, ...], Settings]  # what config files set, for each combination of the swept groups


def make_plan(
    loader: ConfigLoader,
    arguments: Sequence[str | Assignment],
    command: str,
    program: tuple[str, ...] = PROGRAM,
    main: str | None = None,
) -> Plan:
    """`arguments` are overrides as they are typed or, from Python, already parsed. They win over any file.

    `main` is the name of the main config file if Hydra is running the command, and so can launch jobs.
    """
    files = ChosenFiles(Composer(loader, main or "config"), arguments)
    shared = files.read()
    if not main:
        refuse_job_settings(shared.hydra)
    objective = objective_for(named_objective(files, shared))
    if unfit := [group for group in files.groups if group in files.chosen and group in objective.refused]:
        raise InputError(f"{unfit[0]} sets keys of the built-in network, and objective= names another. Leave it out.")

    assignments = [one for one in files.chosen.values() if one.swept or one.name not in files.groups]
    plan = plan_of(objective, assignments, _bases(files, shared), files.groups)
    recipe = _recipe(files, shared, objective)
    plan = replace(plan, command=command, program=program, recipe=recipe, overridden=list(files.chosen))
    typed = [one for one in arguments if isinstance(one, str) and not one.lstrip("+").startswith("search=")]
    check_size(plan, [*program, "-m", "search=tpe", *typed])
    _ = plan.configurations  # keys that do not go together are refused here
    return plan


def named_objective(files: ChosenFiles, shared: Composed) -> Any:
    """The value of the key `objective`. A sweep of it is refused later, with those of the other run keys."""
    if not (named := files.chosen.get("objective")):
        return shared.values.get("objective")
    return None if named.swept or named.value is DELETED else named.value


def plan_of(objective: Objective, assignments: Sequence[Assignment], bases: Bases, groups: Sequence[str] = ()) -> Plan:
    """`groups` are the names of the config groups. Of those, `assignments` has only the ones that are swept."""

    def key(typed: str) -> str:
        return typed if typed in groups else _key_named(typed, objective, groups)

    swept = {key(one.name): one.value for one in assignments if one.swept}
    fixed = {key(one.name): one.value for one in assignments if not one.swept}
    given = {name: value for name, value in fixed.items() if _stays_in_memory(name, value, objective)}
    fixed |= dict.fromkeys(given, IN_MEMORY)

    def overridden(base: Settings) -> Settings:
        values = {key(name): value for name, value in base.items()} | fixed
        return {name: value for name, value in values.items() if value is not DELETED}

    bases = {picks: overridden(base) for picks, base in bases.items()}
    defaults = OPTION_DEFAULTS | objective.defaults
    common = Common(list(bases.values()), defaults, list(swept))
    options = Options(**common.run_keys())
    if options.zip:
        options = replace(options, zip=tuple(dict.fromkeys(map(key, options.zip))))

    if not objective.has_own_config:
        swept = common.resolve(swept)
    seeds = seeds_of(options, swept.pop("seed", None))
    swept_groups = [name for name in swept if name in groups]
    swept |= {name: checked_values(name, values, objective) for name, values in swept.items() if name not in groups}
    space = without_repeats(swept, options.zip or (), objective)

    def settings(choice: Choice) -> Settings:
        values = bases[tuple(choice[group] for group in swept_groups)] | choice
        own = {name: value for name, value in values.items() if name not in RUN_KEYS and name not in groups}
        return objective.settle(own if objective.has_own_config else resolve(own, defaults | values))

    return Plan(objective, options, space, settings, seeds, "", groups=swept_groups, given=given)


def _bases(files: ChosenFiles, shared: Composed) -> Bases:
    if not (groups := files.swept_groups()):
        return {(): shared.values}
    combinations = itertools.product(*groups.values())
    return {picks: files.compose(dict(zip(groups, picks, strict=True))).values for picks in combinations}


def _recipe(files: ChosenFiles, shared: Composed, objective: Objective) -> dict[str, Any]:
    """The name of the recipe that every trial has, and what it changes."""
    name = shared.hydra["runtime"]["choices"].get("recipe")
    if not name or "recipe" in files.swept_groups():
        return {}
    values = files.composer.alone(f"recipe={name}", shared.hydra["searchpath"])
    own = {key: value for key, value in values.items() if key not in RUN_KEYS}
    sets = objective.settle(resolve(own, OPTION_DEFAULTS | objective.defaults | values))
    return {"name": name, "sets": {key: value for key, value in sets.items() if value != objective.defaults[key]}}


def _key_named(typed: str, objective: Objective, groups: Sequence[str]) -> str:
    if typed in RUN_KEYS and typed not in objective.refused:
        return typed
    if name := objective.key(typed):
        return name
    if typed in RUN_KEYS:
        raise InputError(f"{typed} means nothing to objective={objective.name}. Leave it out.")
    known = [name for name in (*objective.defaults, *RUN_KEYS, *groups) if name not in objective.refused]
    raise InputError(f"There is no key {typed}.{did_you_mean(typed, known)}\nThe keys are {', '.join(known)}.")


def _stays_in_memory(name: str, value: Any, objective: Objective) -> bool:
    if value is DELETED or objective.has_own_config:
        return False
    if name in ("data", "test_data", "objective"):
        return not isinstance(value, str | None)
    return objective.users_code and name not in RUN_KEYS and not is_plain(value)
